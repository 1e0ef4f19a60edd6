from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from hasr.accounts.access import signed_in_user
from hasr.accounts.links import shareable_link
from hasr.listening import studies
from hasr.listening.assignment import trial_ids
from hasr.listening.forms.studies import ConsentForm, NewStudyForm, sets_with_audio
from hasr.listening.models import Group, Response, Study
from hasr.listening.planner import audio_seconds, plan_for
from hasr.listening.progress import progress_of
from hasr.listening.secrecy import once_revealed

# Prolific fills these in for each participant.
PROLIFIC_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


def study_list(request: HttpRequest) -> HttpResponse:
    real = Q(groups__listeners__is_preview=False, groups__listeners__is_team=False)
    found = Study.objects.select_related("trial_set").annotate(
        started=Count("groups__listeners__started", filter=real),
        finished=Count("groups__listeners", filter=real & Q(groups__listeners__outcome="finished")),
    )
    page = Paginator(found.order_by("-pk"), 50).get_page(request.GET.get("page"))
    return render(request, "listening/admin/list.html", {"page": page})


def new_study(request: HttpRequest) -> HttpResponse:
    form = NewStudyForm(request.POST or None, initial={"trial_set": request.GET.get("set")})
    if form.is_valid():
        create = studies.draft_study if "draft" in request.POST else studies.open_study
        try:
            group = create(owner=signed_in_user(request), **form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            return (
                redirect("listening:edit_group", group.pk)
                if "draft" in request.POST
                else redirect(group.study)
            )
    return render(request, "listening/admin/new.html", {"form": form, "has_sets": sets_with_audio().exists()})


def _study(pk: int) -> Study:
    return get_object_or_404(Study.objects.select_related("trial_set", "preparation"), pk=pk)


def _live(study: Study, groups: list[Group]) -> dict[str, Any]:
    ids = trial_ids(study.trial_set)
    return {"study": study, "progress": [(group, progress_of(group, ids)) for group in groups]}


def study_page(request: HttpRequest, pk: int) -> HttpResponse:
    study = _study(pk)
    groups, seconds = list(study.groups.all()), audio_seconds(study.trial_set)
    context = _live(study, groups) | {
        "groups": [(group, _link(request, group), plan_for(group, seconds)) for group in groups],
        "problems": studies.problems(study) if study.state == Study.State.DRAFT else [],
        "once_revealed": once_revealed(study),
        "is_local": not settings.PUBLIC_URL,
        "moves": studies.MOVES[study.state],
    }
    return render(request, "listening/admin/study.html", context)


def _link(request: HttpRequest, group: Group) -> str:
    query = PROLIFIC_QUERY if group.joining == Group.Joining.PROLIFIC else ""
    return shareable_link(request, group.join_path) + query


def live(request: HttpRequest, pk: int) -> HttpResponse:
    study = _study(pk)
    return render(request, "listening/admin/_live.html", _live(study, list(study.groups.all())))


@require_POST
def change_state(request: HttpRequest, pk: int) -> HttpResponse:
    study = _study(pk)
    try:
        studies.move(study, request.POST.get("state", ""), signed_in_user(request))
    except ValidationError as error:
        messages.error(request, f"The study stays {study.state}. {' '.join(error.messages)}")
    return redirect(study)


def consent(request: HttpRequest, pk: int) -> HttpResponse:
    study = _study(pk)
    versions = list(study.consents.order_by("-version"))
    form = ConsentForm(request.POST or None, initial={"text": versions[0].text if versions else ""})
    if form.is_valid():
        studies.publish_consent(study, form.cleaned_data["text"], signed_in_user(request))
        return redirect(study)
    return render(
        request, "listening/admin/consent.html", {"study": study, "form": form, "versions": versions}
    )


def delete_study(request: HttpRequest, pk: int) -> HttpResponse:
    study = _study(pk)
    answers = Response.objects.filter(listener__group__study=study, listener__is_preview=False).count()
    if request.method == "POST" and (not answers or request.POST.get("name", "").strip() == study.name):
        studies.delete_study(study, signed_in_user(request))
        messages.success(request, f"Deleted “{study}”.")
        return redirect("listening:list")
    return render(request, "listening/admin/delete.html", {"study": study, "answers": answers})
