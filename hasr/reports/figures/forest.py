"""Some columns of a table, drawn as points with their intervals."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.evaluation.arrays import Floats
from hasr.reports.figures.lettering import short_label
from hasr.reports.figures.plot import Plot, Scale
from hasr.reports.figures.sheet import MARGIN, WIDTH, Link, Sheet, names_width
from hasr.reports.figures.style import BLUE, INK, MUTED, RED, SMALL_TYPE, TEAL, WASH, Fill, Stroke
from hasr.reports.tables import Measure, Name, Points, Rate, Row

ROW, GAP = 0.29, 0.36
MOST_ROWS = 60
COLOURS = {"Miss rate": BLUE, "False alarm rate": RED}


def draw_forest(
    sheet: Sheet,
    rows: Sequence[Row],
    columns: Sequence[str],
    *,
    label: str = "Judge",
    under: str = "",
    marked: Mapping[str, float] | None = None,
) -> None:
    """Rows are named by their `label` cell, and gathered `under` another. `marked` values get a line."""
    left_out, rows = len(rows) - MOST_ROWS, rows[:MOST_ROWS]
    names = [_as_name(row[label]) for row in rows]
    left, titles = names_width(names) + 0.22, sheet.y + 0.1
    top = sheet.y = sheet.y + 0.26
    middles, heading = [], None
    for row, name in zip(rows, names, strict=True):
        if under and row[under] != heading:
            heading = row[under]
            sheet.boxes(MARGIN, sheet.y + 0.02, WIDTH - MARGIN, sheet.y + 0.24, Fill("", WASH))
            sheet.text(MARGIN + 0.05, sheet.y + 0.13, short_label(_as_name(heading), 5), weight="bold")
            sheet.y += 0.26
        middles.append(sheet.y + ROW / 2)
        sheet.name(left - 0.2, middles[-1], name)
        sheet.links.append(Link((MARGIN, sheet.y, WIDTH - 2 * MARGIN, ROW), name.url, str(name)))
        sheet.y += ROW

    width = (WIDTH - MARGIN - 0.12 - left + GAP) / len(columns) - GAP
    measures = {name: [cell for row in rows if isinstance(cell := row[name], Measure)] for name in columns}
    # Rates side by side share a scale, since a reader compares them by eye.
    rates = [cell for cells in measures.values() for cell in cells if isinstance(cell, Rate)]
    for place, (column, cells) in enumerate(measures.items()):
        value, low, high = _numbers(cells)
        reference = (marked or {}).get(column, np.nan)
        across = _scale(rates if isinstance(cells[0], Rate) else cells, reference, width)
        plot = Plot(sheet, left + place * (width + GAP), top, width, sheet.y - top, across, Scale(0, 1))
        plot.frame(upright_rules=True)
        sheet.text(plot.left + width / 2, titles, column, ha="center", weight="bold")
        plot.segments(reference, 0, reference, 1, INK, 0.7, linestyle=(0, (3, 2)))
        y, colour = np.array(middles), COLOURS.get(column, TEAL)
        sheet.segments(plot.x(low), y, plot.x(high), y, colour, 1.3)
        sheet.curve(plot.x(value), y, Stroke("", colour, "", "o"), markersize=5.5, mec="white", mew=0.6)
        for beyond, end, arrow in ((low < across.low, plot.left, "<"), (high > across.high, plot.right, ">")):
            sheet.curve(np.where(beyond, end, np.nan), y, Stroke("", colour, "", arrow), markersize=3)
        for cell, middle in zip(cells, middles, strict=True):
            if not cell.interval.defined:
                sheet.text(plot.left + 0.04, middle, cell.otherwise, SMALL_TYPE, color=MUTED, style="italic")
    sheet.y += 0.3
    sheet.note("Lines are 95% intervals." + f" The table has {left_out:,} more rows." * (left_out > 0))


def _numbers(cells: Sequence[Measure]) -> Floats:
    return np.array([(cell.interval.value, cell.interval.low, cell.interval.high) for cell in cells]).T


def _scale(cells: Sequence[Measure], reference: float, width: float) -> Scale:
    value, *ends = (numbers[np.isfinite(numbers)] for numbers in _numbers(cells))
    percent = isinstance(cells[0], Rate | Points)
    reach = 1 if percent else 3 * np.abs(value).max(initial=1)  # one wild bound must not flatten the rest
    held = np.concatenate(
        [value, np.clip(np.concatenate(ends), -reach, reach), np.nan_to_num([reference, 0])]
    )
    scale = Scale.around(held, percent=percent, steps=int(np.clip(width / 0.3, 3, 7)))
    if not np.ptp(held):
        return scale
    return scale.cut(max(scale.low, 1.12 * held.min()), min(scale.high, 1.12 * held.max()))


def _as_name(cell: object) -> Name:
    return cell if isinstance(cell, Name) else Name(str(cell))
