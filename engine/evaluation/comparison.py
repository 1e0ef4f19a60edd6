"""Paired comparisons of two judges, or two groups of listeners, on the trials that both answered."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, betainc

from engine.evaluation.arrays import Flags, Floats, encode, mean_over_judges, softplus
from engine.evaluation.clusters import Clusters
from engine.evaluation.decisions import decide, errors_of
from engine.evaluation.intervals import Interval, cautious_beta, mean_intervals
from engine.evaluation.metrics import error_counts
from engine.evaluation.roc import Roc
from engine.evaluation.variance import TAIL, Spread, listener_variance, trial_spread


@dataclass(frozen=True)
class Comparison:
    trials: int = 0
    first: float = math.nan  # each side's mean error on those trials
    second: float = math.nan
    difference: Interval = field(default_factory=Interval)
    p_value: float = math.nan  # two-sided, before any correction for other comparisons
    only_first_wrong: int = 0  # for groups: trials on which the first erred more than the second
    only_second_wrong: int = 0
    exact: bool = False  # nothing repeats, so the test is McNemar's exact one


def compare(
    first: ArrayLike,
    second: ArrayLike,
    clusters: Clusters | None = None,
    *,
    balance: ArrayLike | None = None,
    same_listeners: bool = False,
) -> Comparison:
    """The first side's error minus the second's. Each is (trials,), or (listeners, trials) for a group.

    NaN marks an unanswered trial, and `clusters` has one entry for each trial. Pass the key as `balance`
    to weigh the two classes alike. With `same_listeners`, row i of both sides is one person.
    """
    a, b = np.atleast_2d(np.asarray(first, float), np.asarray(second, float))
    if same_listeners:
        a, b = np.where(np.isnan(b), np.nan, a), np.where(np.isnan(a), np.nan, b)
    mean_a, mean_b = mean_over_judges(a), mean_over_judges(b)
    shared = ~np.isnan(mean_a - mean_b)
    a, b, mean_a, mean_b = a[:, shared], b[:, shared], mean_a[shared], mean_b[shared]
    trials = len(mean_a)
    clusters = Clusters.independent(trials) if clusters is None else clusters[shared]
    kind = np.zeros(trials, np.int64) if balance is None else encode(np.asarray(balance, bool)[shared])
    counts = np.bincount(kind)
    if len(counts) < (1 if balance is None else 2):
        return Comparison(trials)
    share = 1 / (len(counts) * counts[kind])

    gaps = mean_a - mean_b
    gap = float(share @ gaps)
    spread = trial_spread(gaps, share, clusters)
    per_listener = [a - b - gap] if same_listeners else [a - mean_b - gap, mean_a - b - gap]
    variance = spread.variance + sum(listener_variance(part, share, clusters) for part in per_listener)
    difference, p_value = _test_gap(gap, Spread(variance, spread.units), max(1, np.abs(gaps).max()))

    worse, better = int(np.sum(gaps > 0)), int(np.sum(gaps < 0))
    exact = (
        len(a) == len(b) == 1
        and not np.ptp(share)
        and np.isin(gaps, [-1, 0, 1]).all()
        and not clusters.repeat
    )
    if exact:
        p_value = mcnemar(worse, better)
        difference = _agreeing(difference, p_value)
    return Comparison(
        trials, float(share @ mean_a), float(share @ mean_b), difference, p_value, worse, better, bool(exact)
    )


def compare_eer(
    first: Floats, second: Floats, is_same: Flags, clusters: Clusters | None = None
) -> Comparison:
    """Compare two judges' errors, each at its own equal-error point on the trials that both scored."""
    unshared = np.isnan(first) | np.isnan(second)
    a, b = (_errors_at_eer(np.where(unshared, np.nan, scores), is_same) for scores in (first, second))
    return compare(a, b, clusters, balance=is_same)


def compare_cllr(
    first: Floats, second: Floats, is_same: Flags, clusters: Clusters | None = None
) -> Comparison:
    a, b = (softplus(np.where(is_same, -llrs, llrs)) / math.log(2) for llrs in (first, second))
    return compare(a, b, clusters, balance=is_same)


def mcnemar(only_first_wrong: int, only_second_wrong: int) -> float:
    """The exact two-sided p-value."""
    fewer, total = min(only_first_wrong, only_second_wrong), only_first_wrong + only_second_wrong
    return min(1.0, 2 * float(bdtr(fewer, total, 0.5)))


def holm(p_values: ArrayLike) -> Floats:
    """Adjust p-values for being one of several. Undefined ones stay so, and do not count."""
    values = np.asarray(p_values, float)
    order = np.argsort(values)[: np.sum(~np.isnan(values))]
    adjusted = np.full(len(values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def _test_gap(gap: float, spread: Spread, limit: float) -> tuple[Interval, float]:
    """Move gaps from -limit..limit to 0..1, where they are a rate and no difference is a half."""
    mean = np.array([(gap / limit + 1) / 2])
    spread = Spread(spread.variance / (2 * limit) ** 2, spread.units)
    bounds = mean_intervals(mean, spread)[0]
    not_above = betainc(*cautious_beta(mean, spread, 0), 0.5)
    not_below = 1 - betainc(*cautious_beta(mean, spread, 1), 0.5)
    interval = Interval(gap, float((2 * bounds.low - 1) * limit), float((2 * bounds.high - 1) * limit))
    return interval, min(1.0, 2 * np.fmin(not_above, not_below).item())


def _agreeing(difference: Interval, p_value: float) -> Interval:
    """Where the approximate interval and the exact test disagree about zero, the test is right."""
    nearest = max if p_value < 2 * TAIL else min
    if difference.value > 0:
        return replace(difference, low=nearest(difference.low, 0.0))
    return replace(difference, high=0.0 - nearest(-difference.high, 0.0))


def _errors_at_eer(scores: Floats, is_same: Flags) -> Floats:
    """Each trial's chance of error when choosing at random between the hull's corners around the EER."""
    thresholds, misses, false_alarms = error_counts(scores, is_same)
    if not (misses[-1] and false_alarms[0]):
        return np.where(np.isnan(scores), np.nan, 0)
    hull = Roc(np.diff(misses)[None], -np.diff(false_alarms)[None]).hull
    gap = np.subtract(*hull.error_rates)[0]
    after = int(np.argmax(gap >= 0))
    rejected = np.append(0, np.cumsum(hull.same + hull.different))[[after - 1, after]]
    lower, upper = thresholds[np.searchsorted(misses + false_alarms[0] - false_alarms, rejected)]
    lean = gap[after] / (gap[after] - gap[after - 1])
    return errors_of(lean * decide(scores, lower) + (1 - lean) * decide(scores, upper), is_same)
