"""One speaker's features, from their own turns of a call."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.features.frames import Features, Floats, FrontEnd, Span


def features_of_turns(front_end: FrontEnd, samples: Floats, turns: Sequence[Span]) -> Features:
    """The turns are joined first: a detector that heard the whole call would keep only its louder speaker.

    Times are still those of the call.
    """
    starts, ends = np.minimum(np.array(turns) * front_end.rate, len(samples)).astype(np.intp).T
    features = front_end.extract(np.concatenate([samples[a:b] for a, b in zip(starts, ends, strict=True)]))
    joins = np.append(0, np.cumsum(ends - starts)[:-1])
    turn = np.searchsorted(joins, features.times * front_end.rate, "right") - 1
    return replace(features, times=features.times + (starts - joins)[turn] / front_end.rate)
