"""A rectangle of a sheet with a scale along each side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from scipy.special import ndtri

from engine.evaluation.arrays import Floats
from hasr.reports.figures.sheet import Link, Sheet
from hasr.reports.figures.style import MUTED, RULE, SMALL_TYPE, Fill, Stroke


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]] = ()
    title: str = ""
    warp: Callable[[Any], Any] = np.asarray

    @classmethod
    def around(
        cls, values: ArrayLike, title: str = "", *, percent: bool = False, steps: int = 5, whole: bool = False
    ) -> "Scale":
        """Round limits that hold zero and every finite value."""
        numbers = np.append(np.asarray(values, float), 0)
        low, high = (float(end(numbers[np.isfinite(numbers)])) for end in (np.min, np.max))
        locator = MaxNLocator(steps, steps=[1, 2, 2.5, 5, 10], integer=whole)
        ticks = np.asarray(locator.tick_values(low, high if high - low > 1e-9 else 1)).round(12) + 0.0
        labels = [(f"{100 * tick:g}%" if percent else f"{tick:g}").replace("-", "−") for tick in ticks]
        return cls(ticks[0], ticks[-1], list(zip(ticks.tolist(), labels, strict=True)), title)

    @classmethod
    def probit(cls, low: float, high: float, title: str) -> "Scale":
        percents = (0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80, 90, 95)
        ticks = [(tick / 100, f"{tick:g}") for tick in percents if low <= tick / 100 <= high]
        return cls(low, high, ticks, title, ndtri)

    def cut(self, low: float, high: float) -> "Scale":
        ticks = [tick for tick in self.ticks if low <= tick[0] <= high]
        return replace(self, low=low, high=high, ticks=ticks)

    def shares(self, values: ArrayLike) -> Floats:
        """How far along each value lies. One beyond an end is held at that end."""
        low, high = self.warp(self.low), self.warp(self.high)
        return (self.warp(np.clip(np.asarray(values, float), self.low, self.high)) - low) / (high - low)


@dataclass(frozen=True)
class Plot:
    sheet: Sheet
    left: float
    top: float
    width: float
    height: float
    across: Scale
    up: Scale

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def x(self, values: ArrayLike) -> Any:
        return self.left + self.width * self.across.shares(values)

    def y(self, values: ArrayLike) -> Any:
        return self.bottom - self.height * self.up.shares(values)

    def frame(self, *, upright_rules: bool = False) -> None:
        sheet = self.sheet
        if self.up.ticks:
            levels = self.y([value for value, _ in self.up.ticks])
            sheet.segments(self.left, levels, self.right, levels, RULE, 0.5, layer=0.5)
            for level, (_, label) in zip(levels, self.up.ticks, strict=True):
                sheet.text(self.left - 0.06, level, label, SMALL_TYPE, ha="right", color=MUTED)
        places = self.x([value for value, _ in self.across.ticks])
        if upright_rules:
            sheet.segments(places, self.top, places, self.bottom, RULE, 0.5, layer=0.5)
        for place, (_, label) in zip(places, self.across.ticks, strict=True):
            sheet.text(place, self.bottom + 0.11, label, SMALL_TYPE, ha="center", color=MUTED)
        sheet.segments(self.left, self.bottom, self.right, self.bottom, MUTED, 0.6)
        if self.across.title:
            below = 0.3 if self.across.ticks else 0.14
            sheet.text(self.left + self.width / 2, self.bottom + below, self.across.title, ha="center")
        if self.up.title:
            sheet.text(self.left - 0.47, self.top + self.height / 2, self.up.title, ha="center", rotation=90)

    def boxes(self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, fill: Fill) -> None:
        self.sheet.boxes(self.x(x0), self.y(y0), self.x(x1), self.y(y1), fill)

    def segments(
        self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, *style: Any, **more: Any
    ) -> None:
        self.sheet.segments(self.x(x0), self.y(y0), self.x(x1), self.y(y1), *style, **more)

    def curve(self, x: ArrayLike, y: ArrayLike, stroke: Stroke, **style: Any) -> None:
        self.sheet.curve(self.x(x), self.y(y), stroke, **style)

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, alpha: float = 0.14) -> None:
        across = self.x(x)
        outline = np.column_stack(
            [np.append(across, across[::-1]), np.append(self.y(low), self.y(high)[::-1])]
        )
        self.sheet.shape(Path(outline[~np.isnan(outline).any(axis=1)]), Fill("", colour), alpha)

    def link_columns(self, targets: Sequence[tuple[str, str]], bottom: float | None = None) -> None:
        """Column i, from i to i + 1 across, leads to the i-th address and shows its title."""
        edges, height = self.x(np.arange(len(targets) + 1)).tolist(), (bottom or self.bottom) - self.top
        for place, (url, title) in enumerate(targets):
            self.sheet.links.append(
                Link((edges[place], self.top, edges[place + 1] - edges[place], height), url, title)
            )
