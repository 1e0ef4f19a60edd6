"""A pitch track, by the autocorrelation method of Boersma (1993).

Each frame offers a few candidate periods and "unvoiced". The track is the path through them that is
strongest once jumps and changes of voicing are paid for, which is what removes octave errors.
"""

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from engine.audio.decoding import Sound

STEP_SECONDS = 0.01
LOWEST_HZ, HIGHEST_HZ = 60, 500
_RATE = 8000
_WINDOW = 3 * _RATE // LOWEST_HZ
_POINTS = 640  # the window and the longest lag, so that the correlation does not wrap round
_CANDIDATES = 6
_FRAMES_AT_ONCE = 2000
# Boersma's weights.
_VOICING, _SILENCE, _OCTAVE_COST, _JUMP_COST, _SWITCH_COST = 0.45, 0.03, 0.01, 0.35, 0.14

Floats = NDArray[np.floating]


def pitch_track(sound: Sound) -> NDArray[np.float32]:
    """Hertz at 0, 0.01, 0.02… seconds, and 0 where there is no voice."""
    samples = np.pad(soxr.resample(sound.samples, sound.rate, _RATE), _WINDOW // 2)
    frames = sliding_window_view(samples, _WINDOW)[:: round(STEP_SECONDS * _RATE)]
    batches = [_candidates(batch) for batch in np.array_split(frames, 1 + len(frames) // _FRAMES_AT_ONCE)]
    hertz, strengths, peaks = (np.concatenate(parts) for parts in zip(*batches, strict=True))
    # A percentile and not the maximum, or one click would make the speech count as silence.
    loudness = peaks / max(np.percentile(peaks, 99.5), 1e-6)
    unvoiced = _VOICING + np.maximum(0, 2 - loudness * (1 + _VOICING) / _SILENCE)
    path = _best_path(np.log2(hertz), np.column_stack([strengths, unvoiced]))
    return np.pad(hertz, [(0, 0), (0, 1)])[np.arange(len(path)), path].astype(np.float32)


def _candidates(frames: Floats) -> tuple[Floats, Floats, Floats]:
    """Frequencies and strengths, frames by candidates, and each frame's peak."""
    window = np.hanning(_WINDOW).astype(np.float32)
    windowed = (frames - frames.mean(axis=1, keepdims=True)) * window
    correlation = _autocorrelation(windowed) / _autocorrelation(window[None])
    lags = np.arange(_RATE // HIGHEST_HZ, _RATE // LOWEST_HZ + 1)
    before, at, after = (correlation[:, lags + shift] for shift in (-1, 0, 1))
    is_peak = (at > before) & (at >= after)
    # The top of the parabola through each peak and its neighbours.
    offset = np.divide(after - before, 2 * ((at - before) + (at - after)), np.zeros_like(at), where=is_peak)
    hertz = _RATE / (lags + offset)
    height = np.minimum(at + offset * (after - before) / 4, 1)
    strength = np.where(is_peak, height - _OCTAVE_COST * np.log2(HIGHEST_HZ / hertz), -np.inf)
    best = np.argpartition(-strength, _CANDIDATES, axis=1)[:, :_CANDIDATES]
    middle = windowed[:, _WINDOW // 3 : -_WINDOW // 3]
    return (
        np.take_along_axis(hertz, best, 1),
        np.take_along_axis(strength, best, 1),
        np.abs(middle).max(axis=1),
    )


def _autocorrelation(frames: Floats) -> Floats:
    lagged = fft.irfft(np.square(np.abs(fft.rfft(frames, _POINTS))))[:, : _RATE // LOWEST_HZ + 2]
    return lagged / np.maximum(lagged[:, :1], 1e-20)


def _best_path(octaves: Floats, strengths: Floats) -> NDArray[np.intp]:
    """Viterbi's algorithm. The last column of `strengths` is the unvoiced state."""
    costs = np.full((_CANDIDATES + 1, _CANDIDATES + 1), _SWITCH_COST)  # to, from
    costs[-1, -1] = 0
    came_from = np.zeros(strengths.shape, np.intp)
    totals = strengths[0]
    for frame in range(1, len(strengths)):
        costs[:-1, :-1] = _JUMP_COST * np.abs(octaves[frame, :, None] - octaves[frame - 1])
        arriving = totals - costs
        came_from[frame] = arriving.argmax(axis=1)
        totals = arriving.max(axis=1) + strengths[frame]
    path = np.full(len(strengths), totals.argmax())
    for frame in range(len(path) - 1, 0, -1):
        path[frame - 1] = came_from[frame, path[frame]]
    return path
