from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, ProtectedError, Q, RestrictedError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from engine.errors import InputError
from engine.systems.campplus import campplus_address
from engine.systems.catalogue import CONDITIONS, SYSTEMS
from engine.systems.starters import CAMPPLUS, ready_starters
from hasr.accounts.access import researchers_too, signed_in_user
from hasr.accounts.models import Change
from hasr.attachments import attachment
from hasr.jobs.queue import cancel
from hasr.machines import forms
from hasr.machines.deriving import start_deriving
from hasr.machines.describing import TRIALS_LISTED, as_text
from hasr.machines.models import Run, TrainedModel
from hasr.machines.references import lies_far
from hasr.machines.running import start_run
from hasr.machines.shelf import keep_network, usable_models
from hasr.machines.training import start_fetching_campplus, start_training, train_for_condition
from hasr.trials.models import Trial


def systems(request: HttpRequest) -> HttpResponse:
    untrained = TrainedModel.objects.filter(content_hash="").select_related("job").order_by("-pk")
    runs = (
        Run.objects.filter(trial_set__ready=True).select_related("model", "trial_set", "job").order_by("-pk")
    )
    runs = runs.defer("description", "shared_trials", "model__training_speakers", "job__problems")
    context: dict[str, object] = {
        "models": [*usable_models(), *untrained],
        "page": Paginator(runs, 25).get_page(request.GET.get("page")),
        "systems": SYSTEMS,
    }
    if CAMPPLUS not in ready_starters():
        context |= {"network_form": forms.NetworkForm(), "network_address": campplus_address()}
    return render(request, "machines/systems.html", context)


@require_POST
def get_campplus(request: HttpRequest) -> HttpResponse:
    form = forms.NetworkForm(request.POST, request.FILES)
    if not form.is_valid():
        messages.error(request, str(form.errors["file"][0]))
        return redirect("machines:systems")
    upload = form.cleaned_data["file"]
    return redirect(start_fetching_campplus(upload and keep_network(upload), signed_in_user(request)))


def train(request: HttpRequest) -> HttpResponse:
    system = request.GET.get("system", next(iter(SYSTEMS)))
    if system not in SYSTEMS:
        raise Http404
    form = forms.TrainingForm(system, request.POST or None, request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        chosen = form.cleaned_data
        if network := chosen.get("network_file"):
            chosen["set_network"] = str(keep_network(network))
        stored = start_training(
            system,
            chosen["collection"],
            name=chosen["name"],
            overrides=form.overrides(),
            seed=chosen["seed"],
            owner=signed_in_user(request),
        )
        return redirect(stored)
    context = {"form": form, "systems": SYSTEMS, "summary": SYSTEMS[system].summary}
    return render(request, "machines/train.html", context)


def conditions(request: HttpRequest) -> HttpResponse:
    form = forms.ConditionForm(request.POST or None, initial=request.GET.dict())
    if form.is_valid():
        started = train_for_condition(**form.cleaned_data, owner=signed_in_user(request))
        messages.success(request, f"Training {', '.join(map(str, started))}.")
        return redirect("machines:systems")
    return render(request, "machines/conditions.html", {"form": form, "conditions": CONDITIONS})


def model_detail(request: HttpRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(TrainedModel.objects.select_related("job"), pk=pk)
    return render(request, "machines/model.html", {"model": stored, "job": stored.job})


def model_file(request: HttpRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(TrainedModel.objects.exclude(content_hash=""), pk=pk)
    return attachment(f"{stored.system}-{pk}.npz", stored.path.read_bytes(), "application/octet-stream")


@require_POST
def delete_model(request: HttpRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(TrainedModel, pk=pk, starter="")
    try:
        stored.delete()
    except ProtectedError:
        messages.error(request, "Runs or selections were made with this model, so it has to stay.")
        return redirect("machines:model", pk)
    if stored.job:
        cancel(stored.job)
    if not TrainedModel.objects.filter(content_hash=stored.content_hash).exists():
        stored.path.unlink(missing_ok=True)
    Change.log(signed_in_user(request), f"Deleted the model “{stored}”")
    return redirect("machines:systems")


def new_run(request: HttpRequest) -> HttpResponse:
    form = forms.RunForm(request.POST or None, initial=request.GET.dict())
    if form.is_valid():
        chosen = form.cleaned_data
        try:
            return redirect(start_run(chosen.pop("set"), **chosen, owner=signed_in_user(request)))
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, "machines/new_run.html", {"form": form})


def reference_advice(request: HttpRequest) -> HttpResponse:
    """The part of the run form that proposes a reference. It takes a second or two, so it loads apart."""
    form = forms.RunForm(request.GET)
    chosen = form.cleaned_data if form.is_valid() else None
    context = {"lies_far": chosen and lies_far(chosen["set"], chosen["model"])}
    return render(request, "machines/_reference_advice.html", context)


@researchers_too
def run_detail(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run.objects.select_related("model", "trial_set", "judge", "job"), pk=pk)
    if not run.judge and not signed_in_user(request).is_admin:
        raise Http404
    context: dict[str, object] = {"run": run, "job": run.job}
    if run.judge:
        undecided = run.judge.judgements.filter(score=None).order_by("trial")
        context |= run.judge.judgements.aggregate(
            same=Count("pk", Q(said_same=True)), different=Count("pk", Q(said_same=False))
        )
        context["undecided_count"] = undecided.count()
        context["undecided"] = undecided.values_list("trial__name", "cause")[:TRIALS_LISTED]
        shared = "a speaker has the label of one in its training", len(run.shared_trials), run.shared_trials
        trials = Trial.objects.order_by("position").values_list("name", flat=True)
        context["notes"] = [
            (note, count, trials.filter(pk__in=ids[:TRIALS_LISTED]))
            for note, count, ids in [shared, *run.notes]
            if count
        ]
    return render(request, "machines/run.html", context)


@researchers_too
def run_description(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run.objects.exclude(judge=None), pk=pk)
    return attachment(f"system-description-{pk}.txt", as_text(run).encode(), "text/plain; charset=utf-8")


@require_POST
def delete_run(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    if run.judge and not request.POST.get("confirm"):
        messages.error(request, "Tick the box to confirm that its scores are to be deleted.")
        return redirect(run)
    try:
        with transaction.atomic():
            if run.job:
                cancel(run.job)
            (run.judge or run).delete()
    except (ProtectedError, RestrictedError):
        messages.error(request, "This run advises listeners in a study, so it has to stay.")
        return redirect(run)
    Change.log(signed_in_user(request), f"Deleted the run of “{run}”")
    return redirect("machines:systems")


def derive(request: HttpRequest) -> HttpResponse:
    of_set = "set" in request.GET
    pk = request.GET.get("set" if of_set else "collection", "")
    if not pk.isdecimal():
        sources = {"collections": forms.COLLECTIONS.all(), "sets": forms.TRIAL_SETS.all()}
        return render(request, "machines/derive_from.html", sources)
    source = (
        get_object_or_404(forms.TRIAL_SETS, pk=pk) if of_set else get_object_or_404(forms.COLLECTIONS, pk=pk)
    )
    form = forms.DerivationForm(request.POST or None, initial={"name": f"{source.name[:180]}, degraded"})
    channels = forms.ChannelForms(request.POST or None)
    if form.is_valid() and channels.is_valid():
        chosen = {str(each.condition): each.condition for each in channels if each.has_changed()}
        if chosen:
            owner = signed_in_user(request)
            return redirect(
                start_deriving(source, conditions=[*chosen.values()], owner=owner, **form.cleaned_data)
            )
        form.add_error(None, "Choose a telephone, noise, a room or a length.")
    sets = [] if of_set else forms.TRIAL_SETS.filter(collections=pk)
    context = {"source": source, "of_set": of_set, "form": form, "channels": channels, "sets": sets}
    return render(request, "machines/derive.html", context)
