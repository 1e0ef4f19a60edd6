"""The steps that need the site's database."""

import json
import time

import psutil

from benchmarks.figures import SHARED
from engine.formats.recordings import read_recordings
from hasr.corpus.storing import store_collection
from hasr.demo.waiting import wait_for
from hasr.jobs.models import Worker
from hasr.machines.running import start_run
from hasr.machines.shelf import starter
from hasr.trials.building import create_trial_set
from hasr.trials.models import TrialSet


def fill() -> None:
    collection = store_collection("Evaluation", read_recordings(SHARED / "speech/evaluation/recordings.csv"))
    recordings = list(collection.recordings.all())
    pairs = [
        ([enrol], test)
        for enrol in recordings
        for test in recordings
        if (enrol.source, test.source) == ("mic", "phone") and enrol.session != test.session
    ]
    create_trial_set("Microphone against telephone", pairs)
    print(f"{len(pairs):,} trials on {sum(each.seconds or 0 for each in recordings) / 3600:.1f} h")


def run(worker_pids: list[int]) -> None:
    model = starter("uws-smm")
    while Worker.objects.filter(pid__in=worker_pids).count() < len(worker_pids):
        time.sleep(0.1)
    time.sleep(2)  # for Celery to connect
    before, started = processor_seconds(worker_pids), time.perf_counter()
    run = start_run(TrialSet.objects.get(), model)
    wait_for(run.job)
    seconds = time.perf_counter() - started
    busy = [now - then for now, then in zip(processor_seconds(worker_pids), before, strict=True)]
    run.refresh_from_db()
    assert run.judge and run.job
    scores = list(run.judge.judgements.order_by("trial").values_list("score", flat=True))
    print(json.dumps({"seconds": seconds, "busy": busy, "scores": scores, "parts": run.job.parts.count()}))
    run.judge.delete()


def processor_seconds(pids: list[int]) -> list[float]:
    return [sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids]
