"""A figure laid out in inches, from the top down.

Matplotlib's own layout, legends and ticks would take several times as long as everything else on a page.
"""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, ScaledTranslation, Transform
from numpy.typing import ArrayLike

from hasr.reports.figures.lettering import Line, printable, short, text_width
from hasr.reports.figures.style import INK, MUTED, SMALL_TYPE, TYPE_SIZE, Fill, Stroke
from hasr.reports.tables import Name

WIDTH, MARGIN = 8.5, 0.12


@dataclass(frozen=True)
class Link:
    box: tuple[float, float, float, float]  # left, top, width and height
    url: str
    title: str


class Sheet:
    def __init__(self) -> None:
        self.figure = Figure((WIDTH, 1))
        from_top_left = ScaledTranslation(0, 1, self.figure.transFigure)  # type: ignore[arg-type]
        self.inches: Transform = Affine2D().scale(1, -1) + self.figure.dpi_scale_trans + from_top_left
        self.y = MARGIN  # where the next thing goes
        self.links: list[Link] = []

    def finished(self) -> Figure:
        self.figure.set_size_inches(WIDTH, self.y + MARGIN)
        return self.figure

    def text(self, x: float, y: float, text: str, size: float = TYPE_SIZE, **style: Any) -> None:
        """`y` is the middle of the line."""
        if text:
            self._add(Line(x, y, printable(text), size=size, rotation_mode="anchor", **style), 3)

    def name(self, right: float, y: float, name: Name) -> None:
        """A row's label. A long name is shortened; its marks, beneath it, never are."""
        self.text(right, y - 0.06 * bool(name.marks), short(name.text), ha="right")
        if name.marks:
            self.text(
                right, y + 0.075, ", ".join(name.marks), SMALL_TYPE, ha="right", color=MUTED, style="italic"
            )

    def boxes(self, left: ArrayLike, top: ArrayLike, right: ArrayLike, bottom: ArrayLike, fill: Fill) -> None:
        """Any number of rectangles as one path."""
        x0, y0, x1, y1 = np.broadcast_arrays(*np.atleast_1d(left, top, right, bottom))
        corners = np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]).transpose(2, 0, 1)
        corners = corners[np.abs((x1 - x0) * (y1 - y0)) > 0]
        if len(corners):
            self.shape(Path.make_compound_path_from_polys(corners), fill)

    def shape(self, path: Path, fill: Fill, alpha: float | None = None) -> None:
        outline = (
            {"hatch": fill.hatch, "edgecolor": MUTED, "linewidth": 0.3} if fill.hatch else {"linewidth": 0}
        )
        self._add(PathPatch(path, facecolor=fill.colour, alpha=alpha, snap=False, **outline), 1)

    def segments(
        self,
        x0: ArrayLike,
        y0: ArrayLike,
        x1: ArrayLike,
        y1: ArrayLike,
        colour: str = INK,
        width: float = 0.8,
        **style: Any,
    ) -> None:
        """Any number of straight lines as one."""
        ends = np.broadcast_arrays(*np.atleast_1d(x0, x1, np.nan, y0, y1, np.nan))
        x, y = (np.column_stack(axis).ravel() for axis in (ends[:3], ends[3:]))
        layer = style.pop("layer", 2)
        self._add(Line2D(x, y, color=colour, linewidth=width, solid_capstyle="butt", **style), layer)

    def curve(self, x: ArrayLike, y: ArrayLike, stroke: Stroke, **style: Any) -> None:
        face = "white" if stroke.hollow else stroke.colour
        look: dict[str, Any] = {
            "color": stroke.colour,
            "linestyle": stroke.dashes,
            "marker": stroke.marker,
            "mfc": face,
        }
        look.update({"mew": 0.9, **style})
        self._add(Line2D(np.atleast_1d(x), np.atleast_1d(y), **look), 2)

    def heading(self, text: str, left: float = MARGIN) -> None:
        self.text(left, self.y + 0.1, text, weight="bold")
        self.y += 0.27

    def legend(self, entries: Iterable[Fill | Stroke], left: float = MARGIN) -> None:
        x, y = left, self.y + 0.08
        for entry in entries:
            sample = 0.13 if isinstance(entry, Fill) else 0.34
            width = sample + 0.07 + text_width(entry.name)
            if x > left and x + width > WIDTH - MARGIN:
                x, y = left, y + 0.2
            if isinstance(entry, Fill):
                self.boxes(x, y - 0.065, x + sample, y + 0.065, entry)
            else:
                self.curve(
                    x + np.array([0, sample / 2, sample]), [y] * 3, entry, markevery=[1], linewidth=1.1
                )
            self.text(x + sample + 0.07, y, entry.name)
            x += width + 0.25
        self.y = y + 0.22

    def note(self, text: str) -> None:
        for line in (line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, 160)):
            self.text(MARGIN, self.y + 0.07, line, SMALL_TYPE, color=MUTED)
            self.y += 0.14

    def _add(self, artist: Artist, layer: float) -> None:
        artist.set_transform(self.inches)
        artist.set_zorder(layer)
        self.figure.add_artist(artist)


Drawing = Callable[[Sheet], None]


def names_width(names: Sequence[Name]) -> float:
    """Where a column of names ends, with a little room for a reader's other font."""
    widths = [1.05 * text_width(short(name.text)) for name in names]
    widths += [text_width(", ".join(marks), SMALL_TYPE) for marks in {name.marks for name in names}]
    return MARGIN + max([0.5, *widths])
