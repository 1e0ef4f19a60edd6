"""Eigenchannels: the few directions in which one speaker's means move from recording to recording.

A recording shifts the UBM's means by s + Uᵀx, where s is the speaker's part and x, a standard normal
vector, is the channel's. Shifts are in the UBM's deviations throughout, as in `adaptation`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import Floats
from engine.gmm.mixture import Mixture
from engine.gmm.statistics import Statistics

SPARE_DIRECTIONS = 20
POWER_ITERATIONS = 2


@dataclass(frozen=True, eq=False)
class Eigenchannels:
    """Kept as bytes: the rounding is far below the error of estimating them."""

    levels: NDArray[np.int8]  # (rank, components, dimensions)
    steps: Floats  # (rank,)

    @cached_property
    def directions(self) -> Floats:
        return self.levels * self.steps[:, None, None]

    @cached_property
    def products(self) -> Floats:
        """(components, rank * rank): each component's U Uᵀ."""
        by_component = np.ascontiguousarray(self.directions.transpose(1, 0, 2))
        return (by_component @ by_component.transpose(0, 2, 1)).reshape(
            len(by_component), len(self.steps) ** 2
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"levels": self.levels, "steps": self.steps}

    def channel(self, ubm: Mixture, statistics: Statistics) -> Floats:
        """(rank,) the likeliest channel: x = (I + Σ n U Uᵀ)⁻¹ U f."""
        rank, counts = len(self.steps), statistics.counts
        flat = self.directions.reshape(rank, ubm.means.size)
        centred = (statistics.sums - counts[:, None] * ubm.means) / ubm.deviations
        precision = np.eye(rank) + (counts.astype(np.float32) @ self.products).reshape(rank, rank)
        return np.linalg.solve(precision, flat @ centred.ravel().astype(np.float32)).astype(np.float32)

    def compensated(self, ubm: Mixture, statistics: Statistics, channel: Floats) -> Statistics:
        """The statistics with that channel taken out."""
        shifts = (channel @ self.directions.reshape(len(channel), ubm.means.size)).reshape(ubm.means.shape)
        return replace(
            statistics, sums=statistics.sums - statistics.counts[:, None] * ubm.deviations * shifts
        )


def within_speaker(vectors: Floats, weights: Floats) -> Floats:
    """One speaker's (recordings, ...) about their weighted mean, each scaled by its weight."""
    centred = vectors - np.average(vectors, axis=0, weights=weights)
    return np.einsum("r,r...->r...", weights, centred)


def fit_eigenchannels(
    ubm: Mixture, differences: Sequence[NDArray[np.floating]], total_weight: float, rank: int, seed: int
) -> Eigenchannels:
    """The principal components of each speaker's `within_speaker` shifts.

    `total_weight` is the sum of the squared weights. Components count by their weight in the UBM,
    since that is how much of the speech each one moves.
    """
    importance = np.sqrt(ubm.weights, dtype=np.float32)[:, None]
    rows = np.concatenate(differences, dtype=np.float32)
    rows *= importance
    principal = principal_rows(rows.reshape(len(rows), -1), rank, seed) / np.sqrt(total_weight)
    directions = principal.reshape(len(principal), *ubm.means.shape) / importance
    steps = np.abs(directions).max(axis=(1, 2)) / 127 + 1e-20
    return Eigenchannels(np.rint(directions / steps[:, None, None]).astype(np.int8), steps.astype(np.float32))


def principal_rows(rows: Floats, rank: int, seed: int) -> Floats:
    """The leading right singular vectors times their singular values, by randomised power iteration."""
    basis = np.random.default_rng(seed).standard_normal((len(rows), rank + SPARE_DIRECTIONS), np.float32)
    for _ in range(POWER_ITERATIONS):
        basis = np.linalg.qr(rows @ (rows.T @ basis))[0]
    reduced = basis.T @ rows
    return np.linalg.eigh(reduced @ reduced.T)[1][:, ::-1][:, :rank].T @ reduced
