"""Listeners pooled into one judge. Decisions and scores are (listeners, trials), with NaN for none."""

from dataclasses import dataclass

import numpy as np

from engine.evaluation.arrays import Codes, Flags, Floats, mean_over_judges
from engine.evaluation.clusters import Clusters
from engine.evaluation.intervals import Intervals, row_intervals

LARGEST_PANEL = 51
PANELS_DRAWN = 200_000  # of each size, over all trials


@dataclass(frozen=True)
class PanelSizes:
    sizes: Codes
    trials: int
    vote: Intervals  # the error rate at each size
    mean: Intervals


def panel_mean(scores: Floats) -> tuple[Floats, Floats]:
    """Decisions and scores by mean score. Listeners err together, so their evidence is never added up."""
    mean = mean_over_judges(scores)
    return np.heaviside(mean.round(9), np.nan), mean


def panel_vote(decisions: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """Decisions by majority, and the margin from -1 to 1. The mean score breaks a tie, if it can."""
    margin = mean_over_judges(2 * decisions - 1)
    return np.heaviside(margin, panel_mean(scores)[0]), margin


def error_by_panel_size(
    decisions: Floats, scores: Floats, is_same: Flags, clusters: Clusters | None = None, *, seed: int = 0
) -> PanelSizes:
    """The error of panels drawn at random from each trial's listeners. An undecided panel is half wrong.

    Every size is measured on the same trials: sizes go as far as three quarters of the trials allow.
    """
    answered = ~np.isnan(decisions + scores)
    answers = answered.sum(axis=0)
    reach = np.quantile(answers[answers > 0], 0.25, method="higher") if answers.any() else 0
    largest = min(int(reach), LARGEST_PANEL)
    sizes = np.array(
        [n for n in range(1, largest + 1) if n < 10 or n % 10 in (1, 5) or n == largest], np.int64
    )
    usable = answers >= max(largest, 1)
    trial, listener = np.nonzero(answered[:, usable].T)
    # Signed so that positive is right.
    truth = np.where(is_same[usable], 1, -1)[trial]
    values = (
        np.stack([2 * decisions[:, usable][listener, trial] - 1, scores[:, usable][listener, trial]]) * truth
    )
    vote, mean = _panel_errors(values, answers[usable], sizes, np.random.default_rng(seed))
    clusters = None if clusters is None else clusters[usable]
    return PanelSizes(sizes, int(usable.sum()), row_intervals(vote, clusters), row_intervals(mean, clusters))


def _panel_errors(values: Floats, answers: Codes, sizes: Codes, random: np.random.Generator) -> Floats:
    """(2, sizes, trials). Each trial's answers are shuffled into a ring, and each arc of it is a panel."""
    trial = np.repeat(np.arange(len(answers)), answers)
    starts = np.cumsum(answers) - answers
    place = np.arange(len(trial)) - starts[trial]
    shuffles = int(np.clip(PANELS_DRAWN // max(len(trial), 1), 1, 500))
    shuffled = values[:, np.argsort(trial + random.random((shuffles, len(trial))), axis=1)]
    sums = np.zeros_like(shuffled)
    errors = np.zeros((2, len(sizes), len(answers)))
    for index, size in enumerate(sizes):
        for step in range(sizes[index - 1] if index else 0, size):
            sums += shuffled.take(starts[trial] + (place + step) % answers[trial], axis=2)
        by_mean = np.sign(sums[1].round(9))
        by_vote = np.sign(2 * sums[0] + by_mean)
        for method, right in enumerate((by_vote, by_mean)):
            errors[method, index] = np.bincount(trial, (1 - right.mean(axis=0)) / 2) / answers
    return errors
