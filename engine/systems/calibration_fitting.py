"""Fitting a calibration to development trials, and checking it on speakers that it did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.evaluation.arrays import softplus
from engine.evaluation.calibration import minimise_logistic
from engine.systems.calibration import Adjustment, Calibration, correction_inputs
from engine.systems.correction import MEMBERS, fit_correction
from engine.systems.development import Development
from engine.systems.development_trials import Meeting
from engine.systems.home_calibration import fit_home_calibration, learnable_pairs
from engine.systems.recipe import Doubles
from engine.systems.regions import Region

BACKGROUND_SHARE, KNOWN_SHARE = 0.9, 0.995  # of the sides, inside each region
PENALTY, AMPLE_SESSIONS = 0.003, 100  # the correction's penalty grows with the square of any shortfall
STRONG_RATIO = 100
MOST_CLLR = 0.9
MOST_MISLEADING = 0.03  # a true ratio allows 1%, but a few speakers measure that poorly
ADJUSTMENT_RIDGE = np.array([10.0, 0.5])  # how many speakers' worth of evidence holds the slope and offset


def fit_calibration(
    folds: Sequence[Development],
    corpora: Sequence[Development],
    source_count: int,
    sessions: int,
    members: int = MEMBERS,
) -> Calibration:
    """The `folds` are of the background, with `sessions` in all. The `corpora` are of other speech."""
    own = Development.joined(folds)
    learnable = learnable_pairs(own.as_recorded.trials, own.as_recorded.is_same, source_count)
    own = own[learnable[own.trials.sources] | (own.meeting != Meeting.AS_RECORDED) | ~learnable.any()]
    recorded, everything = own.as_recorded, Development.joined([own, *corpora])
    home = fit_home_calibration(recorded.trials, recorded.is_same, source_count, sessions)
    background = Region.fit(recorded.trials.traits, recorded.trials.seconds, BACKGROUND_SHARE)
    trials = everything.trials
    correction = fit_correction(
        *correction_inputs(home(trials), trials, background),
        everything.is_same,
        everything.weights,
        everything.cast,
        PENALTY * max(1, AMPLE_SESSIONS / sessions) ** 2,
        members,
    )
    known, spectra = (
        Region.fit(each, trials.seconds, KNOWN_SHARE) for each in (trials.traits, trials.spectra)
    )
    return Calibration(home, correction, background, known, spectra)


@dataclass(frozen=True)
class Check:
    """How ratios fared on held-out speakers."""

    cllr: float
    misleading: float  # the larger share, of the two kinds of trial, with a strong ratio the wrong way

    @classmethod
    def of(cls, llrs: Doubles, trials: Development) -> "Check":
        kinds = np.array([trials.is_same, ~trials.is_same]) * trials.weights
        kinds /= kinds.sum(axis=1, keepdims=True)
        against = np.where(trials.is_same, -llrs, llrs)
        cost = kinds.mean(axis=0) @ softplus(against) / np.log(2)
        return cls(float(cost), float((kinds @ (against > np.log(STRONG_RATIO))).max()))

    @property
    def passed(self) -> bool:
        return self.cllr < MOST_CLLR and self.misleading < MOST_MISLEADING

    def __str__(self) -> str:
        return (
            f"Cllr {self.cllr:.2f}, and up to {self.misleading:.1%} of ratios misled by over {STRONG_RATIO}"
        )


def held_out_check(folds: Sequence[Development], source_count: int, sessions: int) -> Check:
    """Each fold as it was recorded, by a calibration of the other folds."""
    llrs = []
    for number, fold in enumerate(folds):
        others = [*folds[:number], *folds[number + 1 :]]
        calibration = fit_calibration(
            others, [], source_count, sessions * len(others) // len(folds), members=2
        )
        llrs.append(calibration(fold.as_recorded.trials))
    return Check.of(np.concatenate(llrs), Development.joined(folds).as_recorded)


def fit_adjustment(llrs: Doubles, trials: Development, speakers: int) -> Adjustment:
    """A logistic regression that is drawn towards no change, the more so the fewer the speakers."""
    signed = np.column_stack([llrs, np.ones(len(llrs))]) * np.where(trials.is_same, 1, -1)[:, None]
    weights, unchanged = speakers * trials.weights / trials.weights.sum(), np.array([1.0, 0.0])
    return Adjustment(
        minimise_logistic(signed[None], weights[None], ADJUSTMENT_RIDGE, unchanged)[0] - unchanged
    )
