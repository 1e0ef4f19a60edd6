"""Following a job from outside a worker."""

import time

from engine.errors import InputError, Problem
from engine.progress import Progress, silent
from hasr.jobs.models import Job

SECONDS_BETWEEN_LOOKS = 0.1


def wait_for(job: Job | None, progress: Progress = silent) -> None:
    """Return when a worker has done the job, or raise what stopped it."""
    assert job
    job.refresh_from_db()
    while job.is_unfinished:
        progress(job.fraction_done, job.title)
        time.sleep(SECONDS_BETWEEN_LOOKS)
        job.refresh_from_db()
    if job.state != Job.State.DONE:
        raise InputError(
            [Problem(f"“{job.title}” did not finish."), *(Problem(**each) for each in job.problems)]
        )
