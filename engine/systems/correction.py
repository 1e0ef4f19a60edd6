"""Correcting a ratio for what the two sides share besides a speaker: a room, a codec, a language.

A small network reads each trial's context: the lengths, each side's traits and their likeness. It gives a
positive slope for each score and an offset, so in any one context a higher score is a higher ratio.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.evaluation.arrays import softplus
from engine.parallel import in_threads
from engine.systems.recipe import Doubles, Indices

HIDDEN = 12
MEMBERS = 8
MEMBER_SHARE = 0.7  # of the groups of trials that each network learns from
ITERATIONS = 150
MOST_DEVIATIONS = 4  # context beyond this is not extrapolated from
DIRECT_PENALTY = 0.3  # of the others', for weights that skip the hidden layer


@dataclass(frozen=True, eq=False)
class Correction:
    """Several networks that learned from different scenes. Where they disagree the ratio is weak."""

    centre: Doubles  # (context,)
    spread: Doubles  # (context,)
    score_spread: Doubles  # (scores,)
    inner: Doubles  # (members, context + 1, HIDDEN)
    outer: Doubles  # (members, HIDDEN + context + 1, 1 + scores)

    def __call__(self, scores: Doubles, context: Doubles) -> Doubles:
        inputs, scaled = standardised(context, self.centre, self.spread), scores / self.score_spread
        llrs = np.array(
            [forward(*each, inputs, scaled)[0] for each in zip(self.inner, self.outer, strict=True)]
        )
        # The odds of the mean probability, which no single overconfident network can carry off.
        same, different = (np.logaddexp.reduce(-softplus(sign * llrs)) for sign in (-1, 1))
        return same - different


def standardised(context: Doubles, centre: Doubles, spread: Doubles) -> Doubles:
    """With a last column of ones."""
    values = np.clip((context - centre) / spread, -MOST_DEVIATIONS, MOST_DEVIATIONS)
    return np.column_stack([values, np.ones(len(values))])


def forward(inner: Doubles, outer: Doubles, inputs: Doubles, scores: Doubles) -> tuple[Doubles, ...]:
    """The ratios, then the hidden layer and the slopes, which the gradient needs."""
    hidden = np.tanh(inputs @ inner)
    outputs = hidden @ outer[:HIDDEN] + inputs @ outer[HIDDEN:]
    slopes = softplus(outputs[:, 1:])
    return np.vecdot(slopes, scores) + outputs[:, 0], hidden, slopes


def loss_and_gradients(
    inner: Doubles, outer: Doubles, inputs: Doubles, scores: Doubles, signs: Doubles, weights: Doubles
) -> tuple[float, Doubles, Doubles]:
    """The weighted logistic loss, with `signs` of 1 for the same speaker and -1 for different ones."""
    llrs, hidden, slopes = forward(inner, outer, inputs, scores)
    losses = softplus(-signs * llrs)
    # The derivative of y = softplus(x) is 1 - exp(-y).
    by_llr = signs * weights * np.expm1(-losses)
    by_output = np.column_stack([by_llr, -by_llr[:, None] * scores * np.expm1(-slopes)])
    by_hidden = by_output @ outer[:HIDDEN].T * (1 - hidden * hidden)
    return (
        float(weights @ losses),
        inputs.T @ by_hidden,
        np.vstack([hidden.T @ by_output, inputs.T @ by_output]),
    )


def fit_network(
    inputs: Doubles, scores: Doubles, is_same: NDArray[np.bool_], weights: Doubles, penalty: float, seed: int
) -> tuple[Doubles, Doubles]:
    """Minimise Cllr plus a ridge penalty on all but the constant terms."""
    from scipy.optimize import minimize  # here, so that scoring does not wait for it

    size = inputs.shape[1]
    inner_ridge = np.outer(np.r_[np.ones(size - 1), 0], np.ones(HIDDEN))
    outer_ridge = np.outer(
        np.r_[np.ones(HIDDEN), np.full(size - 1, DIRECT_PENALTY), 0], np.ones(1 + scores.shape[1])
    )
    ridge = penalty * np.append(inner_ridge, outer_ridge)
    balanced = weights / np.where(is_same, weights @ is_same, weights @ ~is_same) / 2
    # Single precision is twice as quick, and the optimum is flat.
    data: list[Any] = [each.astype(np.float32) for each in (inputs, scores, 2.0 * is_same - 1, balanced)]

    def layers(flat: NDArray[Any]) -> tuple[Doubles, Doubles]:
        inner, outer = np.split(flat, [inner_ridge.size])
        return inner.reshape(inner_ridge.shape), outer.reshape(outer_ridge.shape)

    def objective(flat: Doubles) -> tuple[float, Doubles]:
        loss, by_inner, by_outer = loss_and_gradients(*layers(flat.astype(np.float32)), *data)
        return loss + float(ridge @ flat**2) / 2, np.append(by_inner, by_outer) + ridge * flat

    start = np.random.default_rng(seed).normal(0, 0.1, len(ridge))
    return layers(minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x)


def fit_correction(
    scores: Doubles,
    context: Doubles,
    is_same: NDArray[np.bool_],
    weights: Doubles,
    groups: Indices,
    penalty: float,
    members: int = MEMBERS,
) -> Correction:
    """Each network leaves out some of the `groups`, other than group 0."""
    centre, spread, score_spread = context.mean(axis=0), context.std(axis=0) + 1e-9, scores.std(axis=0) + 1e-9
    inputs, scaled = standardised(context, centre, spread), scores / score_spread

    def member(seed: int) -> tuple[Doubles, Doubles]:
        kept = np.random.default_rng(seed).random(groups.max() + 1) < MEMBER_SHARE
        rows = kept[groups] | (groups == 0)
        stand_for = np.where(groups[rows] == 0, 1, 1 / MEMBER_SHARE)
        return fit_network(
            inputs[rows], scaled[rows], is_same[rows], weights[rows] * stand_for, penalty, seed
        )

    inner, outer = zip(*in_threads(member, range(members)), strict=True)
    return Correction(centre, spread, score_spread, np.array(inner), np.array(outer))
