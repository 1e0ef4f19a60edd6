"""Errors as a share of trials: misses in blue, then false alarms in red."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.evaluation.arrays import Floats
from engine.evaluation.intervals import Interval
from hasr.reports.figures.plot import Plot, Scale
from hasr.reports.figures.sheet import MARGIN, WIDTH, Link, Sheet, names_width, short_label, text_width
from hasr.reports.figures.style import (
    FALSE_ALARM,
    INK,
    INTERVAL,
    MISS,
    MUTED,
    RULE,
    SERIES,
    SMALL_TYPE,
    Fill,
    Stroke,
)
from hasr.reports.tables import Name

ROW, HEADING_ROW = 0.29, 0.26


@dataclass(frozen=True)
class ErrorBar:
    name: Name
    misses: float  # both as shares of all decided trials, so that they add up to `error`
    false_alarms: float
    error: Interval
    counts: str

    @property
    def title(self) -> str:
        return f"{self.name}: {self.counts}"


@dataclass(frozen=True)
class Block:
    heading: Name
    bars: Sequence[ErrorBar]


def draw_error_bars(
    sheet: Sheet, blocks: Sequence[Block], axis_title: str = "Errors, as a share of trials"
) -> None:
    bars = [bar for block in blocks for bar in block.bars]
    left = names_width([bar.name for bar in bars]) + 0.1
    right = WIDTH - MARGIN - max(text_width(bar.counts, SMALL_TYPE) for bar in bars) - 0.2
    sheet.legend([MISS, FALSE_ALARM, INTERVAL], left)
    top, middles = sheet.y, []
    for block in blocks:
        if block.heading.text:
            sheet.text(MARGIN, sheet.y + 0.15, short_label(block.heading, 90), weight="bold")
            sheet.y += HEADING_ROW
        for bar in block.bars:
            middles.append(sheet.y + ROW / 2)
            sheet.name(left - 0.08, middles[-1], bar.name)
            sheet.text(right + 0.15, middles[-1], bar.counts, SMALL_TYPE, color=MUTED)
            sheet.links.append(Link((MARGIN, sheet.y, WIDTH - 2 * MARGIN, ROW), bar.name.url, bar.title))
            sheet.y += ROW
    misses, errors, low, high = _columns(bars)
    across = Scale.around(high, axis_title, percent=True)
    plot, y = (
        Plot(sheet, left, top, right - left, sheet.y - top + 0.04, across, Scale(0, 1)),
        np.array(middles),
    )
    plot.frame()
    for tick, _ in across.ticks:
        sheet.segments(plot.x(tick), y - ROW / 2, plot.x(tick), y + ROW / 2, RULE, 0.5, layer=0.5)
    sheet.boxes(left, y - 0.1, plot.x(misses), y + 0.05, MISS)
    sheet.boxes(plot.x(misses), y - 0.1, plot.x(errors), y + 0.05, FALSE_ALARM)
    sheet.segments(
        plot.x(low), y + 0.085, plot.x(high), y + 0.085, INK, 0.8, marker="|", markersize=3, mew=0.8
    )
    sheet.y = plot.bottom + 0.48


def draw_crowd(
    sheet: Sheet, heading: str, bars: Sequence[ErrorBar], order: str, beside: Sequence[tuple[Name, float]]
) -> None:
    """Hundreds of listeners as upright bars, with a level line for each machine that had the same trials."""
    left = 0.72
    sheet.heading(heading)
    lines = [
        Stroke(short_label(name), INK, series.dashes)
        for (name, _), series in zip(beside, SERIES[1:], strict=False)
    ]
    doubt = Fill("95% interval", "#e3e5e3")
    sheet.legend([MISS, FALSE_ALARM, doubt, *lines], left)
    misses, errors, low, high = _columns(bars)
    up = Scale.around([*high, *(error for _, error in beside)], "Errors", percent=True, steps=4)
    plot = Plot(sheet, left, sheet.y, WIDTH - MARGIN - left, 1.7, Scale(0, len(bars), title=order), up)
    plot.frame()
    gap = 0.12 if len(bars) <= 150 else -0.02
    start, end = np.arange(len(bars)) + gap, np.arange(len(bars)) + 1 - gap
    plot.boxes(start, errors, end, high, doubt)
    plot.boxes(start, 0, end, misses, MISS)
    plot.boxes(start, misses, end, errors, FALSE_ALARM)
    plot.segments(start, low, end, low, "white", 0.7)
    for stroke, (_, error) in zip(lines, beside, strict=False):
        plot.segments(0, error, len(bars), error, "white", 2.4)
        plot.curve([0, len(bars)], [error, error], stroke, linewidth=1.2)
    plot.link_columns([(bar.name.url, bar.title) for bar in bars])
    sheet.y = plot.bottom + 0.36


def _columns(bars: Sequence[ErrorBar]) -> Floats:
    return np.array(
        [(bar.misses, bar.misses + bar.false_alarms, bar.error.low, bar.error.high) for bar in bars]
    ).T
