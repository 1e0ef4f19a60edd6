"""Features of some stretches of a recording only: its speech, or one speaker's turns of a call."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.features.frames import Features, Floats, FrontEnd

Spans = NDArray[np.float64]  # (stretches, 2) of start and end in seconds, in order and not overlapping

EVERYTHING = np.array([[0, np.inf]])


def widened(spans: Spans, seconds: float) -> Spans:
    """Each stretch with a margin on both sides. Those that then meet become one."""
    starts, ends = np.maximum(spans[:, 0] - seconds, 0), spans[:, 1] + seconds
    apart = starts[1:] > ends[:-1]
    return np.column_stack([np.append(starts[:1], starts[1:][apart]), np.append(ends[:-1][apart], ends[-1:])])


def overlap(first: ArrayLike, second: ArrayLike) -> Spans:
    """The time that lies in both lists of stretches."""
    edges = np.unique(np.append(first, second))
    inside = [np.searchsorted(np.ravel(spans), edges[:-1], "right") % 2 == 1 for spans in (first, second)]
    return np.column_stack([edges[:-1], edges[1:]])[inside[0] & inside[1]]


def features_of_stretches(front_end: FrontEnd, samples: Floats, spans: Spans) -> Features:
    """The stretches are joined first, so that what lies between them cannot move a detector's threshold.

    Times are still those of the whole recording.
    """
    starts, ends = np.minimum(spans * front_end.rate, len(samples)).astype(np.intp).T
    pieces = [samples[start:end] for start, end in zip(starts, ends, strict=True)]
    features = front_end.extract(pieces[0] if len(pieces) == 1 else np.concatenate([samples[:0], *pieces]))
    joins = np.append(0, np.cumsum(ends - starts))[:-1]
    stretch = np.searchsorted(joins, features.times * front_end.rate, "right") - 1
    return replace(features, times=features.times + (starts - joins)[stretch] / front_end.rate)
