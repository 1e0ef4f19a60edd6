"""Tables as people save them, read into columns of text; and the one CSV writer."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine import limits
from engine.errors import InputError
from engine.formats.problems import Problems, quoted
from engine.formats.sheets import Sheet, read_sheets

Aliases = Mapping[str, Sequence[str]]  # a role -> the plain headings that may hold it, best first

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_HEAD_ROWS = 60
_BLOCK_ROWS = 500  # small, so that rows die before the garbage collector has to look at them twice


@dataclass(frozen=True)
class Table:
    file: str
    description: str  # how the file was cut into cells
    columns: dict[str, list[str]]  # by heading; without a header they are "column 1" and so on
    rows: NDArray[np.int64]  # each row's number in the user's editor
    headed: bool

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: Sequence[int]) -> "Table":
        columns = {heading: [cells[i] for i in chosen] for heading, cells in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[list(chosen)])

    def with_header(self) -> "Table":
        """The same table, taking its first row as headings if it has none yet."""
        if self.headed:
            return self
        headings = [cells[0] for cells in self.columns.values()]
        cells = [cells[1:] for cells in self.columns.values()]
        return _headed(self.file, self.description, headings, cells, self.rows[1:])

    def heading(self, name: str) -> str:
        """The heading that the user means by `name`."""
        for heading in sorted(self.columns, key=lambda heading: heading != name):
            if plain(heading) == plain(name):
                return heading
        raise InputError(f"has no column {quoted(name)}; it has {self.listed_headings()}", self.file)

    def roles(self, aliases: Aliases, chosen: Mapping[str, str]) -> dict[str, str]:
        """Which heading holds each role: as the user chose (empty for none), or else by its name."""
        if unknown := set(chosen) - set(aliases):
            raise InputError(f"a column cannot be {quoted(min(unknown))}; choose from {', '.join(aliases)}")
        found = {role: self.heading(name) for role, name in chosen.items() if name}
        free = {plain(heading): heading for heading in self.columns if heading not in found.values()}
        for role, names in aliases.items():
            if role not in chosen and (name := next((name for name in names if name in free), None)):
                if name + "again" in free:
                    raise InputError(f"has two columns named {quoted(free[name])}", self.file)
                found[role] = free.pop(name)
        return found

    def listed_headings(self) -> str:
        return ", ".join(map(quoted, islice(self.columns, 20)))


def plain(heading: str) -> str:
    """A heading without case, spacing, punctuation or a unit in brackets."""
    folded = unicodedata.normalize("NFKC", heading[:200]).casefold()
    return re.sub(r"[\W_]", "", re.sub(r"(?<=.)[(\[](s|sec|seconds|optional|required)[)\]]$", "", folded))


def read_table(path: Path, aliases: Aliases, *, file: str = "", glance: bool = False) -> Table:
    """Read CSV, TSV or xlsx, gzipped or not. The header is the row that holds the most known headings.

    A `glance` gives only the first rows.
    """
    file = file or str(path)
    known = {name for names in aliases.values() for name in names}
    sheets = read_sheets(path, file, glance)
    openings = [_Opening.of(sheet, known) for sheet in sheets]
    opening = max(openings, key=lambda opening: opening.merit, default=None)
    if opening is None or not opening.merit[-1]:
        raise InputError("is empty, or is not a table", file)
    body = islice(opening.sheet.rows(), opening.skipped, _HEAD_ROWS if glance else None)
    columns, rows = _read_columns(_not_too_wide(body, file), opening.skipped, file)
    numbered = {f"column {place}": cells for place, cells in enumerate(columns, 1)}
    table = Table(file, opening.sheet.description, numbered, rows, headed=False)
    return table.with_header() if opening.headed else table


def write_table(target: Any, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV to a path or a text stream. None and NaN are empty, and no text can act as a formula."""
    if isinstance(target, Path):
        with target.open("w", encoding="utf-8", newline="") as stream:
            return write_table(stream, header, rows)
    writer = csv.writer(target)
    writer.writerow(map(as_cell, header))
    writer.writerows(map(as_cell, row) for row in rows)


def as_cell(value: object) -> object:
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return None if value != value else value


@dataclass(frozen=True)
class _Opening:
    """What the first rows suggest, for one way of cutting the file."""

    sheet: Sheet
    skipped: int  # rows above the table
    headed: bool
    merit: tuple[int, bool, int]  # known headings, rows of even width, that width

    @classmethod
    def of(cls, sheet: Sheet, known: Collection[str]) -> "_Opening":
        head: list[list[str]] = []
        with Problems().gathering():  # a fault here is met again, and reported, if this sheet is chosen
            for row in islice(sheet.rows(), _HEAD_ROWS):
                head.append([cell for cell in row[: limits.TABLE_COLUMNS] if cell.strip()])
        widths = Counter(len(row) for row in reversed(head) if row)
        if not widths:
            return cls(sheet, 0, False, (0, False, 0))
        width, count = widths.most_common(1)[0]
        even = width > 1 and count > 0.7 * widths.total()
        # A sentence above the table may use the headings' words, but it uses more words than the table has.
        widest = max(len(row) for row in head[len(head) // 2 :])
        hits = [len({plain(cell) for cell in row}.intersection(known)) for row in head]
        best = max(range(len(head)), key=lambda i: (hits[i] > 1, hits[i], len(head[i]) <= widest, -i))
        if hits[best] > 1:
            return cls(sheet, best, True, (hits[best], even, width))
        first_full = next(i for i, row in enumerate(head) if len(row) == width)
        asides = [i for i, row in enumerate(head[: first_full + 1]) if _is_aside(row, width)]
        return cls(sheet, max(asides, default=-1) + 1, False, (0, even, width))


def _is_aside(row: list[str], width: int) -> bool:
    return len(row) < min(2, width) or row[0].startswith("#")


def _not_too_wide(rows: Iterator[list[str]], file: str) -> Iterator[list[str]]:
    for row in rows:
        if len(row) > limits.TABLE_COLUMNS:
            raise InputError(f"is over the limit of {limits.TABLE_COLUMNS:,} columns", file)
        yield row


def _read_columns(
    rows: Iterator[list[str]], skipped: int, file: str
) -> tuple[list[list[str]], NDArray[np.int64]]:
    columns: list[list[str]] = []
    numbers: list[NDArray[np.int64]] = []
    cleaned = _Cleaned()
    seen, kept = skipped, 0
    while block := list(islice(rows, _BLOCK_ROWS)):
        filled = [i for i, row in enumerate(block) if "".join(row).strip(" \t\r\n\xa0`")]
        numbers.append(np.array(filled, np.int64) + seen + 1)
        seen += len(block)
        width = max(len(columns), *map(len, block))
        if seen > limits.TABLE_ROWS + 100 or seen * width > limits.TABLE_CELLS:
            raise InputError(
                f"is over the limit of {limits.TABLE_ROWS:,} rows or {limits.TABLE_CELLS:,} cells", file
            )
        columns += [[""] * kept for _ in range(width - len(columns))]
        across = zip_longest(*[block[i] for i in filled], fillvalue="")
        for column, cells in zip(columns, chain(across, repeat(("",) * len(filled))), strict=False):
            column += map(cleaned.__getitem__, cells)
        kept += len(filled)
    last = [column[-1] for column in columns if column]
    if kept > 1 and "" in last and next(filter(None, last), "").casefold() in ("total", "totals", "total:"):
        kept -= 1
    if not kept:
        raise InputError("is empty, or is not a table", file)
    return [column[:kept] for column in columns if any(column)], np.concatenate(numbers)[:kept]


class _Cleaned(dict[str, str]):
    """Cleans each distinct cell once, and makes equal cells share one string."""

    def __missing__(self, cell: str) -> str:
        text = cell.strip()
        if not text.isascii():
            text = unicodedata.normalize("NFC", text)
        if text.startswith("'") and _FORMULA.match(text):
            text = text[1:]
        if len(self) < 500_000:  # scores are all distinct, and would only fill this
            self[cell] = text
        return text


def _headed(
    file: str, description: str, headings: list[str], columns: list[list[str]], rows: NDArray[np.int64]
) -> Table:
    problems = Problems()
    named: dict[str, list[str]] = {}
    last_heading = max((place for place, heading in enumerate(headings) if heading), default=0)
    for place, (heading, cells) in enumerate(zip(headings, columns, strict=True)):
        if place > last_heading:
            # An unquoted comma, as in 1,5, would otherwise move cells without a word.
            for row in rows[[bool(cell) for cell in cells]]:
                problems.add("has more cells than the header has columns", file, row)
        heading = heading or f"column {place + 1}"
        while heading in named:
            heading += " again"
        named[heading] = cells
    problems.raise_any()
    if not len(rows):
        raise InputError("has a header but no rows", file)
    return Table(file, description, named, rows, headed=True)
