"""Limits on how often strangers may try things."""

import time

from django.conf import settings
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import salted_hmac

from hasr.accounts.models import RateWindow
from hasr.accounts.refusals import refusal


def client_address(request: HttpRequest) -> str:
    # Only the last entry is our proxy's word; a visitor can write the earlier ones.
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.BEHIND_PROXY else ""
    return forwarded.rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR", "")


def current_minute() -> int:
    return int(time.time() // 60)


def attempted_username(request: HttpRequest, credentials: dict[str, str] | None) -> str:
    """Names ignore case, so each spelling must not get its own count of wrong passwords."""
    return (credentials or request.POST).get("username", "").strip().lower()


def refuse_past_rate(request: HttpRequest, action: str, per_minute: int) -> HttpResponse | None:
    """Count one try from this address, and give the refusal if it is one too many."""
    minute = current_minute()
    # Hashed, so that listeners' addresses are never stored.
    key = salted_hmac(action, client_address(request), algorithm="sha256").hexdigest()
    window, is_new = RateWindow.objects.get_or_create(key=key, minute=minute, defaults={"count": 1})
    if is_new:
        RateWindow.objects.filter(minute__lt=minute).delete()
    elif window.count < per_minute:
        RateWindow.objects.filter(pk=window.pk).update(count=F("count") + 1)
    else:
        cause = f"There were over {per_minute} {action} from your network in a minute. Try again shortly."
        response = refusal(429, "Too many at once", cause)
        response["Retry-After"] = "60"
        return response
    return None
