"""Downloads are made by a worker, and kept with the set's cached results, which erasing a listener clears."""

import os
import tempfile
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.db.models import QuerySet
from django.http import QueryDict
from django.urls import reverse
from django.utils import timezone

from engine.errors import InputError
from hasr.accounts.models import User
from hasr.jobs.attempt import Attempt
from hasr.jobs.models import Job
from hasr.jobs.queue import Lane, enqueue
from hasr.reports.bundle.building import write_bundle
from hasr.reports.opening import LARGE_SET
from hasr.reports.results import storage
from hasr.reports.results.filters import Filters
from hasr.reports.results.loading import load_results
from hasr.trials.models import TrialSet

KEPT_FOR = timedelta(days=1)


def start_bundle(trial_set: TrialSet, filters: Filters, user: User) -> Job:
    """A second request for what is already under way joins the first."""
    query = filters.as_query()
    under_way = bundle_jobs(trial_set).filter(state__in=Job.UNFINISHED)
    if job := next((job for job in under_way if job.arguments["query"] == query), None):
        return job
    arguments = {"trial_set": trial_set.pk, "query": query}
    lane: Lane = "long" if trial_set.size > LARGE_SET else "short"
    return enqueue(make_bundle, arguments, title=f"Download of “{trial_set}”", lane=lane, owner=user)


def bundle_jobs(trial_set: TrialSet) -> QuerySet[Job]:
    return Job.objects.filter(handler=f"{__name__}.{make_bundle.__name__}", arguments__trial_set=trial_set.pk)


def bundle_file(trial_set: TrialSet, job: Job) -> Path:
    # With the time, since a restored database may give another job the same id.
    return storage.folder(trial_set.root.pk) / "bundles" / f"{job.pk}-{job.created:%Y%m%d%H%M%S%f}.zip"


def make_bundle(attempt: Attempt, trial_set: int, query: str) -> str:
    if not (found := TrialSet.objects.filter(pk=trial_set).first()):
        raise InputError("The trial set was deleted.")
    file = bundle_file(found, attempt.job)
    file.parent.mkdir(parents=True, exist_ok=True)
    for old in file.parent.iterdir():
        with suppress(FileNotFoundError):
            if old.stat().st_mtime < (timezone.now() - KEPT_FOR).timestamp():
                old.unlink()
    # The draft exists before the results are read, so an erasure at any later moment takes it too.
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
        filters = Filters.from_query(QueryDict(query.removeprefix("?")))
        write_bundle(load_results(found, filters), draft, attempt.progress)
        draft.flush()
        os.fsync(draft.fileno())
    try:
        Path(draft.name).replace(file)
    except FileNotFoundError:
        raise InputError("A judge was deleted while this was being made. Prepare it again.") from None
    return reverse("reports:bundle_status", args=[found.pk, attempt.job.pk])
