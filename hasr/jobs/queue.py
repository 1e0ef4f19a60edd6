"""Starting, cancelling and retrying jobs."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from hasr.accounts.models import User
from hasr.jobs import broker
from hasr.jobs.models import Job

# A module-level function. It takes the Attempt and the job's arguments, and may return its result's URL.
Handler = Callable[..., str | None]
Lane = Literal["short", "long"]


def enqueue(
    handler: Handler,
    arguments: dict[str, Any],
    *,
    title: str,
    lane: Lane,
    owner: User | None = None,
    parent: Job | None = None,
) -> Job:
    """Queue a call. The handler may be interrupted anywhere and called again, so it must be repeatable."""
    job = Job.objects.create(
        handler=f"{handler.__module__}.{handler.__name__}",
        arguments=arguments,
        title=title,
        lane=lane,
        owner=owner,
        parent=parent,
    )
    transaction.on_commit(partial(broker.announce, job.pk, lane))
    return job


@transaction.atomic
def requeue(jobs: QuerySet[Job], **changes: Any) -> None:
    for pk, lane in jobs.order_by("pk").values_list("pk", "lane"):
        queued = {"state": Job.State.QUEUED, "claim": None, "worker": None, "heartbeat": timezone.now()}
        if jobs.filter(pk=pk).update(**queued, **changes):
            transaction.on_commit(partial(broker.announce, pk, lane))


def cancel(job: Job) -> None:
    """A running handler stops at its next report of progress."""
    _with_parts(job).filter(state__in=Job.UNFINISHED).update(
        state=Job.State.CANCELLED, claim=None, finished=timezone.now()
    )


def retry(job: Job) -> None:
    """Parts that were done stay done."""
    stopped = _with_parts(job).filter(state__in=[Job.State.FAILED, Job.State.CANCELLED])
    requeue(stopped, attempts=0, problems=[], progress=0, message="", finished=None)


def _with_parts(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(Q(pk=job.pk) | Q(parent=job))
