"""Mean-only MAP adaptation. A speaker model is the shift of each mean, in the UBM's deviations."""

import numpy as np

from engine.features.frames import Floats
from engine.gmm.mixture import Mixture
from engine.gmm.statistics import Statistics

RELEVANCE = 14.0


def adapt(ubm: Mixture, statistics: Statistics, relevance: float = RELEVANCE) -> Floats:
    """(components, dimensions) shifts. Each mean moves n / (n + relevance) of the way to its data's mean."""
    counts = statistics.counts[:, None]
    shifts = (statistics.sums - counts * ubm.means) / ((counts + relevance) * ubm.deviations)
    return np.ascontiguousarray(shifts, np.float32)
