"""Plots with two scales: DET curves, small multiples, trends, a scatter and a grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex

from engine.evaluation.arrays import Flags, Floats
from engine.evaluation.intervals import Interval, Intervals
from hasr.reports.figures.lettering import short, text_width
from hasr.reports.figures.plot import Plot, Scale
from hasr.reports.figures.sheet import MARGIN, WIDTH, Link, Sheet, names_width
from hasr.reports.figures.style import (
    DIFFERENT_SPEAKERS,
    INK,
    MUTED,
    RULE,
    SAME_SPEAKER,
    SERIES,
    SMALL_TYPE,
    TEAL,
    Fill,
    Stroke,
)
from hasr.reports.tables import Name

CLASSES = (SAME_SPEAKER, DIFFERENT_SPEAKERS)
CLASS_LINES = [replace(stroke, marker="") for stroke in CLASSES]


@dataclass(frozen=True)
class Det:
    name: Name
    false_alarms: Floats
    misses: Floats
    false_alarm_rate: Interval  # of its decisions
    miss_rate: Interval


@dataclass(frozen=True)
class ClassCurves:
    name: Name
    x: Floats
    same: Floats
    different: Floats
    title: str


@dataclass(frozen=True)
class Levels:
    name: Name
    labels: Sequence[str]
    rates: Intervals
    title: str


@dataclass(frozen=True)
class Trend:
    name: Name
    x: Floats
    series: Sequence[tuple[str, Intervals]]
    baseline: tuple[str, Floats] | None = None


def draw_det(sheet: Sheet, curves: Sequence[Det], smallest: float) -> None:
    low = next((rate for rate in (0.01, 0.005, 0.001, 0.0001) if rate <= smallest), 0.0001)
    worst = max(np.maximum(curve.false_alarms, curve.misses).min() for curve in curves)
    high = 0.6 if worst < 0.2 else 0.9
    across, up = Scale.probit(low, high, "False alarm rate (%)"), Scale.probit(low, high, "Miss rate (%)")
    plot = Plot(sheet, 0.72, sheet.y + 0.05, 4.3, 4.3, across, up)
    plot.frame(upright_rules=True)
    plot.segments(low, low, high, high, MUTED, 0.5)
    for place, (curve, stroke) in enumerate(zip(curves, SERIES, strict=False)):
        rates = np.array([curve.false_alarms, curve.misses])
        inside = ((rates >= low) & (rates <= high)).all(axis=0)
        near = np.convolve(inside, [1, 1, 1], "same") > 0
        false_alarms, misses = np.where(near, rates, np.nan)
        plot.curve(false_alarms, misses, replace(stroke, marker=""))
        x, y = curve.false_alarm_rate, curve.miss_rate
        plot.segments(
            [x.low, x.value], [y.value, y.low], [x.high, x.value], [y.value, y.high], stroke.colour, 0.6
        )
        plot.curve(x.value, y.value, stroke, markersize=6.5, mec="white", mew=0.6)
        line = plot.top + 0.1 + 0.36 * place
        sheet.curve(plot.right + np.array([0.25, 0.5, 0.75]), [line] * 3, stroke, markevery=[1])
        sheet.text(plot.right + 0.83, line, short(curve.name.text))
        sheet.text(
            plot.right + 0.83,
            line + 0.14,
            ", ".join(curve.name.marks),
            SMALL_TYPE,
            color=MUTED,
            style="italic",
        )
    sheet.y = plot.bottom + 0.5
    sheet.note(
        "Curves are ROC convex hulls. Markers are the decisions made, with 95% intervals; "
        "those off the scale lie on its edge."
    )


def draw_tippett(sheet: Sheet, panels: Sequence[ClassCurves]) -> None:
    sheet.legend(CLASS_LINES, 0.72)
    up = Scale.around([1], "Share at or above", percent=True, steps=4)
    scales = [(panel.name, Scale.around(panel.x, panel.title), up) for panel in panels]
    for plot, panel in zip(_multiples(sheet, scales), panels, strict=True):
        plot.segments(0, 0, 0, 1, MUTED, 0.6)
        x = np.concatenate([[-np.inf], panel.x, [np.inf]])
        for shares, stroke in zip((panel.same, panel.different), CLASS_LINES, strict=True):
            plot.curve(x, [1, *shares, 0], stroke, drawstyle="steps-pre")


def draw_distributions(sheet: Sheet, panels: Sequence[ClassCurves]) -> None:
    """`x` holds the edges of the bins."""
    sheet.legend(CLASS_LINES, 0.72)
    scales = [
        (
            p.name,
            Scale.around(p.x, p.title),
            Scale.around([p.same, p.different], "Share of answers", percent=True, steps=4),
        )
        for p in panels
    ]
    for plot, panel in zip(_multiples(sheet, scales), panels, strict=True):
        x = np.repeat(panel.x, 2)
        for shares, stroke in zip((panel.same, panel.different), CLASS_LINES, strict=True):
            outline = np.pad(np.repeat(shares, 2), 1)
            plot.band(x, np.zeros(len(x)), outline, stroke.colour, 0.2)
            plot.curve(x, outline, stroke, linewidth=1.1)


def draw_levels(sheet: Sheet, panels: Sequence[Levels]) -> None:
    lowest = min(np.nanmin([0.5, *panel.rates.low]) for panel in panels)
    up = Scale.around([1], "Correct", percent=True, steps=4 if lowest < 0.4 else 5)
    if lowest >= 0.4:
        up = up.cut(0.4, 1)
    scales = [
        (p.name, Scale(-0.5, len(p.labels) - 0.5, list(enumerate(p.labels)), p.title), up) for p in panels
    ]
    for plot, panel in zip(_multiples(sheet, scales), panels, strict=True):
        x = np.arange(len(panel.labels))
        plot.segments(-0.5, 0.5, len(x), 0.5, MUTED, 0.7, linestyle=(0, (3, 2)))
        plot.segments(x, panel.rates.low, x, panel.rates.high, TEAL, 1)
        plot.curve(x, panel.rates.value, SERIES[0], linewidth=0.8)
    sheet.note("Upright lines are 95% intervals; the dashed line is chance.")


def draw_trends(sheet: Sheet, panels: Sequence[Trend], across: Scale) -> None:
    strokes = [
        replace(stroke, name=name) for (name, _), stroke in zip(panels[0].series, SERIES, strict=False)
    ]
    baseline = Stroke(panels[0].baseline[0] if panels[0].baseline else "", INK, (0, (1, 1.5)))
    sheet.legend(strokes + [baseline] * bool(baseline.name), 0.72)
    highs = np.concatenate([rates.high for panel in panels for _, rates in panel.series])
    up = Scale.around(highs, "Errors", percent=True, steps=4)
    for plot, panel in zip(_multiples(sheet, [(p.name, across, up) for p in panels], 2), panels, strict=True):
        for (_, rates), stroke in zip(panel.series, strokes, strict=True):
            plot.band(panel.x, rates.low, rates.high, stroke.colour)
            plot.curve(panel.x, rates.value, stroke, markersize=3.5)
        if panel.baseline:
            plot.curve(panel.x, panel.baseline[1], baseline, linewidth=1.1)
    sheet.note("Bands are 95% intervals.")


def draw_scatter(
    sheet: Sheet, x: Floats, y: Floats, is_same: Flags, title: str, targets: Sequence[tuple[str, str]]
) -> None:
    """People's votes against a machine's scores. The first points lead to `targets`."""
    strokes = [replace(stroke, dashes="", hollow=stroke is DIFFERENT_SPEAKERS) for stroke in CLASSES]
    sheet.legend(strokes, 0.72)
    up = replace(
        Scale.around([1], "Share of people who said same", percent=True, steps=4), low=-0.04, high=1.04
    )
    plot = Plot(sheet, 0.72, sheet.y, WIDTH - 0.95, 3.3, Scale.around(x, title, steps=8), up)
    plot.frame()
    plot.segments([0, -np.inf], [-1, 0.5], [0, np.inf], [2, 0.5], MUTED, 0.7, linestyle=(0, (3, 2)))
    for chosen, stroke in zip((is_same, ~is_same), strokes, strict=True):
        plot.curve(x[chosen], y[chosen], stroke, markersize=5 if len(x) < 500 else 2.5, alpha=0.85)
    for left, top, (url, title) in zip(plot.x(x) - 0.05, plot.y(y) - 0.05, targets, strict=False):
        sheet.links.append(Link((left, top, 0.1, 0.1), url, title))
    sheet.y = plot.bottom + 0.5


def draw_grid(sheet: Sheet, names: Sequence[Name], values: Floats) -> None:
    """The lower triangle of a table of values up to 1, each written in its cell."""
    numbered = [Name(f"{short(name.text, 2)} [{place + 1}]", name.marks) for place, name in enumerate(names)]
    left, top = names_width(numbered) + 0.1, sheet.y
    width, height = min(0.75, (WIDTH - MARGIN - left) / len(names)), 0.29
    shades = LinearSegmentedColormap.from_list("", ["#f4f7f6", "#7db5b5", "#134247"], 12)
    for row, name in enumerate(numbered):
        y = top + row * height
        sheet.name(left - 0.08, y + height / 2, name)
        sheet.text(left + (row + 0.5) * width, y + height / 2, f"[{row + 1}]", ha="center", color=MUTED)
        for column, value in enumerate(values[row, :row]):
            text = "–" if np.isnan(value) else f"{value:.2f}".replace("0.", ".").replace("-", "−")
            if text_width("−.00", SMALL_TYPE) < width:
                colour = "white" if value > 0.62 else INK
                sheet.text(
                    left + (column + 0.5) * width, y + height / 2, text, SMALL_TYPE, ha="center", color=colour
                )
    rows, columns = np.tril_indices(len(names), -1)
    colours = np.array(
        [RULE if np.isnan(value) else to_hex(shades(max(value, 0.0))) for value in values[rows, columns]]
    )
    for colour in np.unique(colours):
        x, y = left + columns[colours == colour] * width, top + rows[colours == colour] * height
        sheet.boxes(x + 0.008, y + 0.008, x + width - 0.008, y + height - 0.008, Fill("", colour))
    sheet.y = top + len(names) * height + 0.1


def _multiples(
    sheet: Sheet, panels: Sequence[tuple[Name, Scale, Scale]], most_across: int = 3
) -> Iterator[Plot]:
    columns = 2 if len(panels) == 4 else min(len(panels), most_across)
    pitch, height = min((WIDTH - 2 * MARGIN) / columns, 6.2), (2.6, 2.0, 1.55)[columns - 1]
    top, heading = sheet.y, 0.42 if any(name.marks for name, _, _ in panels) else 0.29
    for place, (name, across, up) in enumerate(panels):
        row, column = divmod(place, columns)
        left, y = MARGIN + 0.6 + column * pitch, top + row * (height + heading + 0.5)
        sheet.text(left, y + 0.08, short(name.text, 0.9 * (pitch - 0.6)), weight="bold")
        sheet.text(left, y + 0.23, ", ".join(name.marks), SMALL_TYPE, color=MUTED, style="italic")
        plot = Plot(
            sheet, left, y + heading, pitch - 0.72, height, across, replace(up, title=up.title * (not column))
        )
        plot.frame()
        sheet.y = plot.bottom + 0.5
        yield plot
