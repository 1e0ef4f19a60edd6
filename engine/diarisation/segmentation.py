"""Cutting speech where the speaker may change. Positions count frames of speech, without the pauses."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from engine.features.frames import Floats

Indices = NDArray[np.intp]
Segmenter = Callable[[Floats], Indices]  # from each frame's UBM score to each segment's first frame

STEP = 10  # frames: 0.1 s
WINDOW = 200
REACH = 3  # steps


def score_differences(log_likelihoods: Floats) -> NDArray[np.float64]:
    """LLRS: at each step, how far apart the mean UBM scores of the windows before and after it are.

    Near the ends the windows are shorter.
    """
    sums = np.append(0, np.cumsum(log_likelihoods, dtype=np.float64))
    middle = np.arange(STEP, len(log_likelihoods), STEP)
    first, last = np.maximum(middle - WINDOW, 0), np.minimum(middle + WINDOW, len(log_likelihoods))
    before, after = (
        (sums[middle] - sums[first]) / (middle - first),
        (sums[last] - sums[middle]) / (last - middle),
    )
    return np.abs(before - after)


def llrs_starts(log_likelihoods: Floats) -> Indices:
    """Each segment's first frame. A boundary is a difference that is the highest within `REACH`.

    There is no threshold: clustering can join what was cut needlessly, but cannot cut.
    """
    differences = score_differences(log_likelihoods)
    if not len(differences):
        return np.zeros(1, np.intp)
    around = sliding_window_view(np.pad(differences, REACH), 2 * REACH + 1)
    return np.append(0, STEP * (1 + np.flatnonzero(around.argmax(axis=1) == REACH)))
