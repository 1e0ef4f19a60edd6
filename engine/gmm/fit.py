"""How well a mixture knows a recording, whoever is speaking in it."""

import numpy as np

from engine.features.frames import Floats
from engine.gmm.adaptation import adapt
from engine.gmm.mixture import Mixture
from engine.gmm.statistics import Statistics

MEASURES = 3


def measure_fit(ubm: Mixture, statistics: Statistics) -> Floats:
    """Return `MEASURES` values, then for each component how much more it is used than its weight says.

    The measures are the log likelihood of a frame, the log divergence of the components' use from their
    weights, and the log mean square of the means' shifts.
    """
    frames = statistics.counts.sum()
    shares = statistics.counts / frames + 1e-9
    divergence = shares @ np.log(shares / ubm.weights)
    shift = shares @ np.square(adapt(ubm, statistics)).mean(axis=1)
    measures = [statistics.log_likelihood / frames, np.log(divergence + 1e-3), np.log(shift + 1e-6)]
    return np.concatenate([measures, np.sqrt(shares) - np.sqrt(ubm.weights)], dtype=np.float32)
