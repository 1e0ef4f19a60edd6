"""Arriving at a study, coming back to it, and leaving it."""

import re

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from hasr.accounts.access import public
from hasr.accounts.links import shareable_link
from hasr.accounts.rates import refuse_past_rate
from hasr.listening import places
from hasr.listening.models import Group, Listener, Study
from hasr.listening.models.studies import new_token
from hasr.listening.views import cookies, steps
from hasr.listening.views.exits import exit_page

JOINS_A_MINUTE = 600  # from one address: a full lecture hall shares one


@public
def listen(request: HttpRequest, entrance: str) -> HttpResponse:
    """The study's link, and from then on the listener's one page."""
    listener = cookies.listener_at(request, entrance)
    panel_id = request.GET.get("PROLIFIC_PID", "").strip()
    if listener and listener.panel_digest and panel_id and not places.is_panel_member(listener, panel_id):
        listener = None  # someone else of the household
    if not listener:
        return _arrive(
            request, get_object_or_404(Group.objects.select_related("study"), token=entrance), panel_id
        )
    cookies.note_account(request, listener)
    return steps.next_step(request, listener)


def _arrive(request: HttpRequest, group: Group, panel_id: str) -> HttpResponse:
    if group.joining == Group.Joining.INVITATION:
        return exit_page(request, group, "uninvited", status=403)
    if group.study.state != Study.State.OPEN:
        return exit_page(request, group, group.study.state)
    if group.joining != Group.Joining.PROLIFIC:
        panel_id = ""
    elif not re.fullmatch("[A-Za-z0-9]{1,64}", panel_id):
        return exit_page(request, group, "no id", status=400)
    if "decline" in request.POST:
        return exit_page(request, group, "declined", may_reconsider=True)
    if request.method != "POST" or not steps.saw_current_consent(request, group.study):
        if panel_id and places.has_joined(group, panel_id):
            return exit_page(request, group, "taken", status=403)
        return (
            exit_page(request, group, "full") if places.is_full(group) else steps.welcome_page(request, group)
        )

    if refused := refuse_past_rate(request, "joins", JOINS_A_MINUTE):
        return refused
    try:
        listener = places.join(group, request.POST.get("nonce") or new_token(), panel_id)
    except places.AlreadyJoined:
        return exit_page(request, group, "taken", status=403)
    except places.GroupFull:
        return exit_page(request, group, "full")
    if group.study.consent_version:
        places.begin(listener, group.study.consent_version)
    return cookies.remember(listener, redirect(listener.home_path))


@public
def resume(request: HttpRequest, secret: str) -> HttpResponse:
    """An invitation, or a listener's own link for another device."""
    if not (listener := cookies.with_secret(secret)):
        raise Http404
    return cookies.remember(listener, redirect(listener.home_path))


@public
def place(request: HttpRequest, entrance: str) -> HttpResponse:
    listener = _known(request, entrance)
    context = {
        "listener": listener,
        "group": listener.group,
        "link": shareable_link(request, listener.personal_path),
        "consent": listener.group.study.consents.filter(version=listener.consent_version).first(),
    }
    return render(request, "listening/place.html", context)


@public
@require_POST
def withdraw(request: HttpRequest, entrance: str) -> HttpResponse:
    listener = _known(request, entrance)
    if not request.POST.get("confirm"):
        return redirect("listening:place", entrance)
    places.withdraw(listener)
    return redirect(listener.home_path)


@public
@require_POST
def leave(request: HttpRequest, entrance: str) -> HttpResponse:
    """Free a shared computer for the next person."""
    listener = _known(request, entrance)
    return cookies.forget(listener, redirect(listener.home_path))


def _known(request: HttpRequest, entrance: str) -> Listener:
    if not (listener := cookies.listener_at(request, entrance)):
        raise Http404
    return listener
