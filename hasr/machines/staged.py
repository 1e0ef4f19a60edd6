"""What a job writes stays hidden until all of it is there, and a new attempt starts afresh."""

from hasr.corpus.models import Collection
from hasr.corpus.staging import Staging
from hasr.jobs.attempt import Attempt
from hasr.trials.models import Judge, TrialSet

KINDS = (Judge, TrialSet, Collection)  # each may refer to those after it


def fresh_staging(attempt: Attempt) -> Staging:
    staging = Staging(f"job-{attempt.job.pk}", attempt.exclusively)
    for kind in KINDS:
        staging.delete(kind.including_unready.filter(staged_by=staging.token, ready=False))
    return staging


def reveal(staging: Staging) -> None:
    for kind in KINDS:
        kind.including_unready.filter(staged_by=staging.token).update(ready=True)
