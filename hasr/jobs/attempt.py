"""One worker's attempt at one job: claim the row, call the handler, record the outcome."""

import logging
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from engine.errors import InputError, Problem
from hasr.jobs.failures import is_disk_full, problems_of
from hasr.jobs.models import Job, Worker
from hasr.jobs.queue import Handler, cancel, enqueue, requeue

logger = logging.getLogger(__name__)

MAX_PROBLEMS_KEPT = 1000


class Stopped(Exception):
    """The job was cancelled, given to another worker, or is waiting for its parts."""


class Attempt:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._latest = (job.progress, "")
        self._stopped = False

    @classmethod
    def claim(cls, job_id: int, worker: Worker | None = None) -> "Attempt | None":
        claim = uuid.uuid4()
        Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
            state=Job.State.RUNNING,
            claim=claim,
            worker=worker,
            attempts=F("attempts") + 1,
            heartbeat=timezone.now(),
        )
        job = Job.objects.filter(pk=job_id, claim=claim).first()
        return cls(job) if job else None

    def progress(self, fraction: float, message: str) -> None:
        """An `engine.progress.Progress`. It touches no database, so any thread may call it at any rate."""
        self._latest = (fraction, message)
        if self._stopped:
            raise Stopped

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """A transaction that opens only while the job is still this attempt's. Write results inside it."""
        with transaction.atomic():
            if not self._own_row().update(heartbeat=timezone.now()):
                raise Stopped
            yield

    def run_parts(self, handler: Handler, arguments: Sequence[dict[str, Any]]) -> None:
        """Spread calls over the workers. This job starts again once they are done, and gets past here."""
        with self.exclusively():
            if not self.job.parts.exists():
                for number, part in enumerate(arguments, 1):
                    title = f"{self.job.title} (part {number} of {len(arguments)})"
                    enqueue(handler, part, title=title, lane="long", parent=self.job)
            if not self.job.parts.exclude(state=Job.State.DONE).exists():
                return
            self._own_row().update(state=Job.State.SPLIT, claim=None, message=f"In {len(arguments)} parts")
        raise Stopped

    def give_way(self, **changed_arguments: Any) -> None:
        """Go to the back of the queue, to be called again with these arguments."""
        arguments = self.job.arguments | changed_arguments
        requeue(self._own_row(), arguments=arguments, attempts=0, progress=self._latest[0])
        raise Stopped

    def beat(self) -> None:
        fraction, message = self._latest
        self._stopped = not self._own_row().update(
            progress=fraction, message=message, heartbeat=timezone.now()
        )

    def run(self) -> None:
        try:
            result_url = import_string(self.job.handler)(self, **self.job.arguments)
        except Stopped:
            return
        except Exception as error:
            if isinstance(error, OperationalError | InterfaceError) and not is_disk_full(error):
                raise  # The database is away or busy: like a crash, this gets another attempt.
            if not isinstance(error, InputError):
                logger.exception("Job %s failed", self.job.pk)
            fail(self._own_row(), problems_of(error))
        else:
            self._finish(result_url or "")

    @transaction.atomic
    def _finish(self, result_url: str) -> None:
        # The lock makes parts finish in turn, so that the last one sees all the others done.
        parent = Job.objects.select_for_update().filter(pk=self.job.parent_id or 0).first()
        self._own_row().update(
            state=Job.State.DONE, progress=1, message="", result_url=result_url, finished=timezone.now()
        )
        if parent and not parent.parts.exclude(state=Job.State.DONE).exists():
            requeue(Job.objects.filter(pk=parent.pk, state=Job.State.SPLIT), attempts=0, progress=0.99)

    def _own_row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, claim=self.job.claim, state=Job.State.RUNNING)


@transaction.atomic
def fail(jobs: QuerySet[Job], problems: list[Problem]) -> None:
    """A part takes its whole job with it."""
    if len(problems) > MAX_PROBLEMS_KEPT:
        problems = [*problems[:MAX_PROBLEMS_KEPT], Problem(f"and {len(problems) - MAX_PROBLEMS_KEPT:,} more")]
    failed = {"state": Job.State.FAILED, "problems": [*map(asdict, problems)], "finished": timezone.now()}
    for job in jobs.select_related("parent"):
        if jobs.filter(pk=job.pk).update(**failed) and job.parent:
            Job.objects.filter(pk=job.parent.pk).update(**failed)
            cancel(job.parent)
