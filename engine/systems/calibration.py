"""From raw scores to natural-log likelihood ratios, allowing for each side's duration and source."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from engine.evaluation.calibration import fit_logistic
from engine.systems.recipe import Arrays, Trials

Doubles = NDArray[np.float64]

LEAST_SLOPE = 0.02  # keeps a higher score meaning "more alike" in every condition
EVIDENCE_PER_SESSION = 8  # same-speaker trials, when set against the regression's penalty


@dataclass(frozen=True)
class Circumstances:
    """What is known of each trial besides its score."""

    seconds: Doubles  # (trials, 2) of speech, in the enrolment and in the test
    sources: NDArray[np.intp]  # (trials, 2) positions among the model's sources

    @classmethod
    def of(cls, trials: Trials, sources: Sequence[str]) -> "Circumstances":
        sides = [(trials.enrolments, trials.enrol), (trials.tests, trials.test)]
        return cls(
            np.column_stack([np.array([v.seconds for v in voices])[rows] for voices, rows in sides]),
            np.column_stack(
                [np.array([sources.index(v.source) for v in voices])[rows] for voices, rows in sides]
            ),
        )


@dataclass(frozen=True, eq=False)
class Calibration:
    """LLR = slope * score + offset, where both are linear in log durations and the pair of sources."""

    stream_weights: Doubles  # (streams,)
    seconds_range: Doubles  # the shortest and longest speech that it was fitted on
    slopes: Doubles  # (terms,)
    offsets: Doubles  # (terms,)
    source_count: NDArray[np.intp]
    bound: Doubles  # beyond this the development trials are too few to vouch for a ratio

    def terms(self, circumstances: Circumstances) -> Doubles:
        """(trials, terms): 1, each side's log duration about the middle of the range, and the sources."""
        logs = np.log(np.clip(circumstances.seconds, *self.seconds_range)) - np.log(self.seconds_range).mean()
        pair = circumstances.sources @ [self.source_count, 1]
        pairs = np.eye(self.source_count**2) - 1 / self.source_count**2
        return np.column_stack([np.ones(len(logs)), logs, logs.prod(axis=1), pairs[pair]])

    def __call__(self, scores: Doubles, circumstances: Circumstances) -> Doubles:
        terms = self.terms(circumstances)
        llrs = (
            np.maximum(terms @ self.slopes, LEAST_SLOPE) * (scores @ self.stream_weights)
            + terms @ self.offsets
        )
        # Less speech than calibration ever met earns less confidence, not an extrapolation.
        llrs *= np.minimum(circumstances.seconds.min(axis=1) / self.seconds_range[0], 1)
        # Past the bound ratios grow only logarithmically, which keeps their order.
        excess = np.maximum(np.abs(llrs) - self.bound, 0)
        return llrs - np.sign(llrs) * (excess - np.log1p(excess))

    def arrays(self) -> Arrays:
        return {each.name: np.asarray(getattr(self, each.name)) for each in fields(self)}


def fit_calibration(
    scores: Doubles,
    circumstances: Circumstances,
    is_same: NDArray[np.bool_],
    source_count: int,
    sessions: int,
) -> Calibration:
    """The trials are many cuts of only `sessions` recordings, and count as no more evidence than that."""
    weights = np.full(len(is_same), EVIDENCE_PER_SESSION * sessions / is_same.sum())
    fusion = fit_logistic(scores, is_same, trial_weights=weights)
    draft = Calibration(
        stream_weights=fusion.weights,
        seconds_range=np.quantile(circumstances.seconds, [0.01, 1]),
        slopes=np.empty(0),
        offsets=np.empty(0),
        source_count=np.array(source_count),
        bound=np.array(np.log(sessions**2)),
    )
    terms = draft.terms(circumstances)
    # Centred on the decision point, the slopes' terms and the offsets' terms hardly compete.
    centred = fusion(scores)
    fitted = fit_logistic(
        np.column_stack([terms * centred[:, None], terms[:, 1:]]), is_same, trial_weights=weights
    )
    slopes, offsets = (
        fitted.weights[: terms.shape[1]],
        np.append(fitted.offset, fitted.weights[terms.shape[1] :]),
    )
    return replace(draft, slopes=slopes, offsets=offsets + slopes * fusion.offset)
