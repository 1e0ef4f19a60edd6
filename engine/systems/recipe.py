"""What a system must supply: its settings, how it is fitted, and how it gives raw scores.

Everything else (refusals, no decisions, sex and source, calibration, summed calls, evidence, files) is
`Model`'s, and so the same for every system.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError
from engine.features.frames import FrontEnd
from engine.progress import Progress
from engine.systems.cache import Cache
from engine.systems.voices import Voice, VoiceReader

Arrays = dict[str, NDArray[Any]]
Doubles = NDArray[np.float64]
Indices = NDArray[np.intp]
Value = bool | int | float | str

LEAST_SPEECH_HELP = "Seconds of speech below which there is no decision"
SETTINGS_OF_USE = ("least_speech", "summed_enrol", "summed_test")  # any trained model can take these
DENSE = 10  # a matrix product of all pairs is quicker unless there are this many for each trial
TRUTHS = {
    "yes": True,
    "true": True,
    "on": True,
    "1": True,
    "no": False,
    "false": False,
    "off": False,
    "0": False,
}


@dataclass(frozen=True)
class Trials:
    """Trial i sets `enrolments[enrol[i]]` against `tests[test[i]]`."""

    enrolments: Sequence[Voice]
    tests: Sequence[Voice]
    enrol: Indices
    test: Indices

    def __len__(self) -> int:
        return len(self.enrol)

    def swapped(self) -> "Trials":
        return Trials(self.tests, self.enrolments, self.test, self.enrol)

    def both_ways(self) -> "Trials":
        """These trials, then each with its sides swapped. A voice on both sides is listed only once."""
        places: dict[Voice, int] = {}
        enrol, test = (
            np.array([places.setdefault(voice, len(places)) for voice in voices], np.intp)[rows]
            for voices, rows in [(self.enrolments, self.enrol), (self.tests, self.test)]
        )
        return Trials(list(places), list(places), np.append(enrol, test), np.append(test, enrol))

    def compacted(self) -> "Trials":
        """Without the voices that no trial uses."""
        (enrolments, enrol), (tests, test) = (
            np.unique(i, return_inverse=True) for i in (self.enrol, self.test)
        )
        return Trials([self.enrolments[i] for i in enrolments], [self.tests[i] for i in tests], enrol, test)

    def likeness(self, enrolments: NDArray[Any], tests: NDArray[Any]) -> Doubles:
        """(trials, 2) of the inner product and the cosine, given a vector for each enrolment and test."""
        first, second = enrolments.astype(np.float64), tests.astype(np.float64)
        if len(first) * len(second) < DENSE * len(self):
            products = (first @ second.T)[self.enrol, self.test]
        else:
            blocks = np.array_split(np.arange(len(self)), 1 + len(self) // 4096)
            products = np.concatenate([np.vecdot(first[self.enrol[b]], second[self.test[b]]) for b in blocks])
        lengths = np.linalg.norm(first, axis=1)[self.enrol] * np.linalg.norm(second, axis=1)[self.test]
        return np.column_stack([products, products / (lengths + 1e-12)])

    def take(self, rows: NDArray[Any]) -> "Trials":
        return replace(self, enrol=self.enrol[rows], test=self.test[rows]).compacted()


@dataclass(frozen=True)
class Scores:
    """All that a system tells calibration. Scores are higher for the same speaker."""

    own: Doubles  # (trials, streams), as the system's description defines them
    plain: Doubles  # (trials, streams), before normalisation by a cohort
    likeness: Doubles  # (trials, measures) of what else the two sides share, such as a channel or words
    enrol_traits: Doubles  # (enrolments, traits): how each side looks to the model, whoever is speaking
    test_traits: Doubles  # (tests, traits)

    def extended(self, likeness: Doubles, enrol_traits: Doubles, test_traits: Doubles) -> "Scores":
        return replace(
            self,
            likeness=np.hstack([self.likeness, likeness]),
            enrol_traits=np.hstack([self.enrol_traits, enrol_traits]),
            test_traits=np.hstack([self.test_traits, test_traits]),
        )


class Scorer(Protocol):
    """A fitted system."""

    def scores(self, trials: Trials, progress: Progress) -> Scores:
        """A trial's scores must not depend on the other trials. Calibration learns the streams' weights."""

    def arrays(self) -> Arrays:
        """All that `Recipe.restore` needs."""

    def describe(self) -> dict[str, str]:
        """Headings and sentences for the system description."""


@dataclass(frozen=True)
class Setting:
    """What a form, or `hasr train --set`, needs to know about one setting."""

    name: str
    default: Value
    help: str
    choices: tuple[str, ...] = ()
    least: float | None = None
    most: float | None = None

    def parse(self, given: object) -> Value:
        text = str(given).strip()
        if isinstance(self.default, bool):
            return self._choose(text, TRUTHS, "yes or no")
        if self.choices:
            return self._choose(
                text, {c.lower(): c for c in self.choices}, f"one of {', '.join(self.choices)}"
            )
        if isinstance(self.default, str):
            return text
        least, most = self.least or 0, self.most or 1e9
        try:
            if least <= (number := type(self.default)(text)) <= most:
                return number
        except ValueError:
            pass
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        raise InputError(f"{self.name} must be {kind} from {least:g} to {most:g}, not “{text}”")

    def _choose(self, text: str, values: Mapping[str, Value], expected: str) -> Value:
        if text.lower() not in values:
            raise InputError(f"{self.name} must be {expected}, not “{text}”")
        return values[text.lower()]


def setting(default: Value, help: str, **limits: Any) -> Any:
    """A field of a recipe. `limits` are `choices`, or `least` and `most`."""
    return field(default=default, metadata={"help": help, **limits})


@dataclass(frozen=True, kw_only=True)
class Recipe(ABC):
    least_speech: float = setting(0.7, LEAST_SPEECH_HELP, least=0.2, most=600)
    speech_only: bool = setting(True, "Leave out what the trained detector does not take for speech")
    scenes: int = setting(
        240, "Simulated situations that calibration hears the background in", least=8, most=2000
    )
    adapt_starter: bool = setting(True, "Let a small background adapt the system's starter, if it has one")
    summed_enrol: bool = setting(False, "Enrolment recordings are calls with both speakers on one channel")
    summed_test: bool = setting(False, "Test recordings are calls with both speakers on one channel")

    @abstractmethod
    def front_ends(self) -> tuple[FrontEnd, ...]:
        """Those that the scorer will ask voices for. The first one measures the seconds of speech."""

    @abstractmethod
    def fit(self, voices: Sequence[Voice], seed: int, progress: Progress) -> Scorer:
        """Fit to background recordings, each with a speaker and a session. Cross-fitting calls it too."""

    @abstractmethod
    def restore(self, arrays: Arrays) -> Scorer: ...

    def prepared(self) -> Self:
        """Ready to fit: a pretrained network is fetched, checked and pinned by its hash."""
        return self

    def reader(self, cache: Cache) -> VoiceReader:
        return VoiceReader(self.front_ends(), self.least_speech, cache, self.speech_only)

    def options(self) -> list[Setting]:
        """The system's own settings, then the common ones, with this recipe's values as the defaults."""
        common = len(fields(Recipe))
        ordered = fields(self)[common:] + fields(self)[:common]
        return [Setting(each.name, getattr(self, each.name), **each.metadata) for each in ordered]

    def values(self) -> dict[str, Value]:
        return {option.name: option.default for option in self.options()}

    def overridden(self, overrides: Mapping[str, object]) -> Self:
        options = {option.name: option for option in self.options()}
        changes: dict[str, Any] = {}
        for written, value in overrides.items():
            name = written.strip().lower().replace("-", "_")
            if name not in options:
                raise InputError(f"there is no setting “{written}”; this system has {', '.join(options)}")
            changes[name] = options[name].parse(value)
        return replace(self, **changes)


def nested(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The reverse of `nested`."""
    return {name.removeprefix(f"{prefix}/"): a for name, a in arrays.items() if name.startswith(f"{prefix}/")}
