"""Calibration and fusion of judges. Every trial is scored by a map fitted without either of its speakers.

Scores are (judges, trials), with NaN for none, and `clusters` has one entry for each trial.
"""

from collections.abc import Iterator

import numpy as np

from engine.evaluation.arrays import Flags, Floats, ranks_within
from engine.evaluation.calibration import balanced, fit_logistic, minimise_logistic
from engine.evaluation.clusters import Clusters

FOLDS = 8
# The precision of a prior on how far one listener departs from the panel: 0.5 nats, one standard deviation,
# both in offset and at a typical score.
SHRINKAGE = 4.0


def speaker_folds(clusters: Clusters, folds: int = FOLDS, seed: int = 0) -> Iterator[tuple[Flags, Flags]]:
    """Masks of the trials to fit on and to score, which share no speaker. Each trial is scored once."""
    (first, second), random = clusters.speakers, np.random.default_rng(seed)
    count = clusters.speakers.max(initial=1) + 1
    fold = random.permutation(count) % folds
    # A same-speaker trial leaves out someone else too, or which map scores it would give its class away.
    second = np.where(first == second, (first + random.integers(1, count, len(first))) % count, second)
    low, high = np.sort(fold[[first, second]], axis=0)
    for one, other in (divmod(code, folds) for code in np.unique(low * folds + high)):
        touched = (low == one) | (low == other) | (high == one) | (high == other)
        yield ~touched, (low == one) & (high == other)


def fuse(scores: Floats, is_same: Flags, clusters: Clusters, *, seed: int = 0) -> Floats:
    """Held-out LLRs from one or more judges' scores.

    A trial gets NaN if a judge did not score it, or if the other speakers' trials lack a class.
    """
    features = np.atleast_2d(scores).T
    complete = np.isfinite(features).all(axis=1)
    llrs = np.full(len(features), np.nan)
    for fit, held_out in speaker_folds(clusters, seed=seed):
        fit, held_out = fit & complete, held_out & complete
        if held_out.any() and _has_both(is_same[fit]):
            llrs[held_out] = fit_logistic(features[fit], is_same[fit])(features[held_out])
    return llrs


def calibrate_listeners(
    scores: Floats, is_same: Flags, clusters: Clusters, *, own: bool = True, seed: int = 0
) -> Floats:
    """Held-out LLRs for each listener: by the panel's map, or by their `own` map shrunk towards it."""
    listener, trial = np.nonzero(np.isfinite(scores))
    given, truth = scores[listener, trial], is_same[trial]
    # Listeners use few distinct scores, so each is fitted on counts: (listeners, levels and classes).
    column = 2 * ranks_within(given, listener) + truth
    shape = (len(scores), 2 * (column.max(initial=0) // 2 + 1))
    level_scores, level_is_same = np.zeros(shape), np.indices(shape)[1] % 2 == 1
    level_scores[listener, column] = given
    signed = np.stack([level_scores, np.ones(shape)], axis=2) * np.where(level_is_same, 1, -1)[..., None]
    cell = np.ravel_multi_index((listener, column), shape)

    llrs = np.full(scores.shape, np.nan)
    for fit, held_out in speaker_folds(clusters, seed=seed):
        fit, held_out = fit[trial], held_out[trial]
        if not (held_out.any() and _has_both(truth[fit])):
            continue
        counts = np.bincount(cell[fit], minlength=level_scores.size).astype(float)
        panel = fit_logistic(level_scores.ravel(), level_is_same.ravel(), trial_weights=counts)
        maps = np.tile([panel.weights[0], panel.offset], (len(scores), 1))
        if own:
            ridge = SHRINKAGE * np.array([np.mean(given[fit] ** 2) or 1, 1])
            maps = minimise_logistic(signed, balanced(counts.reshape(shape), level_is_same), ridge, maps[0])
        slope, offset = maps[listener[held_out]].T
        llrs[listener[held_out], trial[held_out]] = slope * given[held_out] + offset
    return llrs


def _has_both(is_same: Flags) -> bool:
    return bool(is_same.any() and not is_same.all())
