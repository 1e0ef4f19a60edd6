"""Errors as a share of trials: misses in blue, then false alarms in red."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.evaluation.arrays import Floats
from engine.evaluation.intervals import Interval
from hasr.reports.figures.lettering import short_label, text_width
from hasr.reports.figures.plot import Plot, Scale
from hasr.reports.figures.sheet import MARGIN, WIDTH, Link, Sheet, names_width
from hasr.reports.figures.style import (
    FALSE_ALARM,
    INK,
    INTERVAL,
    MISS,
    MUTED,
    RULE,
    SERIES,
    SMALL_TYPE,
    Stroke,
)
from hasr.reports.tables import Name, percent

ROW, HEADING_ROW = 0.29, 0.26
RATE_WIDTH = 0.55
MOST_WHISKERS = 150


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
    remark: str = ""


@dataclass(frozen=True)
class Crowd:
    name: Name
    bars: Sequence[ErrorBar]
    order: str
    beside: Sequence[tuple[Name, float]]  # machines that had the same trials, with their errors


def draw_error_bars(
    sheet: Sheet, blocks: Sequence[Block], axis_title: str = "Errors, as a share of trials"
) -> None:
    bars = [bar for block in blocks for bar in block.bars]
    left = names_width([bar.name for bar in bars]) + 0.1
    right = WIDTH - MARGIN - max(text_width(bar.counts, SMALL_TYPE) for bar in bars) - RATE_WIDTH - 0.12
    sheet.legend([MISS, FALSE_ALARM, INTERVAL], left)
    top, middles = sheet.y, []
    for block in blocks:
        heading = short_label(block.heading, 3.6)
        sheet.text(MARGIN, sheet.y + 0.15, heading, weight="bold")
        if block.remark:
            after = MARGIN + text_width(heading, weight="bold") + 0.1
            sheet.text(after, sheet.y + 0.16, block.remark, SMALL_TYPE, color=MUTED)
        sheet.y += HEADING_ROW
        for bar in block.bars:
            middles.append(sheet.y + ROW / 2)
            sheet.name(left - 0.08, middles[-1], bar.name)
            sheet.text(right + RATE_WIDTH, middles[-1], percent(bar.error.value), SMALL_TYPE, ha="right")
            sheet.text(right + RATE_WIDTH + 0.1, middles[-1], bar.counts, SMALL_TYPE, color=MUTED)
            sheet.links.append(Link((MARGIN, sheet.y, WIDTH - 2 * MARGIN, ROW), bar.name.url, bar.title))
            sheet.y += ROW
    misses, errors, low, high = _columns(bars)
    across = Scale.around(high, axis_title, percent=True)
    plot = Plot(sheet, left, top, right - left, sheet.y - top + 0.04, across, Scale(0, 1))
    y = np.array(middles)
    plot.frame()
    for tick, _ in across.ticks:
        sheet.segments(plot.x(tick), y - ROW / 2, plot.x(tick), y + ROW / 2, RULE, 0.5, layer=0.5)
    sheet.boxes(left, y - 0.1, plot.x(misses), y + 0.05, MISS)
    sheet.boxes(plot.x(misses), y - 0.1, plot.x(errors), y + 0.05, FALSE_ALARM)
    sheet.segments(
        plot.x(low), y + 0.085, plot.x(high), y + 0.085, INK, 0.8, marker="|", markersize=3, mew=0.8
    )
    sheet.y = plot.bottom + 0.48


def draw_crowds(sheet: Sheet, crowds: Sequence[Crowd]) -> None:
    """Hundreds of listeners as upright bars, with a level line for each machine. Groups share a scale."""
    heights = [bar.error.high for crowd in crowds for bar in crowd.bars]
    heights += [error for crowd in crowds for _, error in crowd.beside]
    for crowd in crowds:
        _draw_crowd(sheet, crowd, Scale.around(heights, "Errors", percent=True))


def _draw_crowd(sheet: Sheet, crowd: Crowd, up: Scale) -> None:
    left, size = 0.72, len(crowd.bars)
    sheet.heading(short_label(crowd.name, 5))
    lines = [
        Stroke(short_label(name), INK, series.dashes)
        for (name, _), series in zip(crowd.beside, SERIES[1:], strict=False)
    ]
    whiskers = size <= MOST_WHISKERS
    bounds = Stroke("95% bounds", INK, "", ".")
    sheet.legend([MISS, FALSE_ALARM, INTERVAL if whiskers else bounds, *lines], left)
    misses, errors, low, high = _columns(crowd.bars)
    plot = Plot(sheet, left, sheet.y, WIDTH - MARGIN - left, 1.7, Scale(0, size, title=crowd.order), up)
    plot.frame()
    middle, half = np.arange(size) + 0.5, 0.38 if whiskers else 0.52  # thin bars overlap, to hide their seams
    plot.boxes(middle - half, 0, middle + half, misses, MISS)
    plot.boxes(middle - half, misses, middle + half, errors, FALSE_ALARM)
    if whiskers:
        plot.segments(middle, low, middle, high, INK, 0.7 if size < 60 else 0.4)
    else:
        plot.curve(np.tile(middle, 2), np.append(low, high), bounds, markersize=1.8, mew=0)
    for stroke, (_, error) in zip(lines, crowd.beside, strict=True):
        plot.segments(0, error, size, error, "white", 2.4)
        plot.curve([0, size], [error, error], stroke, linewidth=1.2)
    plot.link_columns([(bar.name.url, bar.title) for bar in crowd.bars])
    sheet.y = plot.bottom + 0.4


def _columns(bars: Sequence[ErrorBar]) -> Floats:
    return np.array(
        [(bar.misses, bar.misses + bar.false_alarms, bar.error.low, bar.error.high) for bar in bars]
    ).T
