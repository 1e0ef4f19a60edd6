"""The part of the space of traits in which some recordings lie, and how far others lie from it."""

from dataclasses import dataclass

import numpy as np

from engine.systems.recipe import Doubles

SHRINKAGE = 0.1


@dataclass(frozen=True, eq=False)
class Region:
    """An ellipsoid, whose centre moves with the length of the speech as the traits do."""

    seconds_range: Doubles
    trend: Doubles  # (3, traits): the centre is quadratic in the log of the seconds
    whitening: Doubles  # (traits, traits), scaled so that the edge lies at 1

    @classmethod
    def fit(cls, traits: Doubles, seconds: Doubles, share: float) -> "Region":
        """The region that holds this `share` of the sides, whose traits are (..., traits)."""
        traits, seconds = traits.reshape(-1, traits.shape[-1]), seconds.ravel()
        limits = np.array([seconds.min(), seconds.max()])
        trend = np.linalg.lstsq(duration_powers(seconds, limits), traits)[0].astype(np.float64)
        departures = traits - duration_powers(seconds, limits) @ trend
        covariance = departures.T @ departures / len(departures)
        covariance = (1 - SHRINKAGE) * covariance + np.diag(SHRINKAGE * covariance.diagonal() + 1e-12)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
        edge = np.quantile(np.linalg.norm(departures @ whitening, axis=1), share)
        return cls(limits, trend, whitening / max(edge, 1e-6))

    def departures(self, traits: Doubles, seconds: Doubles) -> Doubles:
        """The traits less what is usual here for speech of that length."""
        return traits - duration_powers(seconds, self.seconds_range) @ self.trend

    def distances(self, traits: Doubles, seconds: Doubles) -> Doubles:
        """For each side, 0 at the centre and 1 at the edge."""
        return np.linalg.norm(self.departures(traits, seconds) @ self.whitening, axis=-1)

    def nearness(self, traits: Doubles, seconds: Doubles) -> Doubles:
        """For each trial, 1 while both sides lie inside, and falling towards 0 as either leaves."""
        return np.maximum(self.distances(traits, seconds).max(axis=1), 1) ** -4


def duration_powers(seconds: Doubles, limits: Doubles) -> Doubles:
    return np.log(np.clip(seconds, *limits))[..., None] ** np.arange(3)
