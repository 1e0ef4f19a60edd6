"""Which frames hold speech: ALIZE's energy detectors, and pitch strength."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import FFT_SIZE, HOP, RATE, WINDOW, Floats, framed

Mask = NDArray[np.bool_]

DECIBEL = np.log(10) / 10  # in units of log energy
SILENCE = -90 * DECIBEL  # one step of 16-bit audio
ABOVE_NOISE = 4  # dB
PITCH_WINDOW = 320  # 40 ms holds two periods of the lowest pitch
PITCH_LAGS = slice(RATE // 400, RATE // 60 + 1)


def audible(energy: Floats) -> Mask:
    """Leaves out digital silence, which would otherwise claim one of the Gaussians for itself."""
    return energy > max(SILENCE, energy.max(initial=SILENCE) - 75 * DECIBEL)


def level_above_noise(energy: Floats) -> NDArray[np.float64]:
    """Each frame's decibels over the recording's quietest stretches."""
    heard, level = audible(energy), np.zeros(len(energy))
    if heard.sum() >= 7:
        # Over 80 ms noise evens out, and syllables do not.
        smooth = np.convolve(np.pad(energy[heard], 3, "reflect"), np.full(7, 1 / 7), "valid")
        level[heard] = np.minimum(smooth, energy[heard] + 10 * DECIBEL) - np.quantile(smooth, 0.05)
    return level / DECIBEL


def near_activity(energy: Floats) -> Mask:
    """Frames within a second of something that stands out, which leaves out long stretches of hum or hiss."""
    active = np.flatnonzero(level_above_noise(energy) > ABOVE_NOISE)
    frames = np.arange(len(energy))
    return np.searchsorted(active, frames - RATE // HOP) < np.searchsorted(active, frames + RATE // HOP)


def loudest_gaussian(energy: Floats, count: int) -> tuple[float, float, float]:
    """The weight, mean and deviation of the loudest of `count` Gaussians fitted to log energies by EM."""
    centre, spread = float(energy.mean()), max(float(energy.std()), 1e-6)
    standard = (energy - centre) / spread
    powers = np.stack([np.ones_like(standard), standard, standard * standard])
    weights, means, variances = np.full(count, 1 / count), np.linspace(-2, 2, count), np.ones(count)
    for _ in range(10):
        constant = np.log(weights / np.sqrt(variances)) - means**2 / (2 * variances)
        shares = np.stack([constant, means / variances, -0.5 / variances], axis=1, dtype=np.float32) @ powers
        np.exp(np.maximum(shares, -60, out=shares), out=shares)
        shares /= shares.sum(axis=0)
        counts, sums, squares = (powers @ shares.T).astype(np.float64)
        weights, means = counts / len(energy), sums / counts
        variances = np.clip(squares / counts - means**2, 0.5, 10)
    top = means.argmax()
    return weights[top], centre + spread * means[top], spread * np.sqrt(variances[top])


def by_mean_and_deviation(energy: Floats, gaussians: int = 2, alpha: float = 0.25) -> Mask:
    """Frames above the loudest Gaussian's mean less `alpha` of its deviations."""
    heard = audible(energy)
    if not heard.any():
        return heard
    _, mean, deviation = loudest_gaussian(energy[heard], gaussians)
    return heard & (energy > mean - alpha * deviation)


def by_weight(energy: Floats, gaussians: int = 3) -> Mask:
    """The loudest frames, in the share that the loudest Gaussian takes."""
    heard = audible(energy)
    return by_share(energy, loudest_gaussian(energy[heard], gaussians)[0]) if heard.any() else heard


def by_share(energy: Floats, share: float) -> Mask:
    """The loudest `share` of the audible frames."""
    heard = audible(energy)
    if not heard.any():
        return heard
    levels = energy[heard]
    dropped = min(round((1 - share) * len(levels)), len(levels) - 1)
    return energy >= np.partition(levels, dropped)[dropped]


def pitch_frames(samples: Floats) -> Floats:
    """A view of 40 ms frames with the same centres as the cepstra's 20 ms frames."""
    return framed(np.pad(samples, (PITCH_WINDOW - WINDOW) // 2), PITCH_WINDOW, HOP)


def power_spectra(frames: Floats) -> Floats:
    """(frames, FFT bins) for pitch frames, padded enough that autocorrelation does not wrap round."""
    padded = np.zeros((len(frames), FFT_SIZE), np.float32)
    windowed = padded[:, :PITCH_WINDOW]
    np.subtract(frames, frames.mean(axis=1, keepdims=True), out=windowed)
    windowed *= np.hanning(PITCH_WINDOW).astype(np.float32)
    spectra = np.fft.rfft(padded, norm="ortho")  # with a scale factor numpy stays in float32
    return np.add(spectra.real**2, spectra.imag**2, dtype=np.float32)


@cache
def autocorrelator() -> Floats:
    """(FFT bins, lags): autocorrelation at lag 0, then at the pitch lags and one to each side."""
    lags = np.r_[0, PITCH_LAGS.start - 1 : PITCH_LAGS.stop + 1]
    cosines = np.fft.irfft(np.eye(FFT_SIZE // 2 + 1))[:, lags]
    # The window tapers the autocorrelation by its own; dividing by that restores it (Boersma, 1993).
    taper = np.correlate(np.hanning(PITCH_WINDOW), np.hanning(PITCH_WINDOW), "full")[PITCH_WINDOW - 1 + lags]
    return np.ascontiguousarray(cosines / taper, np.float32)


def pitch(spectra: Floats) -> tuple[Floats, Floats]:
    """The height (about 0 to 1) and frequency of each frame's autocorrelation peak within 60-400 Hz."""
    correlation = spectra @ autocorrelator()
    curve = correlation[:, 1:] / (correlation[:, :1] + 1e-24)
    # Only a true peak counts: rumble is high at short lags without having one.
    heights = curve[:, 1:-1] * ((curve[:, 1:-1] > curve[:, :-2]) & (curve[:, 1:-1] >= curve[:, 2:]))
    lags = np.arange(PITCH_LAGS.start, PITCH_LAGS.stop, dtype=np.float32)
    # Every multiple of the period peaks as high, so longer lags pay a little.
    best = (heights - 0.05 * np.log2(lags)).argmax(axis=1)
    return heights[np.arange(len(best)), best], RATE / lags[best]


def by_pitch_strength(samples: Floats, energy: Floats, threshold: float = 0.5) -> Mask:
    """Frames with a strong pitch, within 35 dB of the loud ones: hum in the pauses has a pitch too."""
    keep = audible(energy)
    if keep.any():
        keep &= energy > np.quantile(energy[keep], 0.95) - 35 * DECIBEL
    frames, candidates = pitch_frames(samples), np.flatnonzero(keep)
    for first in range(0, len(candidates), 256):
        rows = candidates[first : first + 256]
        keep[rows] = pitch(power_spectra(frames[rows]))[0] > threshold
    return keep
