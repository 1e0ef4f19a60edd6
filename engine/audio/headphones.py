"""Sounds for checking a listener's equipment.

The headphone check is that of Milne et al. (2021). Inverting a narrow band of a noise in one ear makes a
faint tone (Huggins pitch) that exists only between the ears, so loudspeakers do not carry it.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from engine.audio.decoding import Sound
from engine.audio.loudness import as_wav, match_loudness

ROUNDS = 6
NOISES = 3
RATE = 44_100
BAND_HZ = (564, 636)
GAP_SECONDS = 0.5
_NOISE_RMS = 0.0353  # white noise of this size is at the playback loudness
_FADE_SECONDS = 0.02
_VOLUME_RATE = 16_000
_VOLUME_SECONDS = 6


def targets(seed: int) -> list[int]:
    """For each round, which noise hides the tone, counted from 1."""
    return np.random.default_rng(seed).integers(1, NOISES + 1, ROUNDS).tolist()


def round_wav(seed: int, index: int) -> bytes:
    """Three noises of 1 s. In each ear alone they have the same spectrum and level."""
    random = np.random.default_rng([seed, index + 1])
    gap = np.zeros((round(GAP_SECONDS * RATE), 2))
    parts = []
    for number in range(1, NOISES + 1):
        parts += [gap, _noise(random, hides_tone=number == targets(seed)[index])]
    return as_wav(np.concatenate(parts[1:]), RATE)


def _noise(random: np.random.Generator, hides_tone: bool) -> NDArray[np.float64]:
    left = np.exp(2j * np.pi * random.random(RATE // 2 + 1))  # one bin for each hertz
    left[[0, -1]] = 0
    right = left.copy()
    if hides_tone:
        right[BAND_HZ[0] : BAND_HZ[1] + 1] *= -1
    ears = np.fft.irfft([left, right]) * _NOISE_RMS * np.sqrt(RATE)
    time = np.arange(RATE) / RATE
    fade = np.sin(np.pi / 2 * np.minimum(np.minimum(time, 1 - time) / _FADE_SECONDS, 1)) ** 2
    return (ears * fade).T


@cache
def volume_wav() -> bytes:
    """A murmur with the spectrum and pace of speech, as loud as every recording will be."""
    length = _VOLUME_SECONDS * _VOLUME_RATE
    hertz = np.fft.rfftfreq(length, 1 / _VOLUME_RATE)
    shape = hertz**2 / (hertz**2 + 120**2) / (1 + (hertz / 600) ** 2) ** 0.75
    noise = np.fft.irfft(shape * np.fft.rfft(np.random.default_rng(0).normal(size=length)))
    time = np.arange(length) / _VOLUME_RATE
    syllables = 1 - 0.4 * np.cos(2 * np.pi * 3 * time)
    fade = np.minimum(np.minimum(time, _VOLUME_SECONDS - time) / 0.3, 1)
    murmur = Sound((noise * syllables * fade).astype(np.float32), _VOLUME_RATE)
    return as_wav(match_loudness(murmur).samples, _VOLUME_RATE)
