"""The variance of a mean whose rows share speakers and listeners, for many groups of rows at once.

This is the closed form of leaving out each speaker, and each listener, in turn. Rows of one speaker pair
form a unit. To the variance among units is added whatever more is found among speakers and among listeners.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from engine.evaluation.arrays import Codes, Floats, cross, ratio, representatives, totals
from engine.evaluation.clusters import Clusters

TAIL = 0.025  # every interval is a 95% interval


@dataclass(frozen=True)
class Spread:
    variance: Floats  # (groups,)
    units: Floats  # the effective number of speaker pairs


@dataclass(frozen=True)
class _Rows:
    residual: Floats  # each row's part in the error of its group's mean
    share: Floats  # each row's weight; a group's add up to 1
    group: Codes
    groups: int

    def merged(self, cluster: Codes) -> tuple["_Rows", Codes]:
        """One row for each cluster in each group, and an original row that stands for it."""
        cell = cross(self.group, cluster)
        rows = representatives(cell)
        residual, share = totals(cell, self.residual), totals(cell, self.share)
        return _Rows(residual, share, self.group[rows], self.groups), rows

    def __getitem__(self, rows: Codes) -> "_Rows":
        return _Rows(self.residual[rows], self.share[rows], self.group[rows], self.groups)

    def total(self, values: Floats) -> Floats:
        return totals(self.group, values, self.groups)

    def cautious_variance(self) -> tuple[Floats, Floats]:
        """The sum of squares, and the factor by which few or uneven clusters leave it in doubt."""
        plain = self.total(self.residual**2)
        # A cluster pulls the mean towards itself, which hides part of its residual.
        unpulled = self.total(self.residual**2 / np.maximum(1 - self.share, 0.05))
        count = ratio(self.total(self.share), self.total(self.share**2))
        student = (stdtrit(np.maximum(count - 1, 1), TAIL) / ndtri(TAIL)) ** 2
        return plain, unpulled * student


def clustered_spread(
    residual: Floats, share: Floats, clusters: Clusters, group: Codes, groups: int
) -> Spread:
    rows, pair = _Rows(residual, share, group, groups), clusters.pair
    units, unit_rows = rows.merged(pair)
    variance = units.total(units.residual**2)

    first, second = clusters.first[unit_rows], clusters.second[unit_rows]
    two_speakers = np.flatnonzero(first != second)
    sides = units[np.concatenate([np.arange(len(first)), two_speakers])]
    variance = variance + _excess(sides, np.concatenate([first, second[two_speakers]]))

    if len(residual) and np.ptp(clusters.listener):
        variance = variance + _listener_excess(rows, pair, clusters.listener)
    return Spread(variance, ratio(1, units.total(units.share**2)))


def trial_spread(values: Floats, share: Floats, clusters: Clusters) -> Spread:
    """For one weighted mean over trials."""
    return clustered_spread(
        (values - share @ values) * share, share, clusters, np.zeros(len(share), np.int64), 1
    )


def listener_variance(deviations: Floats, share: Floats, clusters: Clusters) -> Floats:
    """What the choice of listeners adds to `trial_spread`, when each trial's value is a mean over listeners.

    `deviations` from the overall mean are (listeners, trials), with NaN where there is no answer.
    """
    listener, trial = np.nonzero(~np.isnan(deviations))
    if not np.ptp(listener):
        return np.zeros(1)
    weight = share[trial] / np.bincount(trial)[trial]
    rows = _Rows(deviations[listener, trial] * weight, weight, np.zeros_like(trial), 1)
    return _listener_excess(rows, clusters.pair[trial], listener)


def _listener_excess(rows: _Rows, pair: Codes, listener: Codes) -> Floats:
    cells, cell_rows = rows.merged(cross(pair, listener))
    return _excess(cells, listener[cell_rows])


def _excess(parts: _Rows, cluster: Codes) -> Floats:
    """How much more the parts vary when added up by cluster than apart. Zero when no cluster repeats."""
    apart, apart_cautious = parts.cautious_variance()
    together_cautious = parts.merged(cluster)[0].cautious_variance()[1]
    return np.fmax(together_cautious * ratio(apart, apart_cautious) - apart, 0)
