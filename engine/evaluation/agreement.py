"""How far judges give the same decisions, right or wrong. Decisions are (judges, trials), NaN for none."""

from dataclasses import dataclass

import numpy as np

from engine.evaluation.arrays import Floats, mean_over_judges, ratio
from engine.evaluation.clusters import Clusters
from engine.evaluation.intervals import Interval, mean_intervals
from engine.evaluation.variance import Spread, listener_variance, trial_spread


@dataclass(frozen=True)
class Agreement:
    trials: int  # those with at least two decisions
    observed: Interval  # the chance that two decisions on one trial are the same
    alpha: Interval  # Krippendorff's: 0 is chance and 1 is perfect


def pairwise_agreement(decisions: Floats) -> tuple[Floats, Floats, Floats]:
    """For each two judges: their shared trials, the share on which they agree, and Cohen's kappa."""
    said_same, said_different = (decisions == 1).astype(float), (decisions == 0).astype(float)
    both_same, both_different = said_same @ said_same.T, said_different @ said_different.T
    split = said_same @ said_different.T
    shared = both_same + both_different + split + split.T
    opposed = (both_same + split) * (both_different + split)
    kappa = 1 - ratio((split + split.T) * shared, opposed + opposed.T)
    return shared, ratio(both_same + both_different, shared), kappa


def agreement(decisions: Floats, clusters: Clusters | None = None, *, sampled: bool = True) -> Agreement:
    """Agreement within a group. If its judges are `sampled` listeners, the intervals allow for others."""
    answers = np.sum(~np.isnan(decisions), axis=0)
    usable = answers > 1
    if not usable.any():
        return Agreement(0, Interval(), Interval())
    decisions, answers = decisions[:, usable], answers[usable]
    clusters = Clusters.independent(len(answers)) if clusters is None else clusters[usable]
    total, said_same = answers.sum(), np.nansum(decisions, axis=0)
    agreeing = 1 - np.abs(answers * decisions - said_same) / (answers - 1)  # of the others, for each decision
    by_trial, share = mean_over_judges(agreeing), answers / total
    mean = share @ by_trial
    spread = trial_spread(by_trial, share, clusters)
    # A listener is on both sides of the comparisons, so moves the mean twice as far.
    extra = listener_variance(2 * (agreeing - mean), share, clusters) if sampled else 0
    observed = mean_intervals(np.array([mean]), Spread(spread.variance + extra, spread.units))[0]
    by_chance = 2 * said_same.sum() * (total - said_same.sum()) / (total * (total - 1))
    if not by_chance:
        return Agreement(len(answers), observed, Interval())
    bounds = (
        max(-1.0, float(1 - (1 - x) / by_chance)) for x in (observed.value, observed.low, observed.high)
    )
    return Agreement(len(answers), observed, Interval(*bounds))
