"""A view's numbers, once, in a form that both a page and a CSV can show."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from engine.evaluation.intervals import Interval

UNDEFINED = "undefined"
BLOCK_ROWS = 100_000


@dataclass(frozen=True)
class Name:
    text: str
    marks: tuple[str, ...] = ()
    url: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({', '.join(self.marks)})" if self.marks else self.text


@dataclass(frozen=True)
class Measure:
    """A figure with its 95% interval."""

    interval: Interval
    otherwise: str = UNDEFINED  # what to say when it has no value

    def number(self, value: float) -> str:
        text = f"{value:.3f}" if abs(value) < 10 else f"{value:.3g}"
        return text.replace("-", "−").replace("inf", "∞")

    @property
    def value(self) -> str:
        return self.number(self.interval.value) if self.interval.defined else self.otherwise

    @property
    def bounds(self) -> str:
        low, high = self.interval.low, self.interval.high
        return "" if math.isnan(low + self.interval.value) else f"{self.number(low)} to {self.number(high)}"

    def __str__(self) -> str:
        return f"{self.value} (95% interval {self.bounds})" if self.bounds else self.value


class Rate(Measure):
    def number(self, value: float) -> str:
        return percent(value)


class Points(Measure):
    """A difference between two rates."""

    def number(self, value: float) -> str:
        return percent(value).removesuffix("%")


class Share(float):
    def __str__(self) -> str:
        return percent(float(self))


class Number(float):
    def __str__(self) -> str:
        return "" if math.isnan(self) else f"{float(self):.4g}".replace("-", "−")


class PValue(float):
    def __str__(self) -> str:
        return UNDEFINED if math.isnan(self) else "< 0.001" if self < 0.001 else f"{float(self):.3f}"


Cell = Name | Measure | str | int | float | None
Row = Mapping[str, Cell]


@dataclass(frozen=True)
class Table:
    """Rows are made when asked for, so that a page of a million costs no more than a page of fifteen."""

    size: int
    rows: Callable[[slice], Sequence[Row]]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Table":
        return cls(len(rows), rows.__getitem__)

    def header(self) -> list[str]:
        return [
            heading + suffix
            for row in self.rows(slice(0, 1))
            for heading, cell in row.items()
            for suffix in (("", " low", " high") if isinstance(cell, Measure) else ("",))
        ]

    def flat_rows(self) -> Iterator[list[object]]:
        """Plain values to go under `header`. Rates are fractions, and NaN is undefined."""
        for start in range(0, self.size, BLOCK_ROWS):
            for row in self.rows(slice(start, start + BLOCK_ROWS)):
                yield [value for cell in row.values() for value in _plain(cell)]


def percent(share: float) -> str:
    if math.isnan(share):
        return UNDEFINED
    return (f"{100 * share:.2g}%" if 0 < abs(share) < 0.001 else f"{share:.1%}").replace("-", "−")


def _plain(cell: Cell) -> tuple[object, ...]:
    if isinstance(cell, Measure):
        return cell.interval.value, cell.interval.low, cell.interval.high
    return (str(cell) if isinstance(cell, Name) else float(cell) if isinstance(cell, float) else cell,)
