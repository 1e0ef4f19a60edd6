"""Measures of one judge. Each takes `scores` (higher means same; NaN is left out) and `is_same`, the key.

A measure that needs both kinds of trial is NaN when one is absent.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.evaluation.arrays import Floats, ratio, softplus
from engine.evaluation.roc import Roc


@dataclass(frozen=True)
class Cost:
    miss: float
    false_alarm: float
    prior: float  # of a same-speaker trial

    def __post_init__(self) -> None:
        if not (1e-9 <= self.miss <= 1e9 and 1e-9 <= self.false_alarm <= 1e9 and 1e-9 <= self.prior < 1):
            raise InputError("costs must lie between 1e-9 and 1e9, and the prior between 0 and 1")

    @property
    def weights(self) -> tuple[float, float]:
        """Of the miss and false alarm rates, scaled so that the better constant answer costs 1."""
        miss, false_alarm = self.miss * self.prior, self.false_alarm * (1 - self.prior)
        return miss / min(miss, false_alarm), false_alarm / min(miss, false_alarm)

    @property
    def threshold(self) -> float:
        """The Bayes threshold on log likelihood ratios."""
        return math.log(self.weights[1] / self.weights[0])


COSTS = {"sre08": Cost(10, 1, 0.01), "sre10": Cost(1, 1, 0.001)}


@dataclass(frozen=True)
class ScoreMeasures:
    eer: float
    auc: float
    cllr: float
    min_cllr: float
    min_dcf: dict[str, float]
    act_dcf: dict[str, float]


def measure_scores(scores: ArrayLike, is_same: ArrayLike, costs: Mapping[str, Cost] = COSTS) -> ScoreMeasures:
    """Every measure from one sort. `cllr` and `act_dcf` mean something only for log likelihood ratios."""
    same, different = split_sorted(scores, is_same)
    roc = Roc.of_sorted(same, different)
    return ScoreMeasures(
        eer=roc.eer().item(),
        auc=_auc(same, different),
        cllr=_cllr(same, different),
        min_cllr=roc.min_cllr().item(),
        min_dcf={name: roc.min_cost(*cost.weights).item() for name, cost in costs.items()},
        act_dcf={name: _act_dcf(same, different, cost) for name, cost in costs.items()},
    )


def eer(scores: ArrayLike, is_same: ArrayLike) -> float:
    """The equal error rate on the ROC convex hull. It never passes 0.5: `auc` shows reversed scores."""
    return Roc.of_sorted(*split_sorted(scores, is_same)).eer().item()


def auc(scores: ArrayLike, is_same: ArrayLike) -> float:
    """How often a same-speaker trial outscores a different-speaker one, counting ties as half."""
    return _auc(*split_sorted(scores, is_same))


def cllr(llrs: ArrayLike, is_same: ArrayLike) -> float:
    """The cost of natural-log likelihood ratios, in bits."""
    return _cllr(*split_sorted(llrs, is_same))


def min_cllr(scores: ArrayLike, is_same: ArrayLike) -> float:
    return Roc.of_sorted(*split_sorted(scores, is_same)).min_cllr().item()


def min_dcf(scores: ArrayLike, is_same: ArrayLike, cost: Cost = COSTS["sre08"]) -> float:
    return Roc.of_sorted(*split_sorted(scores, is_same)).min_cost(*cost.weights).item()


def act_dcf(llrs: ArrayLike, is_same: ArrayLike, cost: Cost = COSTS["sre08"]) -> float:
    return _act_dcf(*split_sorted(llrs, is_same), cost)


def min_dcf_threshold(scores: ArrayLike, is_same: ArrayLike, cost: Cost = COSTS["sre08"]) -> float:
    """The threshold at which `score >= threshold` costs least on these trials."""
    thresholds, misses, false_alarms = error_counts(scores, is_same)
    costs = cost.weights[0] * ratio(misses, misses[-1]) + cost.weights[1] * ratio(
        false_alarms, false_alarms[0]
    )
    return math.nan if np.isnan(costs[0]) else float(thresholds[costs.argmin()])


def equal_counts_threshold(scores: ArrayLike, is_same: ArrayLike) -> float:
    """The threshold with the most nearly equal *counts* of misses and false alarms. It uses the key."""
    thresholds, misses, false_alarms = error_counts(scores, is_same)
    if not (misses[-1] and false_alarms[0]):
        return math.nan
    return float(thresholds[np.lexsort((misses + false_alarms, np.abs(misses - false_alarms)))[0]])


def error_counts(scores: ArrayLike, is_same: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Rising thresholds, one in each gap between scores and beyond each end, and the errors at each."""
    same, different = split_sorted(scores, is_same)
    values = np.union1d(same, different)
    if not len(values):
        return np.zeros(1), np.zeros(1), np.zeros(1)
    finite = np.nan_to_num(values)
    middles = np.maximum(finite[:-1] / 2 + finite[1:] / 2, np.nextafter(values[:-1], np.inf))
    thresholds = np.concatenate([values[:1], middles, np.nextafter(values[-1:], np.inf)])
    misses = np.append(np.searchsorted(same, values), len(same))
    false_alarms = np.append(len(different) - np.searchsorted(different, values), 0)
    return thresholds, misses.astype(float), false_alarms.astype(float)


def split_sorted(scores: ArrayLike, is_same: ArrayLike) -> tuple[Floats, Floats]:
    """The same-speaker scores and the different-speaker scores, each in rising order."""
    scores, is_same = np.asarray(scores, float), np.asarray(is_same, bool)
    same, different = np.compress(is_same, scores), np.compress(~is_same, scores)
    same.sort()
    different.sort()
    return same[: np.searchsorted(same, np.nan)], different[: np.searchsorted(different, np.nan)]


def landmark_scores(same: Floats, different: Floats, count: int) -> Floats:
    """Distinct scores that outline two sorted lists, closest in the tails: all, up to `count` of each."""
    chosen = [np.zeros(0)]
    for ordered in filter(len, (same, different)):
        ranks = np.append(np.geomspace(1, len(ordered), count), np.linspace(1, len(ordered), count))
        places = ranks.round().astype(int)
        chosen += [ordered[places - 1], ordered[-places]]
    return np.unique(np.concatenate(chosen))


def _auc(same: Floats, different: Floats) -> float:
    if len(same) > len(different):  # searching for the fewer is quicker
        return 1 - _auc(different, same)
    if not len(same):
        return math.nan
    below = np.searchsorted(different, same)
    tied = different.take(below, mode="clip") == same
    ties = np.searchsorted(different, same[tied], "right") - below[tied]
    return float((below.sum() + ties.sum() / 2) / (len(same) * len(different)))


def _cllr(same: Floats, different: Floats) -> float:
    return (_mean_softplus(same, -1) + _mean_softplus(different, 1)) / (2 * math.log(2))


def _mean_softplus(values: Floats, sign: int) -> float:
    block = 1 << 15  # stays in the processor's cache
    total = sum(
        softplus(sign * values[start : start + block]).sum() for start in range(0, len(values), block)
    )
    return float(ratio(total, len(values)))


def _act_dcf(same: Floats, different: Floats, cost: Cost) -> float:
    miss = ratio(np.searchsorted(same, cost.threshold), len(same))
    false_alarm = ratio(len(different) - np.searchsorted(different, cost.threshold), len(different))
    return float(cost.weights[0] * miss + cost.weights[1] * false_alarm)
