"""Whole commands, from WAV files and an empty cache."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.engine.extractor import network_file
from benchmarks.engine.material import SPEECH, Material
from benchmarks.figures import Figure, race
from engine.audio.decoding import read_sound
from engine.features.frames import RATE
from engine.formats.recordings import read_recordings, write_recordings
from engine.parallel import core_count, in_threads
from engine.recording import Recording

COMPARE_TARGETS = {"eigenchannel": 1.5, "uws-smm": 1.5, "campplus": 2}  # seconds


@dataclass(frozen=True)
class Timing:
    seconds: float
    processor_seconds: float
    output: str


def timed(folder: Path, module: str, *arguments: str | Path) -> Timing:
    def processor() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    used, started = processor(), time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)],
        env=os.environ | {"HASR_DATA": str(folder / "data")},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Timing(time.perf_counter() - started, processor() - used, done.stdout)


def compare_figures(material: Material) -> Iterator[Figure]:
    interview, call = material.folder / "interview.wav", material.folder / "call.wav"
    soundfile.write(interview, soxr.resample(material.sounds[0], RATE, 16000), 16000, "PCM_16")
    soundfile.write(call, np.concatenate(material.sounds[1:3])[: 300 * RATE], RATE, "PCM_16")
    hasr = partial(timed, material.folder, "hasr")
    hasr("get", "campplus", "--from", network_file())
    commands = {
        model: partial(hasr, "compare", interview, call, "--model", model) for model in COMPARE_TARGETS
    }
    for model, seconds in race(commands, 3).items():
        yield Figure(f"hasr compare, 3 and 5 minutes, {model}", seconds, "s", at_most=COMPARE_TARGETS[model])


def as_wav(folder: Path, name: str) -> Path:
    """A copy of one of the speech folders as 16-bit WAV, at each file's own rate."""
    recordings = read_recordings(SPEECH / name / "recordings.csv")

    def convert(path: Path) -> Path:
        sound, copy = read_sound(Recording("", path)), folder / f"{path.stem}.wav"
        soundfile.write(copy, sound.samples, sound.rate, "PCM_16")
        return copy

    paths = list(dict.fromkeys(recording.path for recording in recordings))
    copies = dict(zip(paths, in_threads(convert, paths), strict=True))
    write_recordings(folder / f"{name}.csv", [replace(r, path=copies[r.path]) for r in recordings])
    return folder / f"{name}.csv"


def train_and_score_figures(material: Material) -> Iterator[Figure]:
    folder = material.folder
    model, trials = folder / "model.npz", SPEECH / "evaluation" / "trials-mic-phone.csv"
    commands: dict[str, list[str | Path]] = {
        "train": ["uws-smm", "--background", as_wav(folder, "background"), "--out", model],
        "score": [
            model,
            "--recordings",
            as_wav(folder, "evaluation"),
            "--trials",
            trials,
            "--out",
            folder / "scores.csv",
        ],
    }
    for name, arguments in commands.items():
        timing = timed(folder, "benchmarks.kernel_clock", name, *arguments)
        busy = timing.processor_seconds / timing.seconds
        outside = 100 * (1 - float(timing.output.split()[-1]) / timing.processor_seconds)
        yield Figure(f"hasr {name}, uws-smm", timing.seconds, "s")
        yield Figure("  cores busy", busy, at_least=0.8 * core_count(), beside=f"of {core_count()}")
        yield Figure("  processor time outside the kernels", outside, "%", at_most=30)
