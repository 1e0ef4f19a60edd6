"""Single lines of text: measuring, shortening and drawing them."""

import math
from bisect import bisect
from functools import lru_cache

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from hasr.reports.figures.style import TYPE_SIZE
from hasr.reports.tables import Name

LONGEST_NAME = 2.4  # inches
POINTS_AN_INCH = 72
HALF_A_CAPITAL = 0.35  # of the type's size
SHARE_BEFORE_ANCHOR = {"left": 0, "center": 0.5, "right": 1}


class Line(Text):
    """Centred on its height. Matplotlib's general layout, which this skips, is half of a figure's time."""

    def draw(self, renderer: RendererBase) -> None:
        text, font, angle = self.get_text(), self.get_fontproperties(), self.get_rotation()
        size, share = font.get_size_in_points(), SHARE_BEFORE_ANCHOR[self.get_horizontalalignment()]
        before = share and share * POINTS_AN_INCH * text_width(text, size, font.get_weight())
        back, down = np.asarray(renderer.points_to_pixels(np.array([before, HALF_A_CAPITAL * size])))
        cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        x, y = self.get_transform().transform(self.get_position())
        x, y = x - back * cosine + down * sine, y - back * sine - down * cosine
        if renderer.flipy():
            y = renderer.get_canvas_width_height()[1] - y
        context = renderer.new_gc()
        context.set_foreground(self.get_color())
        renderer.draw_text(context, x, y, text, font, angle, mtext=self)
        context.restore()


@lru_cache(4096)
def text_width(text: str, size: float = TYPE_SIZE, weight: str | int = "normal") -> float:
    """In inches."""
    font = FontProperties(size=size, weight=weight)
    return text_to_path.get_text_width_height_descent(printable(text), font, ismath=False)[0] / POINTS_AN_INCH


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


@lru_cache(1024)
def short(text: str, inches: float = LONGEST_NAME) -> str:
    """Cut in the middle, since names often differ only at one end."""

    def cut(kept: int) -> str:
        return text if kept >= len(text) else f"{text[: kept // 2]}…{text[len(text) - (kept + 1) // 2 :]}"

    most = min(len(text), round(40 * inches))
    if text_width(cut(most)) <= inches:
        return cut(most)
    return cut(bisect(range(1, most), inches, key=lambda kept: text_width(cut(kept))))


def short_label(name: Name, inches: float = LONGEST_NAME) -> str:
    return str(Name(short(name.text, inches), name.marks))
