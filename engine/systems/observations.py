"""All that is known of each trial before calibration, as one row for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.features.survey import coarse_spectrum
from engine.systems.recipe import Doubles, Indices, Scores, Trials
from engine.systems.voices import Voice


@dataclass(frozen=True)
class Observations:
    own: Doubles  # these three are as in `Scores`
    plain: Doubles
    likeness: Doubles
    traits: Doubles  # (trials, 2, traits), of the enrolment and of the test
    spectra: Doubles  # (trials, 2, bands): each side's long-term spectrum
    seconds: Doubles  # (trials, 2) of speech
    sources: Indices  # (trials,) the enrolment's source * the number of sources + the test's

    @classmethod
    def of(cls, trials: Trials, scores: Scores, sources: Sequence[str], rows: Indices) -> "Observations":
        """Only for `rows`, since every trial repeats the traits of its sides."""
        enrol, test = trials.enrol[rows], trials.test[rows]

        def both(describe: Callable[[Voice], Any]) -> NDArray[Any]:
            first, second = (
                np.array([describe(voice) for voice in side]) for side in (trials.enrolments, trials.tests)
            )
            return np.stack([first[enrol], second[test]], axis=1)

        return cls(
            scores.own[rows],
            scores.plain[rows],
            scores.likeness[rows],
            np.stack([scores.enrol_traits[enrol], scores.test_traits[test]], axis=1),
            both(lambda voice: coarse_spectrum(voice.profile)),
            both(lambda voice: voice.seconds),
            both(lambda voice: sources.index(voice.source)) @ [len(sources), 1],
        )

    @classmethod
    def joined(cls, parts: Sequence["Observations"]) -> "Observations":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def __getitem__(self, rows: NDArray[Any]) -> "Observations":
        return Observations(*(getattr(self, each.name)[rows] for each in fields(self)))
