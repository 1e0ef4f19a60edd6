"""The ROC convex hull, for one judge or for a stack of judges or resamples at once.

Scores are reduced to levels: rising ranges of score, each with its weight of same- and different-speaker
trials. Ties share a level, so no order is invented for them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import xlogy

from engine.evaluation.arrays import Codes, Flags, Floats, ranks_within, ratio


@dataclass(frozen=True)
class Roc:
    """Each measure has one value for each row, and is NaN where a row lacks a class."""

    same: Floats  # (rows, levels)
    different: Floats

    @classmethod
    def of_sorted(cls, same: Floats, different: Floats) -> "Roc":
        """One row, with a level for each run of same-speaker scores and the other scores that follow it.

        No corner of the hull lies inside such a level, so `hull` is exact, though `auc` is not.
        """
        below = np.searchsorted(different, same)
        starts = np.flatnonzero(np.diff(below, prepend=-1))
        same_counts = np.diff(starts, prepend=0, append=len(same))
        different_counts = np.diff(below[starts], prepend=0, append=len(different))
        return cls(same_counts[None].astype(float), different_counts[None].astype(float))

    @classmethod
    def of_groups(cls, scores: Floats, is_same: Flags, group: Codes, groups: int) -> "Roc":
        """A row for each group, numbered from 0, with a level for each of its distinct scores."""
        kept = ~np.isnan(scores)
        group = group[kept].astype(np.int64)
        level = ranks_within(scores[kept], group)
        counts = np.zeros((2, groups, level.max(initial=0) + 1))
        np.add.at(counts, (is_same[kept].astype(int), group, level), 1)
        return cls(counts[1], counts[0])

    @cached_property
    def shares(self) -> tuple[Floats, Floats]:
        same, different = self.same, self.different
        return ratio(same, same.sum(1, keepdims=True)), ratio(different, different.sum(1, keepdims=True))

    @cached_property
    def hull(self) -> "Roc":
        """Pool adjacent levels until the likelihood ratio rises with the score."""
        total = self.same + self.different
        rows, levels = np.nonzero(total)
        if not len(rows):
            return self
        same, different, total = self.same[rows, levels], self.different[rows, levels], total[rows, levels]
        # Lifting each row above the one before lets a single call pool them all, each by itself.
        starts = isotonic_regression(same / total + 2 * rows, weights=total).blocks[:-1]
        row = rows[starts]
        place = np.arange(len(row)) - np.searchsorted(row, row)
        pooled = np.zeros((2, len(self.same), place.max() + 1))
        pooled[:, row, place] = np.add.reduceat(same, starts), np.add.reduceat(different, starts)
        return Roc(pooled[0], pooled[1])

    @cached_property
    def error_rates(self) -> tuple[Floats, Floats]:
        """Miss and false alarm rates, (rows, levels + 1), from accepting every trial to accepting none."""
        same, different = self.shares
        zero = np.zeros((len(same), 1))
        misses = np.cumsum(np.hstack([zero, same]), axis=1)
        false_alarms = np.cumsum(np.hstack([zero, different[:, ::-1]]), axis=1)[:, ::-1]
        return misses, false_alarms

    def eer(self) -> Floats:
        misses, false_alarms = self.hull.error_rates
        gap = misses - false_alarms
        row, after = np.arange(len(gap)), np.argmax(gap >= 0, axis=1)
        step = ratio(gap[row, after], gap[row, after] - gap[row, after - 1])
        return misses[row, after] - step * (misses[row, after] - misses[row, after - 1])

    def min_cllr(self) -> Floats:
        same, different = self.hull.shares
        both = same + different
        nats = xlogy(both, both) - xlogy(same, same) - xlogy(different, different)
        return nats.sum(1) / (2 * np.log(2))

    def min_cost(self, miss_weight: float, false_alarm_weight: float) -> Floats:
        misses, false_alarms = self.hull.error_rates
        return (miss_weight * misses + false_alarm_weight * false_alarms).min(1)

    def auc(self) -> Floats:
        same, different = self.shares
        return (same * (np.cumsum(different, axis=1) - different / 2)).sum(1)
