"""Regularised, class-balanced logistic regression: from any scores to natural-log likelihood ratios."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.evaluation.arrays import Flags, Floats, softplus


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
) -> Logistic:
    """Minimise Cllr plus a ridge penalty. Trials with a feature that is not finite are left out.

    The classes weigh alike, so the result is a likelihood ratio whatever their counts. The penalty applies
    to standardised features, so their units do not matter, and it fades as trials accumulate.
    """
    is_same = np.asarray(is_same, bool)
    columns = np.column_stack([np.asarray(features, float)])
    weights = np.ones(len(is_same)) if trial_weights is None else np.asarray(trial_weights, float)
    usable = np.isfinite(columns).all(axis=1) & (weights > 0)
    columns, is_same, weights = columns[usable], is_same[usable], weights[usable]
    if is_same.all() or not is_same.any():
        raise InputError("calibration needs both same-speaker and different-speaker trials")

    weights = balanced(weights, is_same)
    centre = np.average(columns, axis=0, weights=weights)
    spread = np.sqrt(np.average((columns - centre) ** 2, axis=0, weights=weights))
    spread[np.ptp(columns, axis=0) == 0] = 1
    design = np.column_stack([(columns - centre) / spread, np.ones(len(columns))])
    signed = design * np.where(is_same, 1, -1)[:, None]
    ridge = np.append(np.full(len(spread), penalty), 0) + 1e-9
    solution = minimise_logistic(signed[None], weights[None], ridge, np.zeros(len(ridge)))[0]
    slopes = solution[:-1] / spread
    return Logistic(slopes, float(solution[-1] - slopes @ centre))


def balanced(weights: Floats, is_same: Flags) -> Floats:
    """Give each class the harmonic mean of the two totals: the rarer one limits what can be learned."""
    same, different = (np.sum(weights * kind, axis=-1, keepdims=True) for kind in (is_same, ~is_same))
    return 2 * weights * np.where(is_same, different, same) / np.maximum(same + different, 1e-300)


def minimise_logistic(signed: Floats, weights: Floats, ridge: Floats, anchor: Floats) -> Floats:
    """Newton's method on a stack of problems, each pulled towards `anchor`. Gives (problems, terms).

    `signed` is (problems, trials, terms), such that times a solution it is each trial's LLR for its true
    answer. `weights` is (problems, trials).
    """

    def margins(solution: Floats) -> Floats:
        return (signed @ solution[..., None])[..., 0]

    def loss(solution: Floats) -> Floats:
        return np.vecdot(weights, softplus(-margins(solution))) + (solution - anchor) ** 2 @ ridge / 2

    transposed = np.ascontiguousarray(signed.mT)
    solution = np.tile(anchor, (len(signed), 1))
    current = loss(solution)
    for _ in range(100):
        doubt = (1 - np.tanh(margins(solution) / 2)) / 2
        gradient = ridge * (solution - anchor) - (transposed @ (weights * doubt)[..., None])[..., 0]
        curvature = (transposed * (weights * doubt * (1 - doubt))[:, None]) @ signed + np.diag(ridge)
        step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
        rounding = 1e-10 * (1 + current)
        if (np.vecdot(gradient, step) < rounding).all():
            return solution - step
        while (overshot := (lower := loss(solution - step)) > current + rounding).any():
            step[overshot] /= 2
        solution, current = solution - step, lower
    return solution
