"""Anything that trials, recordings or judges can be filtered or broken down by."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.evaluation.arrays import Codes, Flags, cross, encode, representatives

NOT_GIVEN = "not given"
MOST_VALUES = 1000  # more than this is an id or a free remark, not something to group by
MOST_NUMBERS = 12  # more distinct numbers than this are cut into ranges
RANGES = 4


@dataclass(frozen=True)
class Attribute:
    labels: list[str]
    codes: NDArray[Any]  # for each trial, recording or judge, the place of its label

    @classmethod
    def of(cls, values: Sequence[object]) -> "Attribute":
        texts = [NOT_GIVEN if value in (None, "") else str(value) for value in values]
        distinct = set(texts)
        given = distinct - {NOT_GIVEN}
        if len(given) > MOST_NUMBERS and all(_NUMBER.fullmatch(text) for text in given):
            return cls._of_ranges(texts)
        labels = sorted(distinct, key=natural_order) if len(distinct) <= MOST_VALUES else list(distinct)
        place = {label: code for code, label in enumerate(labels)}
        return cls(labels, np.fromiter(map(place.__getitem__, texts), np.int64, len(texts)))

    @classmethod
    def _of_ranges(cls, texts: list[str]) -> "Attribute":
        numbers = np.array([np.nan if text == NOT_GIVEN else float(text) for text in texts])
        quantiles = np.nanquantile(numbers, np.arange(1, RANGES) / RANGES)
        cuts = np.unique([float(f"{cut:.4g}") for cut in quantiles])
        between = [f"{low:g} to under {high:g}" for low, high in pairwise(cuts)]
        labels = [f"under {cuts[0]:g}", *between, f"{cuts[-1]:g} or more", NOT_GIVEN]
        codes = np.where(np.isnan(numbers), len(cuts) + 1, np.searchsorted(cuts, numbers, "right"))
        return cls(labels, codes)

    def __getitem__(self, chosen: Flags | Codes) -> "Attribute":
        return Attribute(self.labels, self.codes[chosen])

    def among(self, labels: Iterable[str]) -> Flags:
        wanted = set(labels)
        return np.array([label in wanted for label in self.labels], bool)[self.codes]

    def present(self) -> list[str]:
        return [self.labels[code] for code in np.flatnonzero(np.bincount(self.codes))]

    def compact(self) -> "Attribute":
        """Without the labels that nothing has."""
        return Attribute(self.present(), encode(self.codes))

    def texts(self) -> list[str]:
        return [self.labels[code] for code in self.codes.tolist()]

    def against(self, other: "Attribute") -> "Attribute":
        """For the two sides of trials: "f" where they agree, and "mic / phone" where they do not."""
        pair = cross(self.codes, other.codes)
        examples = representatives(pair)
        sides = zip(self[examples].texts(), other[examples].texts(), strict=True)
        return Attribute.of([one if one == two else f"{one} / {two}" for one, two in sides])[pair]

    @property
    def is_useful(self) -> bool:
        return len(self.labels) <= MOST_VALUES and self.labels != [NOT_GIVEN]


def attributes_of(records: Sequence[Mapping[str, object]]) -> dict[str, Attribute]:
    names = dict.fromkeys(name for record in records for name in record)
    found = {name: Attribute.of([record.get(name) for record in records]) for name in names}
    return {name: attribute for name, attribute in found.items() if attribute.is_useful}


def natural_order(text: str) -> tuple[bool, float, list[tuple[str, int]]]:
    """Numbers by value, "L9" before "L10", and what is not given last."""
    value = float(text) if _NUMBER.fullmatch(text) else np.inf
    parts = re.findall(r"(\D*)(\d{0,18})", text.casefold())
    return text == NOT_GIVEN, value, [(letters, int(digits or -1)) for letters, digits in parts]


_NUMBER = re.compile(r"[+-]?\d{1,30}(\.\d+)?([eE][+-]?\d{1,2})?")
