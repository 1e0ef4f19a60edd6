"""Sufficient statistics of frames under a mixture. They add up, so work streams and splits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import Floats
from engine.gmm.mixture import Mixture, expanded, exponentiate

FLOAT32_RUN = 4096  # frames summed in float32 before the sum moves to float64


@dataclass(frozen=True, eq=False)
class Statistics:
    counts: NDArray[np.float64]  # (components,) posteriors, summed over frames
    sums: NDArray[np.float64]  # (components, dimensions) of posterior * x
    squares: NDArray[np.float64]  # (components, dimensions) of posterior * x², or no columns if not asked for
    log_likelihood: float

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.counts + other.counts,
            self.sums + other.sums,
            self.squares + other.squares,
            self.log_likelihood + other.log_likelihood,
        )


def accumulate(mixture: Mixture, frames: Floats, *, squares: bool = False) -> Statistics:
    """The statistics of (frames, dimensions), on one thread."""
    dimensions = mixture.dimensions
    columns = 1 + dimensions * (2 if squares else 1)
    total = np.zeros((columns, mixture.components))
    log_likelihood = 0.0
    buffer = np.empty((mixture.block, mixture.components), np.float32)
    for start in range(0, len(frames), FLOAT32_RUN):
        run = expanded(frames[start : start + FLOAT32_RUN])
        subtotal = np.zeros(total.shape, np.float32)
        for first in range(0, len(run), mixture.block):
            block = run[first : first + mixture.block]
            densities = np.matmul(block, mixture.projection, out=buffer[: len(block)])
            sums, likelihoods = exponentiate(densities)
            # Dividing the few columns of x is cheaper than dividing the many densities.
            subtotal += (block[:, :columns] / sums[:, None]).T @ densities
            log_likelihood += float(likelihoods.sum(dtype=np.float64))
        total += subtotal
    return Statistics(total[0], total[1 : 1 + dimensions].T, total[1 + dimensions :].T, log_likelihood)
