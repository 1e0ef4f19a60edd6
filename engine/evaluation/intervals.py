"""95% intervals for rates. They are Clopper and Pearson's when nothing repeats, and widen when it does."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from engine.evaluation.arrays import Codes, Floats, ratio, totals
from engine.evaluation.clusters import Clusters
from engine.evaluation.variance import TAIL, Spread, clustered_spread


@dataclass(frozen=True)
class Interval:
    """NaN when undefined. A bound may be infinite."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @property
    def defined(self) -> bool:
        return not math.isnan(self.value)


@dataclass(frozen=True)
class Intervals:
    value: Floats  # (groups,)
    low: Floats
    high: Floats

    def __getitem__(self, group: int) -> Interval:
        return Interval(float(self.value[group]), float(self.low[group]), float(self.high[group]))

    def __len__(self) -> int:
        return len(self.value)


def exact_intervals(events: ArrayLike, trials: ArrayLike) -> Intervals:
    """Clopper-Pearson intervals for counts of independent trials."""
    hits, counts = np.atleast_1d(np.asarray(events, float), np.asarray(trials, float))
    rate = ratio(hits, counts)
    return mean_intervals(rate, Spread(ratio(rate * (1 - rate), counts), counts))


def exact_interval(events: int, trials: int) -> Interval:
    return exact_intervals(events, trials)[0]


def rate_interval(events: ArrayLike, clusters: Clusters | None = None) -> Interval:
    """The mean of `events` (flags, or shares from 0 to 1; NaN is left out), allowing for what repeats."""
    return rate_intervals(events, np.zeros(np.size(events), np.int64), 1, clusters)[0]


def rate_intervals(
    events: ArrayLike, group: Codes, groups: int, clusters: Clusters | None = None
) -> Intervals:
    """`rate_interval` for each group of rows (judges, trials, conditions), numbered from 0, in one pass."""
    values = np.asarray(events, float)
    kept = ~np.isnan(values)
    values, group = values[kept], np.asarray(group, np.int64)[kept]
    counts = np.bincount(group, minlength=groups)
    rate = ratio(totals(group, values, groups), counts)
    share = 1 / counts[group]
    residual = (values - rate[group]) * share
    if clusters is None:
        return mean_intervals(rate, Spread(totals(group, residual**2, groups), counts.astype(float)))
    return mean_intervals(rate, clustered_spread(residual, share, clusters[kept], group, groups))


def row_intervals(events: Floats, clusters: Clusters | None = None) -> Intervals:
    """`rate_interval` for each row of a matrix whose columns are the entries of `clusters`."""
    row, column = np.indices(events.shape).reshape(2, -1)
    return rate_intervals(events.ravel(), row, len(events), None if clusters is None else clusters[column])


def mean_intervals(mean: Floats, spread: Spread) -> Intervals:
    """For means of values from 0 to 1."""
    low = np.where(mean <= 0, 0, betaincinv(*cautious_beta(mean, spread, 0), TAIL))
    high = np.where(mean >= 1, 1, betaincinv(*cautious_beta(mean, spread, 1), 1 - TAIL))
    return Intervals(mean, np.minimum(low, mean), np.maximum(high, mean))


def cautious_beta(mean: Floats, spread: Spread, unseen: int) -> tuple[Floats, Floats]:
    """The beta distribution of the resampled mean, had one more unit been seen with the value `unseen`.

    The extra unit is what keeps a bound honest with few trials or no errors. For k events in n independent
    trials this gives Beta(k + unseen, n - k + 1 - unseen), whose quantiles are the exact bounds.
    """
    units = spread.units
    with np.errstate(divide="ignore", invalid="ignore"):
        centre = (units * mean + unseen) / (units + 1)
        among_units = (units**2 * spread.variance + units * (unseen - mean) ** 2 / (units + 1)) / (units + 1)
        size = np.maximum(centre * (1 - centre) * (units + 2) / among_units - 1, 1)
        return centre * size, (1 - centre) * size


def weighted_sum(
    first: Intervals, second: Intervals, weights: tuple[float, float], *, linked: bool
) -> Intervals:
    """Combine two figures' margins: in quadrature, or in full if their errors may be `linked`."""
    terms = [np.multiply(w, [x.value, x.low, x.high]) for w, x in zip(weights, (first, second), strict=True)]
    combine = np.add if linked else np.hypot
    value = terms[0][0] + terms[1][0]
    down = combine(*(term[0] - term.min(axis=0) for term in terms))
    up = combine(*(term.max(axis=0) - term[0] for term in terms))
    return Intervals(value, value - down, value + up)
