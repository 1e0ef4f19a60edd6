"""A listener is known by one secret in one cookie. No session is stored."""

import re

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from hasr.listening.lookups import Lookup
from hasr.listening.models import Group, Listener, Study
from hasr.listening.places import change

LIFETIME_SECONDS = 365 * 24 * 3600
BY_SECRET = Lookup(Listener.objects.filter(secret="?").select_related("group__study"), Group, Study)


def _name(entrance: str) -> str:
    return f"listener-{entrance}"


def with_secret(secret: str) -> Listener | None:
    if not re.fullmatch("[0-9a-f]{32}", secret):
        return None
    for listener, group, study in BY_SECRET.rows(secret):
        listener.group, group.study = group, study
        return None if listener.is_team else listener
    return None


def listener_at(request: HttpRequest, entrance: str) -> Listener | None:
    listener = with_secret(request.COOKIES.get(_name(entrance), ""))
    if not listener or listener.entrance != entrance:
        return None
    # A preview may show the machine's scores, so it ends when its admin signs out.
    return None if listener.is_preview and listener.user_id != request.user.pk else listener


def note_account(request: HttpRequest, listener: Listener) -> None:
    """Someone who listens while signed in may have seen the key."""
    if not listener.user_id and request.user.is_authenticated:
        change(listener, user_id=request.user.pk)


def remember(listener: Listener, response: HttpResponse) -> HttpResponse:
    response.set_cookie(
        _name(listener.entrance),
        listener.secret,
        max_age=LIFETIME_SECONDS,
        path=listener.home_path,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def forget(listener: Listener, response: HttpResponse) -> HttpResponse:
    response.delete_cookie(_name(listener.entrance), path=listener.home_path)
    return response
