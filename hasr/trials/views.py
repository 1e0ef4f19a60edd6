import tempfile
from typing import cast

import numpy as np
from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from engine.errors import InputError
from hasr.accounts.access import signed_in_user
from hasr.corpus.models import Collection
from hasr.trials import deleting, exporting
from hasr.trials.building import create_subset
from hasr.trials.keys import change_key, current_answers
from hasr.trials.listing import positions_of
from hasr.trials.models import Exposure, Judge, Key, Trial, TrialSet, Upload, with_recordings

PAGE_SIZE = 50
ANSWERS = {Key.SAME: "same", Key.DIFFERENT: "different", Key.NOT_SCORED: "not scored"}


class KeyChangeForm(forms.Form):
    trials = forms.ModelMultipleChoiceField(Trial.objects.none())
    answer = forms.TypedChoiceField(
        choices=[*reversed(ANSWERS.items())], coerce=int, label="Mark the ticked trials as"
    )
    note = forms.CharField(max_length=500, label="Reason")


class NestingForm(forms.Form):
    name = forms.CharField(max_length=200)
    size = forms.IntegerField(min_value=1)


def sets(request: HttpRequest) -> HttpResponse:
    found = TrialSet.objects.select_related("parent").order_by("-pk")
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    roots = [each.parent_id or each.pk for each in page]
    judges = dict(Judge.objects.filter(trial_set__in=roots).values_list("trial_set").annotate(Count("pk")))
    keyed = set(Key.objects.filter(trial_set__in=roots).values_list("trial_set", flat=True))
    context = {
        "page": page,
        "rows": [(each, root in keyed, judges.get(root, 0)) for each, root in zip(page, roots, strict=True)],
        "waiting": Upload.objects.filter(result_url="").defer("preview").order_by("-created")[:PAGE_SIZE],
    }
    return render(request, "trials/sets.html", context)


def set_detail(request: HttpRequest, pk: int) -> HttpResponse:
    trial_set = get_object_or_404(TrialSet.objects.select_related("parent"), pk=pk)
    root = trial_set.root
    judges = root.judges.defer("provenance").order_by("-kind", "pk")
    context = {
        "set": trial_set,
        "counts": np.bincount(current_answers(trial_set)[positions_of(trial_set)] + 1, minlength=3).tolist(),
        "keys": root.keys.defer("packed_answers").order_by("-version")[:10],
        "collections": root.collections.filter(has_audio=True),
        "exposures": root.exposures.select_related("user"),
        "page": Paginator(judges, PAGE_SIZE).get_page(request.GET.get("page")),
        "exports": {what: formats for what, formats in exporting.EXPORTS.items() if what != "archive"},
    }
    return render(request, "trials/set.html", context)


def trial_list(request: HttpRequest, pk: int) -> HttpResponse:
    trial_set = get_object_or_404(TrialSet, pk=pk)
    user = signed_in_user(request)
    Exposure.note(trial_set, user.pk, "saw its trials and key")
    if request.method == "POST":
        form = KeyChangeForm(request.POST)
        form.fields["trials"].queryset = trial_set.trials()  # type: ignore[attr-defined]
        if form.is_valid():
            positions = [trial.position for trial in form.cleaned_data["trials"]]
            answers = [form.cleaned_data["answer"]] * len(positions)
            key = change_key(trial_set, positions, answers, user, form.cleaned_data["note"])
            messages.success(request, f"Issued key {key.version}." if key else "The key already says so.")
        else:
            messages.error(request, "Tick at least one trial, and give the reason.")
        return redirect(request.get_full_path())
    positions_found = positions_of(trial_set)
    if wanted := request.GET.get("trial", "").replace("\0", "").strip():
        positions_found = np.array(trial_set.trials().filter(name=wanted).values_list("position", flat=True))
    page = Paginator(positions_found, PAGE_SIZE).get_page(request.GET.get("page"))
    trials = trial_set.root.trials().filter(position__in=list(map(int, page)))
    key_answers = current_answers(trial_set)
    rows = [(t, ANSWERS[key_answers[t.position]]) for t in with_recordings(trials)]
    context = {"set": trial_set, "page": page, "rows": rows, "form": KeyChangeForm(), "wanted": wanted}
    return render(request, "trials/trials.html", context)


@require_POST
def nest(request: HttpRequest, pk: int) -> HttpResponse:
    trial_set, form = get_object_or_404(TrialSet, pk=pk, parent=None), NestingForm(request.POST)
    if form.is_valid() and form.cleaned_data["size"] < trial_set.size:
        return redirect(create_subset(trial_set, form.cleaned_data["name"], range(form.cleaned_data["size"])))
    messages.error(request, f"A nested set needs a name, and fewer than {trial_set.size:,} trials.")
    return redirect(trial_set)


def export(request: HttpRequest, pk: int) -> HttpResponseBase:
    trial_set = get_object_or_404(TrialSet, pk=pk)
    what, judge_pk = request.GET.get("what", "trials"), request.GET.get("judge", "")
    if what not in exporting.EXPORTS or (judge_pk and not judge_pk.isdecimal()):
        raise Http404
    judge = get_object_or_404(trial_set.root.judges, pk=judge_pk) if judge_pk else None
    format = request.GET.get("format") or next(iter(exporting.EXPORTS[what]))
    file = tempfile.TemporaryFile(dir=settings.DATA_DIR)  # noqa: SIM115 (the response closes it)
    try:
        exporting.export(file, trial_set, what, format, judge)
    except InputError as error:
        file.close()
        messages.error(request, str(error))
        return redirect(trial_set)
    if exporting.shows_key(what, format):
        Exposure.note(trial_set, signed_in_user(request).pk, "downloaded its key")
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=exporting.file_name(trial_set, what, format))


def delete(request: HttpRequest, model: type[deleting.Deletable], pk: int) -> HttpResponse:
    """The user types the name of whatever would take answers or audio with it."""
    thing = cast(deleting.Deletable, get_object_or_404(model, pk=pk))
    reason, losses = deleting.why_it_stays(thing), deleting.losses(thing)
    back = (thing.trial_set if isinstance(thing, Judge) else thing).get_absolute_url()
    if request.method == "POST" and not reason:
        if not losses or request.POST.get("confirm", "").split() == thing.name.split():
            deleting.delete(thing, signed_in_user(request))
            messages.success(request, f"Deleted “{thing}”.")
            return redirect({Judge: back, Collection: "corpus:collections", TrialSet: "trials:sets"}[model])
        messages.error(request, "That is not its name, so nothing was deleted.")
    context = {
        "thing": thing,
        "what": model._meta.verbose_name,
        "reason": reason,
        "losses": losses,
        "back": back,
    }
    return render(request, "trials/delete.html", context)
