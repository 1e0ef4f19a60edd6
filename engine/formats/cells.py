"""What the text of a cell means: a number, an answer, a sex, a channel or a date."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from engine.formats.problems import Problems, quoted
from engine.formats.tables import Table

T = TypeVar("T")

SAME, DIFFERENT, UNKNOWN = 1, 0, -1
NOT_SCORED = -2  # only while reading: a list keeps it as UNKNOWN with `scored` false

_BLANKS = {"", "-", "?", "na", "n/a", "nan", "none", "null", "unknown"}
_LABELS = {
    **dict.fromkeys(["same", "samespeaker", "target", "tar", "tgt", "true", "t", "1", "yes", "y"], SAME),
    **dict.fromkeys(["different", "differentspeaker", "differentspeakers", "diff"], DIFFERENT),
    **dict.fromkeys(["nontarget", "non", "imp", "impostor", "imposter"], DIFFERENT),
    **dict.fromkeys(["false", "f", "0", "no", "n"], DIFFERENT),
    **dict.fromkeys(["notscored", "unscored"], NOT_SCORED),
    "nodecision": UNKNOWN,
}
_SEXES = {"f": "f", "female": "f", "woman": "f", "w": "f", "m": "m", "male": "m", "man": "m"}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_column(
    table: Table, heading: str, meaning: Callable[[str], T], problems: Problems
) -> list[T | None]:
    """Apply `meaning` once to each distinct cell. Its ValueError says what the cell should have been."""
    cells = table.columns[heading]
    meanings: dict[str, T] = {}
    faults: dict[str, str] = {}
    for cell in set(cells):
        try:
            meanings[cell] = meaning(cell)
        except ValueError as error:
            faults[cell] = f"{heading} {quoted(cell)} {error}"
    if faults:
        for row, cell in zip(table.rows.tolist(), cells, strict=True):
            if cell in faults:
                problems.add(faults[cell], table.file, row)
    return list(map(meanings.get, cells))


def read_labels(table: Table, heading: str, problems: Problems) -> NDArray[np.int8]:
    labels = read_column(table, heading, label, problems)
    return np.array([UNKNOWN if value is None else value for value in labels], np.int8)


def read_numbers(table: Table, heading: str, problems: Problems) -> NDArray[np.float64]:
    """A column's numbers, with NaN where a cell is empty."""
    cells = table.columns[heading]
    try:
        numbers = np.array(cells, np.float64)
        if not np.isinf(numbers).any():
            return numbers
    except ValueError:
        pass
    with_commas = [cell for cell in cells if "," in cell]
    if with_commas and all(map(_GROUPED.fullmatch, with_commas)) and "semicolons" not in table.description:
        cause = (
            f"{heading} {quoted(with_commas[0])} could be a decimal or thousands; write it without a comma"
        )
        problems.add(cause, table.file, table.rows[cells.index(with_commas[0])])
    decimal_comma = any(cell.rfind(",") > cell.rfind(".") for cell in with_commas)
    meanings = read_column(table, heading, lambda cell: number(cell, decimal_comma), problems)
    return np.array(meanings, np.float64)


def number(cell: str, decimal_comma: bool = False) -> float:
    text = _folded(cell).replace("−", "-")
    if text in _BLANKS:
        return np.nan
    thousands, point = (".", ",") if decimal_comma else (",", ".")
    if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}([{thousands} ]\d{{3}})+([{point}]\d+)?", text):
        text = text.replace(thousands, "").replace(" ", "")
    elif decimal_comma and "." in text:
        raise ValueError("has a decimal point, but other rows have decimal commas")
    try:
        value = float(text.replace(point, "."))
    except ValueError:
        raise ValueError("is not a number") from None
    if np.isinf(value):
        raise ValueError("is not a finite number")
    return value


def label(cell: str) -> int:
    text = _folded(cell)
    if text in _BLANKS:
        return UNKNOWN
    # Listening tests write the confidence first: "very sure: same".
    word = re.sub(r"(?<=[a-z])[ _-]|\.0*$", "", text.rpartition(":")[2].strip())
    if word not in _LABELS:
        raise ValueError("is neither same nor different (nor target/nontarget, 1/0 or true/false)")
    return _LABELS[word]


def sex(cell: str) -> str:
    text = _folded(cell).rstrip(".")
    if text in _BLANKS | {"u", "x", "other"}:
        return ""
    if text not in _SEXES:
        raise ValueError("is neither f nor m")
    return _SEXES[text]


def channel(cell: str) -> int | None:
    """Channels are named from A, or numbered from 1 as sox and sph2pipe do."""
    text = _folded(cell).removesuffix(".0")
    if text in _BLANKS | {"mono"}:
        return None
    if text in ("left", "l", "right", "r"):
        return int(text[0] == "r")
    if re.fullmatch("[a-h]", text):
        return ord(text) - ord("a")
    if re.fullmatch("[1-9][0-9]?", text):
        return int(text) - 1
    raise ValueError("is not a channel: write A or 1 for the first, B or 2 for the second")


def read_dates(table: Table, heading: str, problems: Problems) -> Sequence[datetime.date | None]:
    """Dates in any usual spelling. Whether the day comes first is settled by the whole column."""
    pairs = [_leading_pair(cell) for cell in set(table.columns[heading])]
    day_first = any(pair[0] > 12 for pair in pairs if pair)
    month_first = any(pair[1] > 12 for pair in pairs if pair)
    order = day_first if day_first != month_first else None
    return read_column(table, heading, lambda cell: _date(cell, order), problems)


def _date(cell: str, day_first: bool | None) -> datetime.date | None:
    from dateutil import parser  # few tables have dates, and commands must start fast

    text = _folded(cell)
    if text in _BLANKS:
        return None
    if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", text):  # a spreadsheet's count of days
        return datetime.date(1899, 12, 30) + datetime.timedelta(int(text[:5]))
    pair = _leading_pair(text)
    if pair and day_first is None and pair[0] != pair[1]:
        raise ValueError("could have the day or the month first; write it as year-month-day")
    try:
        # The parser fills gaps from a default, so two defaults expose a date that is incomplete.
        first, second = (
            parser.parse(
                text.upper(), default=datetime.datetime(year, month, month), dayfirst=bool(pair and day_first)
            )
            for year, month in ((2000, 1), (2004, 3))
        )
    except (ValueError, ArithmeticError):
        raise ValueError("is not a date; write it as year-month-day") from None
    if first.date() != second.date():
        raise ValueError("is not a whole date; write it as year-month-day")
    return first.date()


def _leading_pair(cell: str) -> tuple[int, int] | None:
    match = re.match(r"(\d\d?)[-/. ](\d\d?)[-/. ]\d\d", cell)
    return (int(match[1]), int(match[2])) if match else None


def _folded(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold()
