"""What an admin sees of one listener, and can do about them."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from hasr.accounts.access import signed_in_user
from hasr.accounts.links import shareable_link
from hasr.accounts.models import Change
from hasr.listening import exclusion, places
from hasr.listening.answering import heard_seconds
from hasr.listening.blinding import note_marks_seen, set_unblinded
from hasr.listening.forms.studies import ExclusionForm
from hasr.listening.models import Listener
from hasr.listening.models.listeners import Purpose
from hasr.listening.models.studies import new_token
from hasr.listening.wording import describe_answer


def _listener(pk: int) -> Listener:
    return get_object_or_404(Listener.objects.select_related("group__study"), pk=pk, is_preview=False)


def listener_page(request: HttpRequest, pk: int) -> HttpResponse:
    """It shows no key of a scored trial."""
    listener = _listener(pk)
    note_marks_seen(listener.group, signed_in_user(request))
    form = ExclusionForm(request.POST or None)
    if form.is_valid():
        exclusion.exclude(listener, form.cleaned_data["reason"], signed_in_user(request))
        return redirect(listener)
    responses = listener.responses.select_related("trial").order_by("position", "after_advice")
    page = Paginator(responses, 200).get_page(request.GET.get("page"))
    scale = listener.group.scale
    context = {
        "listener": listener,
        "link": shareable_link(request, listener.personal_path),
        "attributes": (listener.attributes or {}).items(),
        "form": form,
        "page": page,
        "rows": [
            (
                each,
                Purpose(each.purpose).name.lower(),
                describe_answer(each, scale),
                heard_seconds(each.heard),
            )
            for each in page
        ],
    }
    return render(request, "listening/admin/listener.html", context)


@require_POST
def include(request: HttpRequest, pk: int) -> HttpResponse:
    listener = _listener(pk)
    if listener.excluded_because:
        exclusion.include(listener, signed_in_user(request))
    return redirect(listener)


@require_POST
def mark_blinding(request: HttpRequest, pk: int) -> HttpResponse:
    listener = _listener(pk)
    set_unblinded(listener, request.POST.get("unblinded") == "yes", signed_in_user(request))
    return redirect(listener)


@require_POST
def renew_link(request: HttpRequest, pk: int) -> HttpResponse:
    listener = _listener(pk)
    listener.secret = new_token()
    listener.save(update_fields=["secret"])
    Change.log(
        signed_in_user(request), f"Replaced the personal link of {listener} of “{listener.group.study}”"
    )
    messages.success(request, "The old link no longer works, nor does any browser that used it.")
    return redirect(listener)


@require_POST
def erase(request: HttpRequest, pk: int) -> HttpResponse:
    listener = _listener(pk)
    if listener.is_team or request.POST.get("name", "").strip() != str(listener):
        messages.error(request, f"Nothing was erased. Type “{listener}” to confirm.")
    else:
        places.withdraw(listener, signed_in_user(request))
    return redirect(listener)
