"""Open studies of real speech at HASR's lengths. This runs inside the site, where Django is set up."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.figures import SHARED
from engine.audio.decoding import read_sound
from engine.recording import Recording
from hasr.corpus.storing import store_collection
from hasr.listening.experts.views import prepare
from hasr.listening.studies import open_study
from hasr.trials.building import create_trial_set

# A 3-minute interview and a 5-minute call: files to join, seconds, rate.
SIDES = {"interview": ("*-mic.opus", 180, 16_000), "call": ("*-phone.wav", 300, 8000)}


def print_links(trials: int) -> None:
    """Each presentation has addresses of its own and is never cached, so one pair serves for all trials."""
    with tempfile.TemporaryDirectory() as folder:
        collection = store_collection("Long recordings", list(_recordings(Path(folder))))
    interview, call = (collection.recordings.get(name=name) for name in SIDES)
    for recording in interview, call:
        prepare([recording])
    trial_set = create_trial_set("Long trials", [([interview], call)] * trials)
    links = {
        name: open_study(trial_set, required_seconds=0, expert_tools=name == "expert").join_path
        for name in ("plain", "expert")
    }
    print(json.dumps(links))


def _recordings(folder: Path) -> Iterator[Recording]:
    for name, (pattern, seconds, rate) in SIDES.items():
        files = iter(sorted((SHARED / "speech/background/audio").glob(pattern)))
        samples = np.zeros(0, np.float32)
        while len(samples) < seconds * rate:
            samples = np.r_[samples, read_sound(Recording(name, next(files)), rate).samples]
        soundfile.write(folder / f"{name}.wav", samples[: seconds * rate], rate)
        yield Recording(name, folder / f"{name}.wav")
