"""Ratios for speech like the background, allowing for each side's duration and source."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.evaluation.calibration import fit_logistic
from engine.systems.observations import Observations
from engine.systems.recipe import Doubles

LEAST_SLOPE = 0.05  # keeps a higher score meaning "more alike" in every condition
EVIDENCE_PER_SESSION = 8  # same-speaker trials, when set against the regression's penalty


def compressed(llrs: Doubles, bound: Doubles) -> Doubles:
    """Past the bound ratios grow only logarithmically, which keeps their order."""
    excess = np.maximum(np.abs(llrs) - bound, 0)
    return llrs - np.sign(llrs) * (excess - np.log1p(excess))


def duration_terms(seconds: Doubles, fitted_range: Doubles) -> Doubles:
    """(trials, 4): 1, each side's log duration about the middle of the range, and their product."""
    logs = np.log(np.clip(seconds, *fitted_range)) - np.log(fitted_range).mean()
    return np.column_stack([np.ones(len(logs)), logs, logs[:, 0] * logs[:, 1]])


@dataclass(frozen=True, eq=False)
class HomeCalibration:
    """LLR = slope * fused score + offset, where both depend on the durations and the pair of sources."""

    stream_weights: Doubles  # (streams,)
    stream_offset: Doubles
    seconds_range: Doubles  # the shortest and longest speech that it was fitted on
    slopes: Doubles  # (pairs of sources, duration terms)
    offsets: Doubles  # (pairs of sources, duration terms)
    bound: Doubles  # beyond this the development trials are too few to vouch for a ratio

    def __call__(self, trials: Observations) -> Doubles:
        terms = duration_terms(trials.seconds, self.seconds_range)
        slope, offset = (np.einsum("td,td->t", terms, t[trials.sources]) for t in (self.slopes, self.offsets))
        llrs = (
            np.maximum(slope, LEAST_SLOPE) * (trials.own @ self.stream_weights + self.stream_offset) + offset
        )
        # Less speech than calibration ever met earns less confidence, not an extrapolation.
        llrs *= np.sqrt(np.minimum(np.minimum(*trials.seconds.T) / self.seconds_range[0], 1))
        return compressed(llrs, self.bound)


def learnable_pairs(trials: Observations, is_same: NDArray[np.bool_], source_count: int) -> NDArray[np.bool_]:
    """The pairs of sources with trials of both kinds.

    If nobody was recorded through two sources, a change of source must not come to mean a change of speaker.
    """
    pairs = np.arange(source_count**2)
    return np.isin(pairs, trials.sources[is_same]) & np.isin(pairs, trials.sources[~is_same])


def fit_home_calibration(
    trials: Observations, is_same: NDArray[np.bool_], source_count: int, sessions: int
) -> HomeCalibration:
    """The trials are many cuts of only `sessions` recordings, and count as no more evidence than that."""
    learnable = learnable_pairs(trials, is_same, source_count)
    scores, seconds, sources = trials.own, trials.seconds, trials.sources
    weights = EVIDENCE_PER_SESSION * sessions / np.where(is_same, is_same.sum(), (~is_same).sum())
    fusion = fit_logistic(scores, is_same, trial_weights=weights)

    # A change of source costs more as recordings lengthen, so each pair needs its own duration terms.
    # They are departures from shared ones, which the penalty keeps small where a pair has few trials.
    departures = (np.eye(len(learnable)) - 1 / max(learnable.sum(), 1))[:, learnable] * learnable[:, None]
    design = np.column_stack([np.ones(len(learnable)), departures])  # (pairs, 1 + learnable pairs)
    seconds_range = np.quantile(seconds, [0.01, 1])
    terms = np.einsum("tp,td->tpd", design[sources], duration_terms(seconds, seconds_range)).reshape(
        len(scores), -1
    )
    features = np.column_stack([terms * fusion(scores)[:, None], terms[:, 1:]])
    fitted = fit_logistic(features, is_same, trial_weights=weights)
    slopes, offsets = design @ np.insert(fitted.weights, terms.shape[1], fitted.offset).reshape(
        2, design.shape[1], -1
    )
    bound = np.array(np.log(sessions**2))
    return HomeCalibration(fusion.weights, np.array(fusion.offset), seconds_range, slopes, offsets, bound)
