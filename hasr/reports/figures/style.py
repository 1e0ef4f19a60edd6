"""One look for every figure. Colours differ in lightness, to survive greyscale and colour blindness."""

import warnings
from dataclasses import dataclass

import matplotlib

INK, MUTED, RULE, WASH = "#1c2427", "#566266", "#dcdfdc", "#f3f4f2"
GREEN, BLUE, RED, TEAL = "#b4ddbc", "#1b3f8b", "#e4573d", "#1d5c63"
TYPE_SIZE, SMALL_TYPE = 9, 7.5


@dataclass(frozen=True)
class Fill:
    name: str
    colour: str
    hatch: str = ""


@dataclass(frozen=True)
class Stroke:
    name: str = ""
    colour: str = INK
    dashes: str | tuple[int, tuple[float, ...]] = "-"
    marker: str = ""
    hollow: bool = False


CORRECT, MISS, FALSE_ALARM = Fill("Correct", GREEN), Fill("Miss", BLUE), Fill("False alarm", RED)
UNDECIDED = Fill("No decision", "white", "//////")
SAID_SAME, SAID_DIFFERENT = Fill("Said same", TEAL), Fill("Said different", "#e9d8a6")
SAME_SPEAKER = Stroke("Same speaker", BLUE, "-", "o")
DIFFERENT_SPEAKERS = Stroke("Different speakers", RED, (0, (4, 1.5)), "^")
INTERVAL = Stroke("95% interval", INK)
SERIES = [
    Stroke("", TEAL, "-", "o"),
    Stroke("", "#d55e00", (0, (5, 1.5)), "s"),
    Stroke("", "#3d3d9e", (0, (1, 1.2)), "^"),
    Stroke("", "#c98f00", (0, (5, 1.2, 1, 1.2)), "D"),
    Stroke("", "#b8548f", (0, (2.5, 2.5)), "v"),
    Stroke("", "#3f9bd1", (0, (9, 2)), "P"),
    Stroke("", INK, (0, (4, 1, 1, 1, 1, 1)), "X"),
    Stroke("", "#7f8f3a", (0, (1, 3)), "*"),
]

# Set once for the process: a context manager would change them under another thread's figure.
matplotlib.rcParams.update(
    {
        "font.family": ["sans-serif", "DejaVu Sans"],
        "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
        "font.size": TYPE_SIZE,
        "text.color": INK,
        "text.parse_math": False,  # users' labels are never mathtext
        "hatch.color": MUTED,
        "hatch.linewidth": 0.5,
        "lines.linewidth": 1.4,
        "lines.markersize": 4.5,
        "svg.fonttype": "none",  # text stays text, which a reader can search and an author can edit
        "svg.hashsalt": "hasr",
        "pdf.fonttype": 42,  # journals refuse Type 3
    }
)
warnings.filterwarnings("ignore", "Glyph .* missing from font")
