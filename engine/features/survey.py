"""A coarse look at a recording, the same for every system: is anyone speaking, and in what voice?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.features.cepstra import FILTERS, log_energy, triangular_filters
from engine.features.detection import ABOVE_NOISE, level_above_noise, pitch, pitch_frames, power_spectra
from engine.features.frames import FFT_SIZE, HOP, RATE, WINDOW, Features, Floats

STRIDE = 6  # cepstral frames between looks
LEVEL, STRENGTH, LOG_PITCH, PURITY = range(4)  # the columns; log mel band powers follow
BANDS = slice(4, None)

VOICED = 0.55  # pitch strength
LEAST_HELD_SHARE = 0.03  # of looks whose pitch lasts until the next; noise has one only by chance
MOST_STEADY_SHARE = 0.85  # of those, with the very same pitch; in speech it is about 0.15


@dataclass(frozen=True)
class Survey:
    """A front end of a few measures every 60 ms."""

    loud_only: bool = True  # keep only what stands out from the recording's own noise

    rate = RATE

    def extract(self, samples: Floats) -> Features:
        level = level_above_noise(log_energy(samples))
        looks = STRIDE * np.flatnonzero(level[::STRIDE] > (ABOVE_NOISE if self.loud_only else -np.inf))
        bands = triangular_filters("mel", 0, RATE / 2)
        values = np.empty((len(looks), BANDS.start + bands.shape[1]), np.float32)
        values[:, LEVEL] = level[looks]
        frames = pitch_frames(samples)
        for first in range(0, len(looks), 256):
            rows = values[first : first + 256]
            spectra = power_spectra(frames[looks[first : first + 256]])
            rows[:, STRENGTH], hertz = pitch(spectra)
            rows[:, LOG_PITCH] = np.log(hertz)
            rows[:, BANDS] = np.log(spectra @ bands + 1e-14)
            rows[:, PURITY] = purity(spectra)
        return Features(values, (looks * HOP + WINDOW / 2) / RATE, STRIDE * HOP / RATE)

    def normalise(self, values: Floats) -> Floats:
        return values


def purity(spectra: Floats) -> Floats:
    """The share of pre-emphasised power that two sine waves could explain."""
    tilted = spectra * np.sin(np.arange(spectra.shape[1], dtype=np.float32) * (np.pi / FFT_SIZE)) ** 2
    return np.sort(tilted, axis=1)[:, -10:].sum(axis=1) / (tilted.sum(axis=1) + 1e-20)


def why_too_little(survey: Floats, least_seconds: float) -> str:
    """The reason that this surveyed speech cannot be judged, or nothing if it can."""
    seconds = len(survey) * STRIDE * HOP / RATE
    if not seconds:
        return "no speech, only silence, noise or music"
    if seconds < least_seconds:
        return f"too little speech: {seconds:.2f} s, and {least_seconds:g} s are needed"
    return ""


def why_not_speech(survey: Floats, least_seconds: float) -> str:
    """The same for loud stretches that the trained detector has not sifted, judged by their pitch."""
    is_voiced = survey[:, STRENGTH] > VOICED
    if not is_voiced.any():
        return "no speech, only silence or noise"
    if cause := why_too_little(survey, least_seconds):
        return cause
    glides = np.abs(np.diff(survey[:, LOG_PITCH]))
    held = is_voiced[1:] & is_voiced[:-1] & (glides < 0.12)
    if held.sum() < max(LEAST_HELD_SHARE * len(survey), 2):
        return "no speech, only noise"
    pure = np.median(survey[is_voiced, PURITY])
    monotonous = np.ptp(np.quantile(survey[is_voiced, LOG_PITCH], [0.25, 0.75])) < 0.01
    if pure > (0.7 if monotonous else 0.95):
        return "no speech, only tones"
    if held.sum() >= 12 and np.mean(glides[held] == 0) > MOST_STEADY_SHARE:
        return "no speech, only hum or steady notes"
    return ""


def profile(survey: Floats) -> NDArray[np.float64]:
    """What tells sexes and sources apart: pitch quartiles, then the long-term spectrum and its spread."""
    voiced = survey[survey[:, STRENGTH] >= min(VOICED, survey[:, STRENGTH].max())]
    shapes = voiced[:, BANDS] - voiced[:, BANDS].mean(axis=1, keepdims=True)
    quartiles = np.quantile(voiced[:, LOG_PITCH], [0.25, 0.5, 0.75])
    return np.concatenate([quartiles, shapes.mean(axis=0), shapes.std(axis=0)], dtype=np.float64)


def coarse_spectrum(profile: NDArray[np.float64] | None) -> NDArray[np.float64]:
    """From a `profile`: how far each of the upper quarters of the spectrum lies above the one below it."""
    assert profile is not None
    return np.diff(profile[3 : 3 + FILTERS].reshape(4, -1).mean(axis=1))
