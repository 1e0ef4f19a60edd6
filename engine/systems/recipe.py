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
from engine.systems.voices import Voice

Arrays = dict[str, NDArray[Any]]
Indices = NDArray[np.intp]
Value = bool | int | float | str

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

    def take(self, rows: NDArray[Any]) -> "Trials":
        return replace(self, enrol=self.enrol[rows], test=self.test[rows]).compacted()


class Scorer(Protocol):
    """A fitted system."""

    def scores(self, trials: Trials, progress: Progress) -> NDArray[np.float64]:
        """(trials, streams) raw scores, higher for the same speaker. Calibration learns the streams' weights.

        A trial's score must not depend on the other trials.
        """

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
    least_speech: float = setting(
        1.5, "Seconds of speech below which there is no decision", least=0.5, most=600
    )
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
