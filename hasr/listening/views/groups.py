from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from hasr.accounts.access import signed_in_user
from hasr.accounts.links import shareable_link
from hasr.attachments import csv_attachment
from hasr.listening import exports, places
from hasr.listening.assignment import participants
from hasr.listening.blinding import note_marks_seen
from hasr.listening.forms.groups import GroupForm
from hasr.listening.forms.studies import InvitationForm
from hasr.listening.models import Group, Study
from hasr.listening.planner import audio_seconds, plan_for
from hasr.listening.progress import STATUSES, with_status
from hasr.listening.studies import group_problems, save_group
from hasr.listening.views.cookies import remember


def _group(pk: int) -> Group:
    return get_object_or_404(Group.objects.select_related("study__trial_set"), pk=pk)


def new_group(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    return _settings(request, Group(study=study, name=f"Group {study.groups.count() + 1}"))


def edit_group(request: HttpRequest, pk: int) -> HttpResponse:
    return _settings(request, _group(pk))


def _settings(request: HttpRequest, group: Group) -> HttpResponse:
    form = GroupForm(request.POST or None, group)
    # The planner asks again at each keystroke, and saves nothing.
    planning = "HX-Request" in request.headers
    if form.is_valid() and not planning:
        try:
            save_group(group)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            return redirect(group.study)
    plan = None if form.errors else plan_for(group, audio_seconds(group.study.trial_set))
    context = {"form": form, "group": group, "plan": plan}
    return render(request, f"listening/admin/{'_plan' if planning else 'settings'}.html", context)


def group_page(request: HttpRequest, pk: int) -> HttpResponse:
    group = _group(pk)
    form = InvitationForm(group, request.POST or None) if group.joining == Group.Joining.INVITATION else None
    if form and form.is_valid():
        with transaction.atomic():
            for name in form.cleaned_data["names"]:
                places.invite(group, name, form.cleaned_data["team"], form.cleaned_data["account"])
        messages.success(request, "Send each person their own link.")
        return redirect("listening:group", pk)
    listeners = with_status(group).select_related("team").order_by("pk")
    if search := request.GET.get("search", "").replace("\0", "").strip():
        listeners = listeners.filter(label__icontains=search)
    page = Paginator(listeners, 100).get_page(request.GET.get("page"))
    context = {
        "group": group,
        "form": form,
        "page": page,
        "rows": [(each, STATUSES[each.status], shareable_link(request, each.personal_path)) for each in page],
        "approved": exports.approval_list(group),
        "may_delete": _may_delete(group),
    }
    return render(request, "listening/admin/group.html", context)


def _may_delete(group: Group) -> bool:
    return not participants(group).exists() and group.study.groups.count() > 1


@require_POST
@transaction.atomic
def delete_group(request: HttpRequest, pk: int) -> HttpResponse:
    group = _group(pk)
    if _may_delete(group):
        group.delete()
    else:
        messages.error(request, "A study's only group, or one in which someone has begun, cannot be deleted.")
    return redirect(group.study)


@require_POST
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    group = _group(pk)
    if problems := list(group_problems(group)):
        messages.error(request, f"{group} cannot be previewed yet. {' '.join(problems)}")
        return redirect(group.study)
    listener = places.start_preview(group, signed_in_user(request))
    return remember(listener, redirect(listener.home_path))


def listeners_csv(request: HttpRequest, pk: int) -> HttpResponse:
    return csv_attachment(
        f"group-{pk}-listeners.csv", exports.LISTENER_COLUMNS, exports.listener_rows(_group(pk))
    )


def responses_csv(request: HttpRequest, pk: int) -> HttpResponse:
    group = _group(pk)
    note_marks_seen(group, signed_in_user(request))
    return csv_attachment(f"group-{pk}-responses.csv", exports.RESPONSE_COLUMNS, exports.response_rows(group))
