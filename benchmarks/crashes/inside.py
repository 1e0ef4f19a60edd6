"""Rounds of import, training and run, given to the site's workers and watched from outside."""

import csv
import io
import json
import random
from dataclasses import asdict
from hashlib import sha256
from itertools import count, product

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import Count, F

from benchmarks.figures import SHARED
from engine.errors import InputError
from engine.formats.recordings import read_recordings
from engine.systems.cache import file_hash, replacing
from hasr.corpus.models import Collection, Recording
from hasr.corpus.storing import store_collection
from hasr.demo.waiting import wait_for
from hasr.jobs.models import Job
from hasr.jobs.queue import retry
from hasr.jobs.recovery import MAX_ATTEMPTS
from hasr.machines.running import start_run
from hasr.machines.training import start_training
from hasr.trials.importing import uploads
from hasr.trials.importing.choices import Choices
from hasr.trials.models import Judge, TrialSet, Upload

RECORDINGS_A_SIDE = 30


class Watch:
    """Follows jobs, and counts whatever a user could see that is not whole."""

    def __init__(self) -> None:
        self.looks = self.partial = self.given_up = 0

    def follow(self, phase: str, job: Job | None) -> None:
        with replacing(settings.DATA_DIR / "phase") as file:
            file.write(phase.encode())
        assert job
        while True:
            try:
                return wait_for(job, self._look)
            except InputError:
                if job.attempts < MAX_ATTEMPTS:
                    raise
                # So many kills look like a job that always crashes. An admin would press Try again.
                self.given_up += 1
                retry(job)

    def _look(self, *_: object) -> None:
        sets = TrialSet.objects.filter(name__startswith="Round")
        machines = Judge.objects.filter(kind=Judge.Kind.MACHINE)
        collections = Collection.objects.filter(name__startswith="Round")
        self.looks += 1
        self.partial += (
            sets.annotate(rows=Count("own_trials")).exclude(rows=F("size")).count()
            + sets.filter(keys=None).count()
            + collections.annotate(rows=Count("recordings")).exclude(rows=2 * RECORDINGS_A_SIDE).count()
            + machines.annotate(rows=Count("judgements")).exclude(rows=F("trial_set__size")).count()
        )


def work(rounds: int | None = None) -> None:
    """Without `rounds`, it goes on until the data folder has a file called enough."""
    listed = read_recordings(SHARED / "speech/background/recordings.csv")
    background = store_collection("Background", [one for one in listed if one.source == "phone"])
    watch, results = Watch(), []
    for number in count():
        if number == rounds or (settings.DATA_DIR / "enough").exists():
            break
        trial_set = import_set(number, watch)
        model = start_training("uws-smm", background, overrides={"components": 16, "scenes": 8}, seed=number)
        watch.follow("training", model.job)
        model.refresh_from_db()
        run = start_run(trial_set, model)
        watch.follow("run", run.job)
        results.append(digest(trial_set))
    report = {
        "results": results,
        "restarted": Job.objects.filter(attempts__gt=1).count(),
        "leftovers": sum(
            kind.including_unready.filter(ready=False).count() for kind in (Collection, TrialSet, Judge)
        ),
    }
    print(json.dumps(report | vars(watch)))


def import_set(number: int, watch: Watch) -> TrialSet:
    whole = [one for one in read_recordings(SHARED / "speech/evaluation/recordings.csv") if one.end is None]
    mic, phone = (
        random.Random(f"{number} {source}").sample(
            [one for one in whole if one.source == source], RECORDINGS_A_SIDE
        )
        for source in ("mic", "phone")
    )
    table = io.StringIO()
    rows = [
        (a.path.name, b.path.name, "same" if a.speaker == b.speaker else "different")
        for a, b in product(mic, phone)
    ]
    csv.writer(table).writerows([("enrol", "test", "answer"), *rows])
    files = [SimpleUploadedFile(one.path.name, one.path.read_bytes()) for one in mic + phone]
    upload = Upload.objects.create(kind="set", choices=asdict(Choices(name=f"Round {number}")))
    uploads.receive(upload, [*files, SimpleUploadedFile("trials.csv", table.getvalue().encode())])
    for commit in (False, True):
        uploads.start(upload, commit=commit)
        watch.follow("import", upload.job)
        upload.refresh_from_db()
    return TrialSet.objects.get(name=f"Round {number}")


def digest(trial_set: TrialSet) -> str:
    """Of the stored audio and its measures, the trials, the key and the scores."""
    recordings = Recording.objects.filter(collection__trial_sets=trial_set).order_by("name")
    key = trial_set.current_key()
    assert key
    judgements = trial_set.judges.get().judgements.order_by("trial__position")
    content = (
        [(one.name, one.speech_seconds, file_hash(one.for_engine().path)) for one in recordings],
        key.answers.tolist(),
        [*judgements.values_list("trial__enrolment__name", "trial__test__name", "said_same", "score")],
    )
    return sha256(repr(content).encode()).hexdigest()
