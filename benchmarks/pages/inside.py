"""Times requests through all of Django, in the process that holds the lab."""

import json
import time
from dataclasses import replace
from itertools import islice

import soundfile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.figures import SHARED
from benchmarks.pages.lab import build_lab
from benchmarks.pages.routes import ROUTES
from engine.formats.recordings import read_recordings
from hasr.jobs.attempt import Attempt
from hasr.jobs.models import Job
from hasr.reports.findings.registry import VIEWS
from hasr.serving import migrate

EXCERPT_SECONDS = 6


def main(trials: int, listeners: int) -> None:
    migrate()
    calls = [
        one
        for one in read_recordings(SHARED / "speech/evaluation/recordings.csv")
        if one.source == "phone" and one.end is None and soundfile.info(one.path).duration > 90
    ]
    excerpts = (
        replace(one, name=f"{one.name}-{start}", start=start, end=start + EXCERPT_SECONDS)
        for start in range(0, 84, 3)
        for one in calls
    )
    things, clients = build_lab([*islice(excerpts, trials + 4)], listeners, finish_jobs)
    found = {}
    for route in (route for route in ROUTES if route.roles):
        client = clients[min(route.roles)]
        views = VIEWS if "view" in route.things else [""]
        formats = ("pdf", "csv") if "format" in route.things else [""]
        for view, format in ((view, format) for view in views for format in formats):
            address = route.address(things | {"view": view, "format": format})
            if timing := timed(client, address + "?fragment" * (route.name == "reports:view")):
                found[f"{route.name} {view} {format}".strip()] = timing
    print(json.dumps(found))


def finish_jobs() -> None:
    while queued := Job.objects.filter(state=Job.State.QUEUED).order_by("pk").first():
        attempt = Attempt.claim(queued.pk)
        assert attempt
        attempt.run()
    assert not (failed := [*Job.objects.filter(state=Job.State.FAILED).values_list("problems")]), failed


def timed(client: Client, address: str) -> dict[str, object] | None:
    """None where a GET shows nothing, as for a route that only takes a form."""
    milliseconds = []
    for _ in range(3):
        with CaptureQueriesContext(connection) as queries:
            started = time.perf_counter()
            response = client.get(address)
            response.getvalue()
            milliseconds.append(1000 * (time.perf_counter() - started))
        if response.status_code != 200:
            return None
        if milliseconds[0] > 1000:
            break
    is_file = "attachment" in response.get("Content-Disposition", "")
    return {"first_ms": milliseconds[0], "ms": min(milliseconds), "queries": len(queries), "is_file": is_file}
