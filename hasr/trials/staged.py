"""What a job writes stays hidden until all of it is there, and a new attempt starts afresh."""

from hasr.corpus.models import Collection
from hasr.corpus.staging import Staging
from hasr.jobs.attempt import Attempt
from hasr.trials.deleting import discard_staged
from hasr.trials.models import Judge, TrialSet


def fresh_staging(attempt: Attempt) -> Staging:
    staging = Staging(f"job:{attempt.job.pk}:", attempt.exclusively)
    with attempt.exclusively():  # stops an attempt that was superseded from discarding its successor's work
        pass
    discard_staged(staging.token)
    return staging


def reveal(staging: Staging) -> None:
    for kind in (Judge, TrialSet, Collection):
        kind.including_unready.filter(staged_by=staging.token).update(ready=True)
