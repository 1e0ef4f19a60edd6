"""The steps that need the site's database."""

import json
import tempfile
from collections import defaultdict
from itertools import islice, product
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.figures import SHARED
from engine.audio.decoding import read_sound
from engine.formats.recordings import read_recordings
from engine.recording import Recording
from hasr.corpus.storing import store_collection
from hasr.demo.waiting import wait_for
from hasr.listening import places
from hasr.listening.models import Group, Listener
from hasr.listening.studies import open_study
from hasr.trials.building import create_trial_set
from hasr.trials.models import Judgement

# As in HASR: a 3-minute interview against a 5-minute call.
SIDES = (("mic", 16_000, 180), ("phone", 8000, 300))


def open_long_study(trials: int, required_seconds: int) -> None:
    speech = [*read_recordings(SHARED / "speech/evaluation/recordings.csv")]
    count = int(np.ceil(trials**0.5))
    with tempfile.TemporaryDirectory() as folder:
        made = []
        for source, rate, seconds in SIDES:
            for one in islice((one for one in speech if one.source == source and one.end is None), count):
                path = Path(folder, f"{one.name}.wav")
                soundfile.write(path, np.resize(read_sound(one, rate).samples, rate * seconds), rate)
                made.append(Recording(name=one.name, path=path, source=source))
        stored = store_collection("Long recordings", made).recordings
    pairs = product(([one] for one in stored.filter(source="mic")), stored.filter(source="phone"))
    group = open_study(create_trial_set("Long trials", [*pairs][:trials]), required_seconds=required_seconds)
    wait_for(group.study.preparation)


def join(count: int) -> None:
    """Prints the new listeners' own links. Joining over HTTP would meet the limit for one address."""
    group, first = Group.objects.get(), Listener.objects.count()
    for number in range(first, first + count):
        print(places.join(group, str(number)).personal_path)


def scores() -> None:
    given: defaultdict[int | None, list[float | None]] = defaultdict(list)
    for judge_id, score in Judgement.objects.order_by("pk").values_list("judge", "score"):
        given[judge_id].append(score)
    print(json.dumps({one.personal_path: given[one.judge_id] for one in Listener.objects.all()}))
