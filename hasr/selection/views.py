from collections import Counter

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from engine.errors import InputError
from engine.evaluation.selection.plan import STRATEGIES
from hasr.accounts.access import signed_in_user
from hasr.accounts.models import Change
from hasr.jobs.queue import cancel
from hasr.machines.forms import COLLECTIONS
from hasr.selection.finishing import SEEN_IN_SELECTION, start_finishing
from hasr.selection.forms import ScreeningForm, SelectionForm
from hasr.selection.models import Candidate, Selection
from hasr.selection.ranking import start_selection
from hasr.selection.screening import SIDES, screen
from hasr.trials.models import Exposure

SELECTIONS = (
    Selection.objects.filter(collection__ready=True)
    .exclude(trial_set__ready=False)
    .select_related("collection", "job", "trial_set")
    .defer("packed_shortlist")
)
CANDIDATES = Candidate.objects.select_related(*SIDES)


def selection_list(request: HttpRequest) -> HttpResponse:
    page = Paginator(SELECTIONS.order_by("-pk"), 50).get_page(request.GET.get("page"))
    return render(request, "selection/list.html", {"page": page, "collections": COLLECTIONS.all()})


def new_selection(request: HttpRequest) -> HttpResponse:
    pk = request.GET.get("collection", "")
    if not pk.isdecimal():
        return redirect("selection:list")
    collection = get_object_or_404(COLLECTIONS, pk=pk)
    form = SelectionForm(collection, request.POST or None)
    if form.is_valid():
        chosen = form.cleaned_data
        selection = start_selection(
            chosen["name"],
            collection,
            form.plan(),
            chosen["model"],
            min_seconds=chosen["min_seconds"] or 0,
            with_excerpts=chosen["with_excerpts"],
            owner=signed_in_user(request),
        )
        return redirect(selection)
    if (earlier := request.GET.get("like", "")).isdecimal():
        form.start_from(get_object_or_404(SELECTIONS, pk=earlier))
    return render(request, "selection/new.html", {"form": form, "collection": collection})


def selection_detail(request: HttpRequest, pk: int) -> HttpResponse:
    selection = get_object_or_404(SELECTIONS, pk=pk)
    candidates = CANDIDATES.filter(selection=selection)
    page = Paginator(candidates, 250).get_page(request.GET.get("page"))
    if page:
        _note_seen(request, selection)
    context = {"selection": selection, "job": selection.job, "page": page, **_tally(selection)}
    context["strategy"] = STRATEGIES[selection.plan.strategy]
    return render(request, "selection/detail.html", context)


def screen_candidate(request: HttpRequest, pk: int) -> HttpResponse:
    candidate = get_object_or_404(CANDIDATES, pk=pk)
    selection = SELECTIONS.get(pk=candidate.selection_id)
    _note_seen(request, selection)
    form = ScreeningForm(candidate, request.POST or None)
    if form.is_valid():
        try:
            for problem in screen(
                candidate, form.cleaned_data["verdict"], form.cleaned_data["note"], form.trims
            ):
                messages.warning(request, f"Nothing could take its place. {problem}")
        except InputError as error:
            form.add_error(None, str(error))
        else:
            unheard = selection.candidates.filter(state=Candidate.State.UNHEARD).exclude(pk=pk)
            return redirect(unheard.first() or selection)
    sides = [
        (side, label, getattr(candidate, side), form[f"{side}_from"], form[f"{side}_to"])
        for side, label in zip(SIDES, ("Enrolment", "Test"), strict=True)
    ]
    context = {"candidate": candidate, "selection": selection, "form": form, "sides": sides}
    return render(request, "selection/candidate.html", context | _tally(selection))


@require_POST
def finish_selection(request: HttpRequest, pk: int) -> HttpResponse:
    selection = get_object_or_404(SELECTIONS, pk=pk)
    try:
        return redirect(start_finishing(selection, signed_in_user(request)))
    except InputError as error:
        messages.error(request, str(error))
        return redirect(selection)


@require_POST
def delete_selection(request: HttpRequest, pk: int) -> HttpResponse:
    selection = get_object_or_404(SELECTIONS, pk=pk, trial_set=None)
    if selection.job:
        cancel(selection.job)
    selection.delete()
    Change.log(signed_in_user(request), f"Deleted the selection “{selection}”")
    return redirect("selection:list")


def _note_seen(request: HttpRequest, selection: Selection) -> None:
    user = signed_in_user(request)
    selection.seen_by.add(user)
    # Read afresh: the set may have been made since, from a list of viewers without this one.
    if made := SELECTIONS.get(pk=selection.pk).trial_set:
        Exposure.note(made, user.pk, SEEN_IN_SELECTION)


def _tally(selection: Selection) -> dict[str, object]:
    rows = list(selection.candidates.values_list("pk", "state", "in_small", "same"))
    present = [row for row in rows if row[1] not in Candidate.DROPPED]
    kept = Counter(in_small for _, state, in_small, _ in present if state == Candidate.State.KEPT)
    return {
        "size": len(present),
        "same": sum(same for *_, same in present),
        "different": sum(not same for *_, same in present),
        "small": sum(in_small for _, _, in_small, _ in present),
        "kept": kept.total(),
        "small_kept": kept[True],
        "dropped": len(rows) - len(present),
        "next_unheard": next((pk for pk, state, *_ in present if state == Candidate.State.UNHEARD), None),
    }
