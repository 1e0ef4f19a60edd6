"""Failures that a user can act on, in plain words."""

import logging

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from hasr.accounts.refusals import refusal
from hasr.jobs.failures import DISK_FULL, is_disk_full

logger = logging.getLogger(__name__)


class FullDiskMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not is_disk_full(exception):
            return None
        logger.error("The disk is full: %s", exception)
        return refusal(507, "Nothing was saved", DISK_FULL)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = "Go back, reload the page and send it again. This site needs cookies to be allowed."
    return refusal(403, "This form has expired", advice)
