"""A Gaussian mixture with diagonal covariances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import Floats

LOG_FLOOR = -60.0  # exp() below this adds nothing to a float32 sum, and underflow is many times slower


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: NDArray[np.float64]  # (components,)
    means: NDArray[np.float64]  # (components, dimensions)
    variances: NDArray[np.float64]  # (components, dimensions)

    @property
    def components(self) -> int:
        return len(self.weights)

    @property
    def dimensions(self) -> int:
        return self.means.shape[1]

    @cached_property
    def deviations(self) -> NDArray[np.float64]:
        return np.sqrt(self.variances)

    @cached_property
    def projection(self) -> Floats:
        """(2 dimensions + 1, components): `expanded(x) @ projection` is log(weight * density).

        That is because -(x - m)² / 2v = x m/v - x²/2v - m²/2v.
        """
        per_dimension = np.log(2 * np.pi * self.variances) + self.means**2 / self.variances
        constant = np.log(self.weights) - 0.5 * per_dimension.sum(axis=1)
        rows = [constant, (self.means / self.variances).T, -0.5 / self.variances.T]
        return np.ascontiguousarray(np.vstack(rows), np.float32)

    @property
    def block(self) -> int:
        """How many frames to take at a time, so that their densities stay in the processor's cache."""
        return max(256, min(2048, 2**17 // self.components))

    def arrays(self) -> dict[str, NDArray[np.float64]]:
        """`Mixture(**arrays)` brings it back."""
        return {"weights": self.weights, "means": self.means, "variances": self.variances}


def expanded(frames: Floats) -> Floats:
    """(frames, 2 dimensions + 1) rows of [1, x, x²]."""
    return np.concatenate([np.ones((len(frames), 1), np.float32), frames, frames * frames], axis=1)


def exponentiate(log_densities: Floats) -> tuple[Floats, Floats]:
    """Turn rows of log densities, in place, into densities relative to the row's largest.

    Returns each row's sum, and its log likelihood.
    """
    peaks = log_densities[np.arange(len(log_densities)), log_densities.argmax(axis=1)]  # faster than max
    log_densities -= peaks[:, None]
    np.clip(log_densities, np.float32(LOG_FLOOR), np.float32(0), out=log_densities)
    np.exp(log_densities, out=log_densities)
    sums = log_densities @ np.ones(log_densities.shape[1], np.float32)
    return sums, peaks + np.log(sums)


def log_likelihoods(mixture: Mixture, frames: Floats) -> Floats:
    """(frames,) over all components."""
    result = np.empty(len(frames), np.float32)
    for first in range(0, len(frames), mixture.block):
        rows = slice(first, first + mixture.block)
        _, result[rows] = exponentiate(expanded(frames[rows]) @ mixture.projection)
    return result
