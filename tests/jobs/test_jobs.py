import errno
from datetime import timedelta

import pytest
from django.utils import timezone

from engine.errors import InputError, Problem
from hasr.jobs import broker, queue
from hasr.jobs.attempt import Attempt, Stopped
from hasr.jobs.models import Job, Worker
from hasr.jobs.recovery import MAX_ATTEMPTS, announce_overlooked_job, recover_abandoned_jobs

pytestmark = pytest.mark.django_db

calls = []
broken = set()


@pytest.fixture(autouse=True)
def forget_calls():
    calls.clear()
    broken.clear()


def note(attempt, value):
    if value in broken:
        raise InputError([Problem("not a number", "<b>.csv", 7)])
    calls.append(value)
    return "/result/"


def fill_disk(attempt):
    raise OSError(errno.ENOSPC, "No space left on device")


def split(attempt):
    attempt.run_parts(note, [{"value": 1}, {"value": 2}, {"value": 3}])
    calls.append("joined")


def start(handler, **arguments):
    return queue.enqueue(handler, arguments, title="Work", lane="short")


def state(job):
    return Job.objects.get(pk=job.pk).state


def test_a_doubled_message_runs_the_job_once():
    job = start(note, value=1)
    first = Attempt.claim(job.pk)
    assert Attempt.claim(job.pk) is None
    first.run()
    assert (calls, state(job), Attempt.claim(job.pk)) == ([1], "done", None)


def test_problems_show_by_file_row_and_cause(run_jobs, admin_client):
    broken.add(1)
    job = start(note, value=1)
    run_jobs()
    page = admin_client.get(job.get_absolute_url()).text
    assert '<td>&lt;b&gt;.csv</td><td class="number">7</td><td>not a number</td>' in page


def test_a_full_disk_is_named(run_jobs):
    start(fill_disk)
    assert "disk is full" in run_jobs().problems[0]["cause"]


def test_cancelling_stops_progress_and_writes(admin_client):
    job = start(note, value=1)
    attempt = Attempt.claim(job.pk)
    admin_client.post(f"/jobs/{job.pk}/cancel/")
    attempt.beat()
    with pytest.raises(Stopped):
        attempt.progress(0.5, "")
    with pytest.raises(Stopped), attempt.exclusively():
        calls.append("written")
    assert (calls, state(job)) == ([], "cancelled")


def test_a_retry_repeats_only_unfinished_parts(run_jobs, admin_client):
    broken.add(2)
    job = start(split)
    run_jobs()
    assert (calls, state(job)) == ([1], "failed")
    broken.clear()
    admin_client.post(f"/jobs/{job.pk}/retry/")
    run_jobs()
    assert (calls, state(job)) == ([1, 2, 3, "joined"], "done")


def test_a_silent_workers_job_goes_to_another_and_the_first_cannot_finish_it():
    worker = Worker.objects.create(host="elsewhere", pid=1)
    job = start(note, value=1)
    first = Attempt.claim(job.pk, worker)
    recover_abandoned_jobs()
    assert state(job) == "running"
    Worker.objects.update(seen=timezone.now() - timedelta(minutes=2))
    recover_abandoned_jobs()
    assert Attempt.claim(job.pk)
    first.run()
    assert state(job) == "running"


def test_a_job_that_always_crashes_stops_being_retried():
    job = start(note, value=1)
    claims = 0
    while Attempt.claim(job.pk) and claims < 100:
        claims += 1
        recover_abandoned_jobs()
    assert (claims, state(job)) == (MAX_ATTEMPTS, "failed")


def test_a_lost_message_is_sent_again(monkeypatch):
    monkeypatch.setattr(broker, "announce", lambda *message: calls.append(message))
    job = start(note, value=1)
    announce_overlooked_job(["short"])
    assert calls == []
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    announce_overlooked_job(["long"])
    announce_overlooked_job(["short"])
    assert calls == [(job.pk, "short")]


def test_pages_say_when_no_worker_is_alive(admin_client):
    assert "No worker is alive" in admin_client.get("/jobs/").text
    Worker.objects.create(host="here", pid=1)
    assert "No worker is alive" not in admin_client.get("/jobs/").text
