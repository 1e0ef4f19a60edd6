import io
from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from hasr.reports.figures.export import PNG_DPI, figure_file
from hasr.reports.figures.lettering import short, text_width
from hasr.reports.figures.style import CORRECT, FALSE_ALARM, MISS, SERIES


def test_outcomes_differ_without_colour():
    """By WCAG's contrast ratio, which depends on luminance alone."""
    linear = (
        (np.array([to_rgb(fill.colour) for fill in (CORRECT, FALSE_ALARM, MISS)]) + 0.055) / 1.055
    ) ** 2.4
    for lighter, darker in combinations(linear @ [0.2126, 0.7152, 0.0722] + 0.05, 2):
        assert lighter / darker > 2.3
    assert (
        len({stroke.dashes for stroke in SERIES}) == len({stroke.marker for stroke in SERIES}) == len(SERIES)
    )


@pytest.mark.parametrize("name", ["W" * 300, "i" * 300, "A study, a group, before advice: panel by mean 12"])
def test_a_long_name_fills_its_room_and_keeps_both_ends(name):
    shortened = short(name, 2)
    assert 1.8 < text_width(shortened) <= 2 and (shortened[:5], shortened[-5:]) == (name[:5], name[-5:])


@pytest.mark.parametrize("rotation", [0, 90])
def test_centred_text_is_centred(rotation):
    def draw(sheet):
        sheet.text(2, 1, "HHHH", ha="center", rotation=rotation)
        sheet.y = 2

    ink = np.argwhere(imread(io.BytesIO(figure_file(draw, "", "png")))[..., 0] < 0.5) / PNG_DPI
    assert (ink.min(axis=0) + ink.max(axis=0)) / 2 == pytest.approx([1, 2], abs=0.015)
