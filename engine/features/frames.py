"""Frames of sound, and feature vectors that remember when they were spoken."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Span = tuple[float, float]  # seconds from the start of the recording

RATE = 8000  # the 2006 systems hear everything as a telephone network would carry it
WINDOW = 160  # 20 ms
HOP = 80  # 10 ms
FFT_SIZE = 512


@dataclass(frozen=True)
class Features:
    values: Floats  # (vectors, dimensions)
    times: NDArray[np.float64]  # (vectors,), the middle of each, in seconds
    step: float = HOP / RATE  # the seconds of speech that one vector stands for

    def __len__(self) -> int:
        return len(self.values)

    @property
    def seconds(self) -> float:
        return len(self) * self.step

    def within(self, spans: ArrayLike) -> "Features":
        """The vectors inside any of the spans, which are in order and do not overlap."""
        inside = np.searchsorted(np.ravel(spans), self.times, side="right") % 2 == 1
        return Features(self.values[inside], self.times[inside], self.step)


class FrontEnd(Protocol):
    """A frozen dataclass that turns sound into features. Its `repr` keys the feature cache."""

    @property
    def rate(self) -> int: ...

    def extract(self, samples: Floats) -> Features:
        """The features of the speech in `samples`, not yet normalised. There may be none."""

    def normalise(self, values: Floats) -> Floats:
        """Applied once one speaker's vectors in one recording have been picked out."""


def framed(samples: Floats, window: int = WINDOW, hop: int = HOP) -> Floats:
    """A view (frames, window) of every whole frame."""
    if len(samples) < window:
        return np.empty((0, window), samples.dtype)
    return sliding_window_view(samples, window)[::hop]


def standardised(values: Floats) -> Floats:
    """Zero mean and unit variance in each column."""
    if not len(values):
        return values
    centred = values - np.full(len(values), 1 / len(values), values.dtype) @ values
    centred /= np.sqrt(np.einsum("td,td->d", centred, centred) / len(values) + 1e-10)
    return centred
