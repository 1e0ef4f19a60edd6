"""Every route, opened as every kind of visitor."""

from copy import deepcopy

import pytest
import soundfile
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver

from benchmarks.pages.lab import build_lab
from benchmarks.pages.routes import EVERYONE, ROUTES, STAFF
from engine.recording import Recording
from tests.factories import voiced_samples

SECRET = "hushhush"


def route_names(patterns, namespace=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from route_names(
                pattern.url_patterns, namespace + f"{pattern.namespace}:" * bool(pattern.namespace)
            )
        else:
            yield f"{namespace}{pattern.name}"


def test_every_route_has_a_stated_audience():
    assert sorted(route_names(get_resolver().url_patterns)) == sorted(route.name for route in ROUTES)


@pytest.fixture
def lab(tmp_path, run_jobs):
    recordings = []
    for number in range(16):
        soundfile.write(path := tmp_path / f"{number}.wav", voiced_samples(7000 + number, 1), 8000)
        name, speaker = f"{SECRET}{number}", f"{SECRET}-speaker{number // 2}"
        recordings.append(Recording(name=name, path=path, speaker=speaker, sex="f", session=name))
    return build_lab(recordings, 2, run_jobs)


def visit(client, method, address):
    """Gives the status, or "sign in"; the body; and whether anything was written. Nothing lasts."""
    cookies = deepcopy(client.cookies)
    with transaction.atomic(), CaptureQueriesContext(connection) as queries:
        response = getattr(client, method)(address)
        body = response.getvalue()
        transaction.set_rollback(True)
    client.cookies = cookies
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]
    status = "sign in" if response.get("Location", "").startswith("/sign-in/?next=") else response.status_code
    return status, body, any(query["sql"].startswith(("INSERT", "UPDATE", "DELETE")) for query in queries)


def test_each_route_opens_for_its_audience_and_nobody_else(lab):
    things, clients = lab
    assert set(clients) == EVERYONE
    faults, informed = [], set()
    for route in ROUTES:
        for role, client in clients.items():
            visits = [visit(client, method, route.address(things)) for method in ("get", "post")]
            statuses = {status for status, _, _ in visits}
            if any(SECRET.encode() in body for _, body, _ in visits):
                informed.add(role)
            if role in route.roles:
                # An empty form may be refused for what it lacks, but not for who sent it.
                is_right = statuses & {200, 204, 302, 400, 422} and not statuses & {"sign in", 401, 500}
            else:
                is_right = statuses <= {"sign in", 401, 403, 404, 405} and not any(w for *_, w in visits)
            if not is_right:
                faults.append((route.name, role, statuses))
    assert not faults, "\n".join(map(str, faults))
    assert informed == STAFF | {"results token"}
