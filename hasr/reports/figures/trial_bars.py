"""A bar for each trial, as in NIST's talk, with a strip beneath for each machine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.evaluation.arrays import Floats, ratio
from hasr.reports.figures.lettering import short, text_width
from hasr.reports.figures.plot import Plot, Scale
from hasr.reports.figures.sheet import MARGIN, WIDTH, Sheet, names_width
from hasr.reports.figures.style import CORRECT, MUTED, SMALL_TYPE, Fill
from hasr.reports.tables import Name

MOST_BARS = 400  # beyond this, neighbouring trials share a bar
MOST_NAMED_BARS = 45


@dataclass(frozen=True)
class TrialBars:
    title: str
    fills: Sequence[Fill]  # from the bottom up
    counts: Floats  # (fills, trials)
    strips: Sequence[tuple[Name, Floats]]  # each like `counts`
    names: Sequence[str]  # these two are empty when trials share bars
    targets: Sequence[tuple[str, str]]


def draw_trial_bars(sheet: Sheet, rows: Sequence[TrialBars], direction: str) -> None:
    left = max(0.72, names_width([name for name, _ in rows[0].strips]) + 0.08)
    used = [
        fill
        for row in rows
        for place, fill in enumerate(row.fills)
        if not fill.hatch or row.counts[place].any() or any(counts[place].any() for _, counts in row.strips)
    ]
    ordered = sorted(dict.fromkeys(used), key=lambda fill: (bool(fill.hatch), fill != CORRECT))
    sheet.legend(ordered, left)
    most = max(row.counts.shape[1] for row in rows)
    answers = np.unique(np.concatenate([row.counts.sum(axis=0) for row in rows]))
    each = answers[0] if len(answers) == 1 and most <= MOST_BARS else None
    for row in rows:
        slots = max(most, 5) if most <= 20 else min(row.counts.shape[1], MOST_BARS)
        _draw_row(sheet, row, left, max(slots, 20 * (most > 20)), each)
    sheet.text((left + WIDTH - MARGIN) / 2, sheet.y, direction, ha="center")
    sheet.y += 0.2


def _draw_row(sheet: Sheet, row: TrialBars, left: float, slots: int, answers_each: float | None) -> None:
    sheet.heading(row.title, left)
    if answers_each:
        step = next(n for n in (4, 5, 3, 2, 1) if answers_each % n == 0)
        ticks = [(i / step, f"{answers_each * i / step:g}") for i in range(step + 1)]
        up = Scale(0, 1, ticks, "Answers")
    else:
        up = Scale.around([1], "Share of answers", percent=True, steps=4)
    plot = Plot(sheet, left, sheet.y, WIDTH - MARGIN - left, 1.45, Scale(0, slots), up)
    plot.frame()
    _stack(plot, row.fills, row.counts)
    sheet.y = plot.bottom + 0.07
    for name, counts in row.strips:
        pitch = 0.3 if name.marks else 0.18
        _stack(
            Plot(sheet, left, sheet.y + pitch / 2 - 0.065, plot.width, 0.13, plot.across, up),
            row.fills,
            counts,
        )
        sheet.name(left - 0.06, sheet.y + pitch / 2, name)
        sheet.y += pitch
    plot.link_columns(row.targets, sheet.y)
    if 0 < len(row.names) <= MOST_NAMED_BARS:
        _name_bars(plot, [short(name, 1.4) for name in row.names])
    sheet.y += 0.16


def _stack(plot: Plot, fills: Sequence[Fill], counts: Floats) -> None:
    if counts.shape[1] > MOST_BARS:
        counts = np.add.reduceat(counts, np.arange(MOST_BARS) * counts.shape[1] // MOST_BARS, axis=1)
    tops = ratio(np.cumsum(counts, axis=0), counts.sum(axis=0))
    place = np.arange(counts.shape[1])
    gap = 0.1 if plot.across.high <= 150 else -0.02  # thin bars overlap, or their seams would shimmer
    for fill, bottom, top in zip(fills, [0, *tops[:-1]], tops, strict=True):
        plot.boxes(place + gap, bottom, place + 1 - gap, top, fill)


def _name_bars(plot: Plot, names: list[str]) -> None:
    sheet, longest = plot.sheet, max(text_width(name, SMALL_TYPE) for name in names)
    level = longest < 0.92 * plot.width / plot.across.high
    style = {"ha": "center"} if level else {"ha": "right", "rotation": 90}
    for x, name in zip(plot.x(np.arange(len(names)) + 0.5), names, strict=True):
        sheet.text(x, sheet.y + 0.04 + 0.03 * level, name, SMALL_TYPE, color=MUTED, **style)
    sheet.y += 0.14 if level else longest + 0.04
