"""Regularised, class-balanced logistic regression: from any scores to natural-log likelihood ratios."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.evaluation.arrays import Floats, softplus


@dataclass(frozen=True)
class Logistic:
    weights: Floats  # (features,)
    offset: float

    def __call__(self, features: ArrayLike) -> Floats:
        """LLRs for `features`, which are (trials, features), or (trials,) when there is one."""
        return np.asarray(features, float).reshape(-1, len(self.weights)) @ self.weights + self.offset


def fit_logistic(
    features: ArrayLike,
    is_same: ArrayLike,
    *,
    penalty: float = 1.0,
    trial_weights: ArrayLike | None = None,
    towards: Logistic | None = None,
) -> Logistic:
    """Minimise Cllr plus a ridge penalty. Trials with a feature that is not finite are left out.

    The classes weigh alike, so the result is a likelihood ratio whatever their counts. The penalty applies
    to standardised features, so their units do not matter, and it fades as trials accumulate. It pulls
    the weights to zero, or the weights and the offset `towards` another map.
    """
    is_same = np.asarray(is_same, bool)
    columns = np.column_stack([np.asarray(features, float)])
    weights = np.ones(len(is_same)) if trial_weights is None else np.asarray(trial_weights, float)
    usable = np.isfinite(columns).all(axis=1) & (weights > 0)
    columns, is_same, weights = columns[usable], is_same[usable], weights[usable]
    if is_same.all() or not is_same.any():
        raise InputError("calibration needs both same-speaker and different-speaker trials")

    # Each class carries the harmonic mean of the two counts: the rarer one limits what can be learned.
    same, different = weights[is_same].sum(), weights[~is_same].sum()
    weights = weights * np.where(is_same, different, same) * 2 / (same + different)
    centre = np.average(columns, axis=0, weights=weights)
    spread = np.sqrt(np.average((columns - centre) ** 2, axis=0, weights=weights))
    spread[np.ptp(columns, axis=0) == 0] = 1
    design = np.column_stack([(columns - centre) / spread, np.ones(len(columns))])

    ridge = np.full(design.shape[1], penalty + 1e-9)
    if towards is None:
        anchor, ridge[-1] = np.zeros(design.shape[1]), 1e-9
    else:
        anchor = np.append(towards.weights * spread, towards(centre))
    solution = _newton(design * np.where(is_same, 1, -1)[:, None], weights, ridge, anchor)
    slopes = solution[:-1] / spread
    return Logistic(slopes, float(solution[-1] - slopes @ centre))


def _newton(signed: Floats, weights: Floats, ridge: Floats, anchor: Floats) -> Floats:
    """`signed @ solution` is each trial's LLR in favour of its true answer."""

    def loss(solution: Floats) -> float:
        return float(weights @ softplus(-signed @ solution) + ridge @ (solution - anchor) ** 2 / 2)

    solution, current = anchor, loss(anchor)
    for _ in range(100):
        doubt = (1 - np.tanh(signed @ solution / 2)) / 2
        gradient = ridge * (solution - anchor) - (weights * doubt) @ signed
        curvature = (signed.T * (weights * doubt * (1 - doubt))) @ signed + np.diag(ridge)
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < 1e-10 * (1 + current):
            return solution - step
        while (lower := loss(solution - step)) > current:
            step = step / 2
        solution, current = solution - step, lower
    return solution
