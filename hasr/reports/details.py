"""Where the bars lead: one trial, or one judge."""

from dataclasses import replace

from django.core.paginator import Paginator
from django.db.models import Case, Count, Q, When
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from hasr.accounts.access import researchers_too
from hasr.reports.findings.by_judge import Entry
from hasr.reports.findings.choosing import member_names
from hasr.reports.findings.registry import VIEWS
from hasr.reports.judgements import OUTCOMES, WORDS
from hasr.reports.opening import note_exposure, with_results
from hasr.reports.rendering import scope_of, table_html
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import AFTER_ADVICE, POOL, advice_of, marks_of
from hasr.reports.tables import Name, Number, Row
from hasr.trials.models import Judge, Judgement, Key, Trial, TrialSet

JUDGEMENTS_A_PAGE = 200
VIEWS_OF_A_JUDGE = ("trials", "subsets", "scores", "distributions", "confidence", "listening-time")


@researchers_too
def trial(request: HttpRequest, pk: int, trial_pk: int) -> HttpResponse:
    root = get_object_or_404(TrialSet, pk=pk).root
    trial = get_object_or_404(Trial.objects.select_related("test", "enrolment"), trial_set=root, pk=trial_pk)
    note_exposure(request, root)
    key = root.current_key()
    answer = int(key.answers[trial.position]) if key else Key.NOT_SCORED
    judgements = trial.judgements.filter(judge__ready=True)
    tally = judgements.filter(judge__excluded_because="", judge__unaided=None).exclude(
        judge__kind=Judge.Kind.MACHINE
    )
    machines_first = Case(When(judge__kind=Judge.Kind.MACHINE, then=0), default=1)
    ordered = judgements.select_related("judge").order_by(machines_first, "judge", "repeat")
    page = Paginator(ordered, JUDGEMENTS_A_PAGE).get_page(request.GET.get("page"))
    rows = [_judgement_row(root, judgement, answer) for judgement in page]
    enrolled = [entry.recording for entry in trial.enrolment.entries.select_related("recording")]
    context = {
        "trial_set": root,
        "trial": trial,
        "answer": WORDS[answer],
        "has_key": key is not None,
        "sides": [*(("Enrolment", recording) for recording in enrolled), ("Test", trial.test)],
        "tally": tally.aggregate(
            same=Count("pk", filter=Q(said_same=True)),
            different=Count("pk", filter=Q(said_same=False)),
            simulated=Count("pk", filter=Q(judge__simulated=True)),
            unblinded=Count("pk", filter=Q(judge__unblinded=True)),
        ),
        "neighbours": root.trials().filter(position__in=[trial.position - 1, trial.position + 1]),
        "table": rows and table_html(rows),
        "page": page,
    }
    return render(request, "reports/trial.html", context)


@with_results
def judge(request: HttpRequest, results: Results, key: str) -> HttpResponse:
    """Of a stored judge, or of a pool, a panel or a fusion."""
    keyed = results.keyed.party(key)
    if not (party := keyed or results.party(key)):
        raise Http404
    stored = party.members[0] if key.isdecimal() else None
    context = {
        "trial_set": results.trial_set,
        "party": party,
        "judge": stored,
        "advice": stored and stored.kind != Judge.Kind.MACHINE and advice_of(stored),
        "caveats": dict.fromkeys(member.caveat for member in party.members if member.caveat),
        "members": member_names(results, party) if party.kind == POOL else [],
        "table": keyed
        and table_html([{k: v for k, v in Entry.of(results, keyed).row().items() if k != "Judge"}]),
        "views": [VIEWS[slug] for slug in VIEWS_OF_A_JUDGE if keyed or not VIEWS[slug].needs_key],
        "query": results.filters.as_query(),
        "own_query": replace(results.filters, shown=(key,)).as_query(),
        "scope": scope_of(results),
    }
    return render(request, "reports/judge.html", context)


def _judgement_row(root: TrialSet, judgement: Judgement, answer: int) -> Row:
    judge, decision = judgement.judge, -1 if judgement.said_same is None else int(judgement.said_same)
    url = reverse("reports:judge", args=[root.pk, judge.pk]) + "?excluded=shown" * bool(
        judge.excluded_because
    )
    remarks = [AFTER_ADVICE * bool(judge.unaided_id), "repeat" * bool(judgement.repeat), judgement.cause]
    remarks.append(judge.caveat)
    numbers = {"Score": judgement.score, "Seconds": judgement.seconds, "Listened": judgement.listened_seconds}
    return {
        "Judge": Name(judge.name, marks_of(judge), url),
        "Group": str(judge.attributes.get("group", judge.kind)),
        "Decision": WORDS[decision],
        "Outcome": OUTCOMES[answer, decision],
        **{heading: None if value is None else Number(value) for heading, value in numbers.items()},
        "Remarks": "; ".join(filter(None, remarks)),
    }
