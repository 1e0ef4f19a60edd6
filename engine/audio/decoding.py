"""From a recording's description to its samples."""

from dataclasses import dataclass

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from engine.recording import Recording


@dataclass(frozen=True)
class Sound:
    samples: NDArray[np.float32]  # one channel, full scale at 1
    rate: int


def read_sound(recording: Recording, rate: int | None = None) -> Sound:
    """Decode the recording's channel and span, at `rate` or else at the file's own."""
    with soundfile.SoundFile(recording.path) as file:
        first = round((recording.start or 0) * file.samplerate)
        count = -1 if recording.end is None else round(recording.end * file.samplerate) - first
        if first:
            file.seek(first)
        samples = file.read(count if count >= 0 else file.frames - first, "float32", always_2d=True)
        sound = Sound(np.ascontiguousarray(samples[:, recording.channel or 0]), file.samplerate)
    if rate in (None, sound.rate):
        return sound
    return Sound(soxr.resample(sound.samples, sound.rate, rate), rate)
