"""95% intervals for measures of scores, by resampling speakers and listeners.

Each resample gives every speaker and listener a random weight (a Bayesian bootstrap), so that neither
class can vanish from a small set. As for rates, each bound allows for one more speaker pair of each class
than was seen: scored as badly as can be for the pessimistic bound, and as well for the optimistic one.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from engine.evaluation.arrays import (
    Codes,
    Flags,
    Floats,
    cross,
    encode,
    encode_in_order,
    representatives,
    softplus,
)
from engine.evaluation.clusters import Clusters
from engine.evaluation.intervals import Interval
from engine.evaluation.metrics import COSTS, Cost, landmark_scores, measure_scores, split_sorted
from engine.evaluation.roc import Roc
from engine.evaluation.variance import TAIL

RESAMPLES = 1000
MOST_SPEAKERS = 1024  # more than this share weights, which bounds the work and leaves the variance as it was
RANKS = 96  # long lists are cut into levels at this many ranks from each end of each class


@dataclass(frozen=True)
class ScoreIntervals:
    eer: Interval
    auc: Interval
    cllr: Interval
    min_cllr: Interval
    min_dcf: dict[str, Interval]
    act_dcf: dict[str, Interval]


@dataclass(frozen=True)
class _Resampled:
    """One class of trials under every resample."""

    levels: Floats  # (resamples, levels)
    loss: Floats  # (resamples,): the weighted sum of the trials' Cllr terms, in nats
    unseen: Floats  # (resamples,): the weight of one more speaker pair
    worst_loss: float

    def with_unseen(self, *, top: bool) -> Floats:
        ends = [np.zeros_like(self.unseen), self.unseen]
        return np.column_stack([ends[not top], self.levels, ends[top]])

    def mean_loss(self, *, worst: bool) -> Floats:
        return (self.loss + worst * self.worst_loss * self.unseen) / (self.levels.sum(1) + self.unseen)


def score_intervals(
    scores: ArrayLike,
    is_same: ArrayLike,
    clusters: Clusters | None = None,
    costs: Mapping[str, Cost] = COSTS,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> ScoreIntervals:
    """Every measure of `measure_scores` with its interval. Without `clusters`, rows count as independent."""
    scores, is_same = np.asarray(scores, float), np.asarray(is_same, bool)
    kept = ~np.isnan(scores)
    scores, is_same = scores[kept], is_same[kept]
    point = measure_scores(scores, is_same, costs)
    if math.isnan(point.eer):
        undefined = dict.fromkeys(costs, Interval())
        return ScoreIntervals(Interval(), Interval(), Interval(), Interval(), undefined, undefined)

    landmarks = landmark_scores(*split_sorted(scores, is_same), RANKS)
    edges = np.union1d(landmarks, [cost.threshold for cost in costs.values()])
    random = np.random.default_rng(seed)
    clusters = Clusters.independent(len(scores)) if clusters is None else clusters[kept]
    same, different = _resample(scores, is_same, edges, clusters, resamples, random)
    best = Roc(same.with_unseen(top=True), different.with_unseen(top=False))
    worst = Roc(same.with_unseen(top=False), different.with_unseen(top=True))

    def cllr(*, worst: bool) -> Floats:
        return (same.mean_loss(worst=worst) + different.mean_loss(worst=worst)) / (2 * math.log(2))

    def act_dcf(roc: Roc, cost: Cost) -> Floats:
        rejected_levels = np.searchsorted(edges, cost.threshold) + 2
        return np.dot(cost.weights, [rates[:, rejected_levels] for rates in roc.error_rates])

    return ScoreIntervals(
        eer=_between(point.eer, best.eer(), worst.eer()),
        auc=_between(point.auc, worst.auc(), best.auc()),
        cllr=_between(point.cllr, cllr(worst=False), cllr(worst=True)),
        min_cllr=_between(point.min_cllr, best.min_cllr(), worst.min_cllr()),
        min_dcf={
            name: _between(point.min_dcf[name], best.min_cost(*cost.weights), worst.min_cost(*cost.weights))
            for name, cost in costs.items()
        },
        act_dcf={
            name: _between(point.act_dcf[name], act_dcf(best, cost), act_dcf(worst, cost))
            for name, cost in costs.items()
        },
    )


def _between(value: float, lows: Floats, highs: Floats) -> Interval:
    rank = int(TAIL * len(lows))
    low, high = np.sort(lows)[rank], np.sort(highs)[-1 - rank]
    return Interval(value, float(min(value, low)), float(max(value, high)))


def _resample(
    scores: Floats,
    is_same: Flags,
    edges: Floats,
    clusters: Clusters,
    resamples: int,
    random: np.random.Generator,
) -> list[_Resampled]:
    level = np.searchsorted(edges, scores, "right")
    loss = softplus(np.where(is_same, -scores, scores))
    pair = clusters.pair
    first, second = _repeating_speakers(clusters, pair)
    speakers = random.standard_exponential((max(first.max(), second.max()) + 1, resamples), np.float32)
    speakers[0] = 1
    listener = encode_in_order(clusters.listener)
    listeners = random.standard_exponential((listener.max() + 1, resamples), np.float32)
    listeners /= listeners.mean(axis=0)

    classes = []
    for rows in np.flatnonzero(is_same), np.flatnonzero(~is_same):
        cell = cross(cross(first[rows], second[rows]), listener[rows])
        member = rows[representatives(cell)]
        by_level = csr_array(
            (np.ones(len(rows), np.float32), (cell, level[rows])), (len(member), len(edges) + 1)
        )
        cell_loss = np.bincount(cell, loss[rows])
        levels, total_loss = np.zeros((len(edges) + 1, resamples)), np.zeros(resamples)
        for start in range(0, len(member), 512):
            block = slice(start, start + 512)
            weights = speakers[first[member[block]]] * speakers[second[member[block]]]
            if len(listeners) > 1:
                weights *= listeners[listener[member[block]]]
            levels += by_level[block].T @ weights
            total_loss += cell_loss[block] @ weights
        unit = encode(pair[rows])
        sizes = np.bincount(unit)
        units = len(rows) ** 2 / (sizes @ sizes)
        # A calibrated judge is this wrong about once in as many pairs as were seen.
        worst_loss = max((np.bincount(unit, loss[rows]) / sizes).max(), math.log1p(units))
        unseen = random.standard_exponential(resamples) * len(rows) / units
        classes.append(_Resampled(levels.T, total_loss, unseen, worst_loss))
    return classes


def _repeating_speakers(clusters: Clusters, pair: Codes) -> tuple[Codes, Codes]:
    """Whose weights multiply for each row, from 1, with 0 for nobody's.

    A speaker met in only one pair adds no dependence, and a second weight would count its noise twice.
    """
    first, second = clusters.speakers
    member = representatives(pair)
    two = first != second
    pairs = np.bincount(np.concatenate([first[member], second[member][two[member]]]))
    first, second = np.minimum(first, second), np.maximum(first, second)
    use_second = two & (pairs[second] > 1)
    use_first = ~use_second | (pairs[first] > 1)
    return use_first * (first % MOST_SPEAKERS + 1), use_second * (second % MOST_SPEAKERS + 1)
