"""Finding work that a crash left behind."""

import socket
from collections.abc import Sequence
from datetime import timedelta

import psutil
from django.db.models import Q
from django.utils import timezone

from engine.errors import Problem
from hasr.jobs import broker
from hasr.jobs.attempt import fail
from hasr.jobs.models import SILENCE, Job, Worker
from hasr.jobs.queue import requeue

MAX_ATTEMPTS = 5
DELIVERY_TIME = timedelta(seconds=3)


def recover_abandoned_jobs() -> None:
    silent_since = timezone.now() - SILENCE
    for worker in Worker.objects.all():
        # A death on this machine is known at once; elsewhere only silence tells.
        died_here = worker.host == socket.gethostname() and not psutil.pid_exists(worker.pid)
        if died_here or worker.seen < silent_since:
            worker.delete()
    abandoned = Job.objects.filter(Q(worker=None) | Q(heartbeat__lt=silent_since), state=Job.State.RUNNING)
    if abandoned.exists():
        cause = f"Its worker died {MAX_ATTEMPTS} times, so it was stopped. The machine may be out of memory."
        fail(abandoned.filter(attempts__gte=MAX_ATTEMPTS), [Problem(cause)])
        requeue(abandoned)


def announce_overlooked_job(lanes: Sequence[str]) -> None:
    """For an idle worker: if a job waits while it has nothing to do, that job's message was lost."""
    waiting = Job.objects.filter(state=Job.State.QUEUED, lane__in=lanes)
    for job in waiting.filter(heartbeat__lt=timezone.now() - DELIVERY_TIME).order_by("pk")[:1]:
        broker.announce(job.pk, job.lane)
