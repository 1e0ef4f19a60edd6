"""What people and a machine do for each other: different errors, advice, and referral."""

from dataclasses import dataclass

import numpy as np

from engine.evaluation.arrays import Flags, Floats, mean_over_judges
from engine.evaluation.clusters import Clusters
from engine.evaluation.decisions import decide, errors_of
from engine.evaluation.intervals import Interval, Intervals, rate_interval, row_intervals


@dataclass(frozen=True)
class Overlap:
    """Shares of the trials that both judges decided."""

    trials: int
    both_right: Interval
    only_first_right: Interval
    only_second_right: Interval
    both_wrong: Interval


@dataclass(frozen=True)
class AdviceEffect:
    answers: int
    fixed: int
    spoiled: int
    fixed_rate: Interval  # of the answers that were wrong before advice
    spoiled_rate: Interval  # of those that were right
    followed_good: Interval  # how often listeners changed their answer when right advice opposed it
    followed_bad: Interval


@dataclass(frozen=True)
class Referral:
    trials: int
    referred: Floats  # rising shares, from 0 to 1
    error: Intervals
    at_random: Floats  # the error if as many trials were referred by lot


def overlap(first_errors: Floats, second_errors: Floats, clusters: Clusters | None = None) -> Overlap:
    """An error may be a share, such as that of a group's listeners who were wrong on the trial."""
    a, b = first_errors, second_errors
    shares = row_intervals(np.stack([(1 - a) * (1 - b), (1 - a) * b, a * (1 - b), a * b]), clusters)
    return Overlap(int(np.sum(~np.isnan(a + b))), shares[0], shares[1], shares[2], shares[3])


def advice_effect(
    before: Floats, after: Floats, advice: Floats, is_same: Flags, clusters: Clusters | None = None
) -> AdviceEffect:
    """One row for each assisted answer: the listener's two decisions, and the machine's."""
    changed = np.abs(after - before)
    wrong = errors_of(before, is_same)
    opposed = np.abs(advice - before) == 1

    def changes_among(rows: Flags) -> Interval:
        return rate_interval(np.where(rows, changed, np.nan), clusters)

    return AdviceEffect(
        answers=int(np.sum(~np.isnan(changed))),
        fixed=int(np.nansum(changed * wrong)),
        spoiled=int(np.nansum(changed * (1 - wrong))),
        fixed_rate=changes_among(wrong == 1),
        spoiled_rate=changes_among(wrong == 0),
        followed_good=changes_among(opposed & (wrong == 1)),
        followed_bad=changes_among(opposed & (wrong == 0)),
    )


def referral_curve(
    machine_scores: Floats,
    people_errors: Floats,
    is_same: Flags,
    clusters: Clusters | None = None,
    *,
    threshold: float = 0,
    steps: int = 20,
) -> Referral:
    """The error when the trials nearest the machine's threshold go to people, on the trials people answered.

    `people_errors` is (trials,) or (listeners, trials). Trials on which the machine gave no decision go
    first, and are half wrong until they do. Equally sure trials go together.
    """
    people = mean_over_judges(np.atleast_2d(people_errors))
    answered = ~np.isnan(people)
    if not answered.any():
        return Referral(0, np.zeros(0), row_intervals(np.zeros((0, 0))), np.zeros(0))
    people, scores = people[answered], machine_scores[answered]
    machine = np.nan_to_num(errors_of(decide(scores, threshold), is_same[answered]), nan=0.5)
    sureness = np.nan_to_num(np.abs(scores - threshold), nan=-1)
    cuts = np.unique(np.quantile(sureness, np.linspace(0, 1, steps + 1)[1:], method="inverted_cdf"))
    sent = sureness <= np.append(-np.inf, cuts)[:, None]
    referred = sent.mean(axis=1)
    error = row_intervals(np.where(sent, people, machine), None if clusters is None else clusters[answered])
    return Referral(len(people), referred, error, referred * people.mean() + (1 - referred) * machine.mean())
