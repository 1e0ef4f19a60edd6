"""The points of DET, Tippett and distribution plots, thinned to what a figure can show."""

import numpy as np
from numpy.typing import ArrayLike

from engine.evaluation.arrays import Codes, Floats, ratio
from engine.evaluation.clusters import Clusters
from engine.evaluation.intervals import Intervals, rate_intervals
from engine.evaluation.metrics import landmark_scores, split_sorted
from engine.evaluation.roc import Roc

MOST_LEVELS = 20  # of a rating scale
POINTS = 150  # for each end of each class


def det_curve(scores: ArrayLike, is_same: ArrayLike, *, hull: bool = False) -> tuple[Floats, Floats]:
    """False alarm and miss rates, from accepting every trial to accepting none. Empty without both classes.

    The `hull` is given at many points, since its straight edges bend on probit axes.
    """
    same, different = split_sorted(scores, is_same)
    if not (len(same) and len(different)):
        return np.zeros(0), np.zeros(0)
    if hull:
        misses, false_alarms = (rates[0] for rates in Roc.of_sorted(same, different).hull.error_rates)
        corners = np.arange(len(misses))
        between = max(1, 4 * POINTS // len(corners))
        along = np.linspace(0, corners[-1], corners[-1] * between + 1)
        return np.interp(along, corners, false_alarms), np.interp(along, corners, misses)
    thresholds = landmark_scores(same, different, POINTS)
    return np.append(_at_least(different, thresholds), 0), np.append(1 - _at_least(same, thresholds), 1)


def tippett_curve(llrs: ArrayLike, is_same: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Rising LLRs, and the shares of same- and of different-speaker trials that score at least each."""
    same, different = split_sorted(llrs, is_same)
    points = landmark_scores(same, different, POINTS)
    return points, _at_least(same, points), _at_least(different, points)


def score_distribution(
    scores: ArrayLike, is_same: ArrayLike, bins: int = 30
) -> tuple[Floats, Floats, Floats]:
    """Bin edges, and each class's share in each bin. A rating scale gets a bin for each of its levels."""
    same, different = (side[np.isfinite(side)] for side in split_sorted(scores, is_same))
    levels = landmark_scores(same, different, POINTS)
    step = np.diff(levels).min(initial=np.inf)
    if len(levels) > 1 and np.ptp(levels) < MOST_LEVELS * step:
        edges = levels[0] + step * (np.arange(round(np.ptp(levels) / step) + 2) - 0.5)
    else:
        edges = np.histogram_bin_edges(levels, bins)
    same_share, different_share = (
        ratio(np.histogram(side, edges)[0], len(side)) for side in (same, different)
    )
    return edges, same_share, different_share


def rate_by_range(
    events: ArrayLike, values: ArrayLike, clusters: Clusters | None = None, ranges: int = 5
) -> tuple[Floats, Codes, Intervals]:
    """The rate of `events` in about equally full ranges of `values`: edges, counts and rates."""
    events, values = np.asarray(events, float), np.asarray(values, float)
    kept = ~np.isnan(events + values)
    events, values = events[kept], values[kept]
    edges = np.zeros(0)
    if len(values):
        starts = np.quantile(values, np.arange(ranges) / ranges, method="higher")
        edges = np.append(np.unique(starts), values.max())
    group, groups = np.searchsorted(edges[1:-1], values, "right"), len(edges[1:])
    rates = rate_intervals(events, group, groups, None if clusters is None else clusters[kept])
    return edges, np.bincount(group, minlength=groups), rates


def _at_least(ordered: Floats, thresholds: Floats) -> Floats:
    return ratio(len(ordered) - np.searchsorted(ordered, thresholds), len(ordered))
