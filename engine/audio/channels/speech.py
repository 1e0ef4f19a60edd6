"""Where the speech is, by the rule that gives a recording's net speech."""

import numpy as np
from numpy.typing import NDArray

from engine.audio.decoding import Sound
from engine.audio.quality import _DIGITAL_SILENCE, _LEAST_CONTRAST_DB, _SPEECH_RANGE_DB

FRAME_SECONDS = 0.032


def find_speech(sound: Sound) -> tuple[NDArray[np.float32], NDArray[np.float64], NDArray[np.bool_]]:
    """The sound as whole frames, each frame's power, and whether it stands out from the noise."""
    length = round(FRAME_SECONDS * sound.rate)
    frames = sound.samples[: len(sound.samples) // length * length].reshape(-1, length)
    power = frames.var(axis=1).astype(np.float64)
    audible = power > _DIGITAL_SILENCE
    if not audible.any():
        return frames, power, audible
    noise, loud = np.percentile(power[audible], [5, 95])
    least = max(noise * 10 ** (_LEAST_CONTRAST_DB / 10), loud / 10 ** (_SPEECH_RANGE_DB / 10))
    return frames, power, power > least
