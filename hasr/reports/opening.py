"""What every report page and download does first."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render

from engine.errors import InputError
from hasr.accounts.access import researchers_too, signed_in_user
from hasr.accounts.refusals import refusal
from hasr.reports.results.filters import Filters
from hasr.reports.results.loading import load_results
from hasr.serving import WEB_THREADS
from hasr.trials.models import Exposure, TrialSet

LARGE_SET = 20_000  # trials; above this a page shows its frame at once and fills itself in

Report = Callable[..., HttpResponseBase]

_places = threading.BoundedSemaphore(WEB_THREADS // 2)


def leaving_room(view: Report) -> Report:
    """Reports get half of a process's threads, so that a listener's answer always finds one free.

    A request that waited here would hold a thread too, so it is told to come back instead.
    """

    @wraps(view)
    def admitted(*arguments: Any, **named: Any) -> HttpResponseBase:
        if not _places.acquire(blocking=False):
            busy = refusal(429, "Waiting for other reports", "This page tries again by itself.")
            busy["Retry-After"] = busy["Refresh"] = "1"
            return busy
        try:
            return view(*arguments, **named)
        finally:
            _places.release()

    return admitted


def with_results(view: Report) -> Report:
    """Calls `view(request, results, ...)` with the results that the address and its query name."""

    @researchers_too
    @leaving_room
    @wraps(view)
    def opened(request: HttpRequest, pk: int, **arguments: Any) -> HttpResponseBase:
        trial_set = get_object_or_404(TrialSet, pk=pk)
        is_page = request.method == "GET" and request.path.endswith("/")
        is_fragment = "HX-Request" in request.headers
        if is_page and not is_fragment and trial_set.root.size > LARGE_SET and "wait" not in request.GET:
            return render(request, "reports/waiting.html", {"trial_set": trial_set.root, **arguments})
        try:
            results = load_results(trial_set, Filters.from_query(request.GET))
            if results.key:
                note_exposure(request, trial_set)
            return view(request, results, **arguments)
        except InputError as error:
            context = {"trial_set": trial_set.root, "cause": str(error)}
            # htmx shows nothing of a response that reports an error.
            return render(request, "reports/bad_filter.html", context, status=200 if is_fragment else 400)

    return opened


def note_exposure(request: HttpRequest, trial_set: TrialSet) -> None:
    Exposure.note(trial_set, signed_in_user(request).pk, "read its report")
