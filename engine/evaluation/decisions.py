"""Misses, false alarms and signal-detection measures, for any number of judges in one pass.

A decision is 1 for same, 0 for different and NaN for none.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from engine.evaluation.arrays import Codes, Floats, ratio
from engine.evaluation.clusters import Clusters
from engine.evaluation.intervals import Intervals, rate_intervals, weighted_sum


@dataclass(frozen=True)
class DecisionMeasures:
    """One entry for each group. `same` and `different` count the trials that got a decision."""

    same: Codes
    different: Codes
    misses: Codes
    false_alarms: Codes
    undecided: Codes
    miss_rate: Intervals
    false_alarm_rate: Intervals
    error_rate: Intervals
    balanced_error: Intervals  # the mean of the two rates
    d_prime: Intervals
    criterion: Intervals  # positive leans to "different"


def decide(scores: ArrayLike, threshold: float = 0) -> Floats:
    return np.heaviside(np.asarray(scores, float) - threshold, 1)


def errors_of(decisions: ArrayLike, is_same: ArrayLike) -> Floats:
    """1 for a wrong decision, 0 for a right one and NaN for none."""
    return np.abs(np.asarray(decisions, float) - np.asarray(is_same, bool))


def measure_decisions(
    decisions: ArrayLike,
    is_same: ArrayLike,
    clusters: Clusters | None = None,
    group: Codes | None = None,
    groups: int = 1,
) -> DecisionMeasures:
    """`group` numbers each row's judge or condition from 0. Without it, all rows are measured together."""
    errors, is_same = errors_of(decisions, is_same), np.asarray(is_same, bool)
    group = np.zeros(len(errors), np.int64) if group is None else np.asarray(group, np.int64)
    decided = ~np.isnan(errors)
    same, different, misses, false_alarms, undecided = (
        np.bincount(group[rows], minlength=groups)
        for rows in (
            decided & is_same,
            decided & ~is_same,
            (errors == 1) & is_same,
            (errors == 1) & ~is_same,
            ~decided,
        )
    )
    miss_rate = rate_intervals(np.where(is_same, errors, np.nan), group, groups, clusters)
    false_alarm_rate = rate_intervals(np.where(is_same, np.nan, errors), group, groups, clusters)
    z_miss, z_false_alarm = _probit(miss_rate, same), _probit(false_alarm_rate, different)
    # A pooled listener's skill and leaning move both rates at once.
    linked = clusters is not None and len(clusters) > 0 and bool(np.ptp(clusters.listener))
    return DecisionMeasures(
        same=same,
        different=different,
        misses=misses,
        false_alarms=false_alarms,
        undecided=undecided,
        miss_rate=miss_rate,
        false_alarm_rate=false_alarm_rate,
        error_rate=rate_intervals(errors, group, groups, clusters),
        balanced_error=weighted_sum(miss_rate, false_alarm_rate, (0.5, 0.5), linked=linked),
        d_prime=weighted_sum(z_miss, z_false_alarm, (-1, -1), linked=linked),
        criterion=weighted_sum(z_miss, z_false_alarm, (0.5, -0.5), linked=linked),
    )


def _probit(rate: Intervals, trials: Codes) -> Intervals:
    """A rate of 0 or 1 is moved in by half a trial, to keep the value finite. Its bound stays infinite."""
    half = ratio(0.5, trials)
    return Intervals(ndtri(np.clip(rate.value, half, 1 - half)), ndtri(rate.low), ndtri(rate.high))
