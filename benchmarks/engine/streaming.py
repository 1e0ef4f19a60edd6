"""Peak memory while training on 100 hours."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace

import soundfile

from benchmarks.engine.material import SPEECH, Material
from benchmarks.figures import Figure
from engine.audio.decoding import read_sound
from engine.features.frames import RATE
from engine.formats.recordings import read_recordings, write_recordings
from engine.parallel import in_threads
from engine.recording import Recording

HOURS = 100
SHIFT = 0.013  # seconds between copies, so that no two share frames or a place in the cache


def streaming_figures(material: Material) -> Iterator[Figure]:
    """The background's telephone speech is listed again and again under new speaker names."""
    folder = material.folder

    def convert(recording: Recording) -> tuple[Recording, float]:
        samples, copy = read_sound(recording, RATE).samples, folder / f"{recording.name}.wav"
        soundfile.write(copy, samples, RATE, "PCM_16")
        return replace(recording, path=copy), len(samples) / RATE

    background = read_recordings(SPEECH / "background" / "recordings.csv")
    originals, lengths = zip(
        *in_threads(convert, [r for r in background if r.source == "phone"]), strict=True
    )
    copies = int(HOURS * 3600 / sum(lengths)) + 1
    recordings = [
        replace(r, name=f"{r.name}-{copy}", speaker=f"{r.speaker}-{copy}", start=SHIFT * copy)
        for copy in range(copies)
        for r in originals
    ]
    write_recordings(folder / "long.csv", recordings)

    # Every round of EM takes the same memory, so one stands for all.
    arguments = ["train", "uws-smm", "--set", "speaker_seconds=0", "--set", "iterations=1"]
    arguments += ["--background", str(folder / "long.csv"), "--out", str(folder / "long.npz")]
    started = time.perf_counter()
    environment = os.environ | {"HASR_DATA": str(folder / "data")}
    process = subprocess.Popen(
        [sys.executable, "-m", "hasr", *arguments], env=environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError("training failed")
    beside = f"{len(recordings):,} recordings, every frame used, {time.perf_counter() - started:.0f} s"
    name = f"Peak memory, training uws-smm on {copies * sum(lengths) / 3600:.0f} h"
    yield Figure(name, usage.ru_maxrss / 2**20, "GB", at_most=2, beside=beside)
