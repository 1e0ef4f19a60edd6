"""All that is known of each trial before calibration, as one row for each."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.systems.recipe import Doubles, Indices, Scores, Trials


@dataclass(frozen=True)
class Observations:
    own: Doubles  # these three are as in `Scores`
    plain: Doubles
    likeness: Doubles
    traits: Doubles  # (trials, 2, traits), of the enrolment and of the test
    seconds: Doubles  # (trials, 2) of speech
    sources: Indices  # (trials,) the enrolment's source * the number of sources + the test's

    @classmethod
    def of(cls, trials: Trials, scores: Scores, sources: Sequence[str], rows: Indices) -> "Observations":
        """Only for `rows`, since every trial repeats the traits of its sides."""
        enrol, test = trials.enrol[rows], trials.test[rows]
        sides = [
            np.array([(voice.seconds, sources.index(voice.source)) for voice in voices])[places]
            for voices, places in [(trials.enrolments, enrol), (trials.tests, test)]
        ]
        seconds, source = np.stack(sides, axis=2).transpose(1, 0, 2)
        traits = np.stack([scores.enrol_traits[enrol], scores.test_traits[test]], axis=1)
        pairs = (source @ [len(sources), 1]).astype(np.intp)
        return cls(scores.own[rows], scores.plain[rows], scores.likeness[rows], traits, seconds, pairs)

    @classmethod
    def joined(cls, parts: Sequence["Observations"]) -> "Observations":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def __getitem__(self, rows: NDArray[Any]) -> "Observations":
        return Observations(*(getattr(self, each.name)[rows] for each in fields(self)))
