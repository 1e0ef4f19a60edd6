from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from engine.errors import InputError
from hasr.accounts.access import signed_in_user
from hasr.machines.forms import TRIAL_SETS
from hasr.selection.forms import HidingForm, ReturnedScoresForm
from hasr.selection.hiding import start_hiding, start_packing
from hasr.selection.models import HiddenList
from hasr.selection.returning import start_picking

HIDDEN_LISTS = HiddenList.objects.filter(trial_set__ready=True).select_related("trial_set", "job")


def hide(request: HttpRequest) -> HttpResponse:
    pk = request.GET.get("set", "")
    if not pk.isdecimal():
        return redirect("trials:sets")
    trial_set = get_object_or_404(TRIAL_SETS, pk=pk)
    form = HidingForm(trial_set.size, request.POST or None)
    if form.is_valid():
        try:
            return redirect(start_hiding(trial_set, form.cleaned_data["size"], signed_in_user(request)))
        except InputError as error:
            form.add_error(None, str(error))
    earlier = trial_set.hidden_lists.exclude(job__state="failed").defer("real_trials").order_by("-pk")
    return render(request, "selection/hide.html", {"trial_set": trial_set, "form": form, "earlier": earlier})


def hidden_detail(request: HttpRequest, pk: int) -> HttpResponse:
    hidden = get_object_or_404(HIDDEN_LISTS, pk=pk)
    form = ReturnedScoresForm(request.POST or None, request.FILES or None)
    if form.is_valid() and hidden.real_trials:
        return redirect(start_picking(hidden, **form.cleaned_data, owner=signed_in_user(request)))
    return render(request, "selection/hidden.html", {"hidden": hidden, "job": hidden.job, "form": form})


def hidden_archive(request: HttpRequest, pk: int) -> HttpResponseBase:
    hidden = get_object_or_404(HIDDEN_LISTS, pk=pk)
    if hidden.archive.exists():
        return FileResponse(hidden.archive.open("rb"), as_attachment=True, filename=f"trial-list-{pk}.zip")
    if request.method == "POST" and not (hidden.job and hidden.job.is_unfinished):
        start_packing(hidden, signed_in_user(request))
    return redirect(hidden)
