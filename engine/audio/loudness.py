"""Bringing sounds to one loudness, so that level is no clue and no listener gets a shock."""

import io
import wave

import numpy as np
import pyloudnorm
from numpy.typing import NDArray
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from engine.audio.decoding import Sound

LOUDNESS_LUFS = -26.0  # of one channel; speech peaks about 20 dB higher, so the limiter seldom acts
CEILING = 0.89  # -1 dB, which leaves room for the browser's resampling
_LIMITER_SECONDS = 0.005
_SHORTEST_SECONDS = 0.5  # the meter needs one whole block of 0.4 s


def match_loudness(sound: Sound) -> Sound:
    """The sound at the playback loudness (ITU-R BS.1770), with no sample above the ceiling."""
    samples = sound.samples - np.float32(sound.samples.mean(dtype=np.float64))
    peak = np.abs(samples).max()
    if not peak:
        return Sound(samples, sound.rate)
    samples /= peak  # or the meter's absolute gate would take a very quiet recording for silence
    shortest = round(_SHORTEST_SECONDS * sound.rate)
    measured = samples if len(samples) >= shortest else np.resize(samples, shortest)
    loudness = pyloudnorm.Meter(sound.rate).integrated_loudness(measured)
    samples *= 10 ** ((LOUDNESS_LUFS - loudness) / 20) if np.isfinite(loudness) else CEILING
    return Sound(_limit(samples, sound.rate), sound.rate)


def _limit(samples: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
    """Turn down only around each peak: one click must not make a whole recording quiet."""
    if np.abs(samples).max() <= CEILING:
        return samples
    width = 2 * round(_LIMITER_SECONDS * rate) + 1
    allowed = CEILING / np.maximum(np.abs(samples), CEILING)
    # Every minimum in the mean has this sample in its window, so the mean is at most what it allows.
    return samples * uniform_filter1d(minimum_filter1d(allowed, width), width)


def as_wav(samples: NDArray[np.floating], rate: int) -> bytes:
    """16-bit PCM behind a bare 44-byte header. Samples are frames, or frames by channels."""
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((samples[0].size, 2, rate, len(samples), "NONE", ""))
        writer.writeframes(np.rint(samples * 32767).astype(np.int16).tobytes())
    return file.getvalue()
