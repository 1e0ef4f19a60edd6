"""The steps that need the site's database."""

import json
import time
from dataclasses import replace

import numpy as np
import soundfile
from django.conf import settings

from benchmarks.figures import SHARED
from engine import recording as engine
from engine.audio.decoding import read_sound
from engine.evaluation.selection.plan import PRESETS, Plan
from engine.formats.recordings import read_recordings
from engine.progress import silent
from engine.systems.cache import Cache
from hasr.corpus.models import Collection, Recording
from hasr.corpus.storing import store_collection
from hasr.demo.waiting import wait_for
from hasr.jobs.attempt import Attempt
from hasr.machines.shelf import open_model, starter
from hasr.selection.models import Candidate
from hasr.selection.ranking import start_selection
from hasr.selection.screening import screen

RECORDINGS = 2000


def choose(seconds: float) -> None:
    collection, model = excerpts(seconds), starter("uws-smm")
    recipe = open_model(model).recipe
    reader = recipe.reader(Cache(settings.CACHE_DIR))
    reader.read_all([each.for_engine() for each in collection.recordings.all()], silent)

    started, busy = time.perf_counter(), time.process_time()
    plan = Plan(**PRESETS["15 in 150"], speaker_cap=12)  # type: ignore[arg-type]
    selection = start_selection("Hardest", collection, plan, model, with_excerpts=True)
    attempt = Attempt.claim(selection.job_id or 0)
    assert attempt
    attempt.run()
    wait_for(selection.job)
    chosen, busy = time.perf_counter(), time.process_time() - busy
    screen(selection.candidates.all()[0], Candidate.State.TOO_EASY, "", {})
    assert selection.candidates.count() == 151
    print(json.dumps({"choosing": chosen - started, "busy": busy, "dropping": time.perf_counter() - chosen}))


def excerpts(seconds: float) -> Collection:
    """Overlapping stretches of the telephone recordings, since there are only 87 sessions."""
    listed = read_recordings(SHARED / "speech/evaluation/recordings.csv")
    calls = [as_pcm(each) for each in listed if each.source == "phone" and each.end is None]
    whole = store_collection("Whole", calls)
    long_enough = list(whole.recordings.filter(seconds__gte=seconds + 5).order_by("pk"))
    collection, random = Collection.objects.create(name="Excerpts"), np.random.default_rng(0)
    rows = []
    for number in range(RECORDINGS):
        source = long_enough[number % len(long_enough)]
        start = random.uniform(0, (source.seconds or 0) - seconds)
        labels = {name: getattr(source, name) for name in ("audio_id", "speaker", "sex", "session", "source")}
        span = {"start": start, "end": start + seconds, "seconds": seconds}
        rows.append(Recording(collection=collection, name=str(number), **labels, **span))
    Recording.objects.bulk_create(rows)
    return collection


def as_pcm(recording: engine.Recording) -> engine.Recording:
    """GSM has to be decoded from its start for every excerpt."""
    path, sound = settings.DATA_DIR / f"{recording.name}.wav", read_sound(recording)
    soundfile.write(path, sound.samples, sound.rate)
    return replace(recording, path=path)
