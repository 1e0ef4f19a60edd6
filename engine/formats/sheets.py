"""The ways in which a file might be cut into rows of text: one for each separator, or each worksheet."""

import csv
import datetime
import gzip
import io
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import charset_normalizer

from engine import limits
from engine.errors import InputError

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_GLANCE_BYTES = 2**18
_END = "\uffff"  # no text holds it, so it shows whether an open quote swallowed the end of the file


@dataclass(frozen=True)
class Sheet:
    description: str
    rows: Callable[[], Iterator[list[str]]]


def read_sheets(path: Path, file: str, glance: bool = False) -> list[Sheet]:
    data = _read_bytes(path, file, _GLANCE_BYTES if glance else None)
    if data.startswith(b"PK\x03\x04"):
        return _worksheets(_read_bytes(path, file) if glance else data, file)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("is an old or password-protected Excel file; save it as .xlsx or CSV", file)
    # A cut just before a line feed leaves whole characters in any of the encodings.
    end = data.rfind(b"\n") - data.startswith(b"\xfe\xff") if glance and len(data) == _GLANCE_BYTES else -1
    text = _as_utf8(data[:end] if end > 0 else data, file)
    present = [mark for mark in SEPARATORS if mark == " " or mark.encode() in text[:65536]]
    return [
        Sheet(f"text separated by {SEPARATORS[mark]}", partial(_text_rows, text, mark, file))
        for mark in present
    ]


def read_lines(path: Path, file: str) -> Iterator[tuple[int, str]]:
    """The numbered lines that hold anything, for files that are lists and not tables."""
    text = _as_utf8(_read_bytes(path, file), file)
    if not text.strip():
        raise InputError("is empty", file)
    for number, line in enumerate(_lines(text), 1):
        if line.strip():
            yield number, line.strip()


def _read_bytes(path: Path, file: str, most: int | None = None) -> bytes:
    try:
        with path.open("rb") as stream:
            packed = stream.peek(2).startswith(b"\x1f\x8b")
            data = (gzip.GzipFile(fileobj=stream) if packed else stream).read(most or limits.TABLE_BYTES + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError("the gzip file is damaged or cut short", file) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file) from None
    _check_size(len(data), file)
    if max(data.count(b"\n"), data.count(b"\r")) > limits.TABLE_ROWS + 100:
        raise InputError(f"is over the limit of {limits.TABLE_ROWS:,} rows", file)
    return data


def _check_size(size: int, file: str) -> None:
    if size > limits.TABLE_BYTES:
        raise InputError(f"is over the limit of {limits.TABLE_BYTES // limits.MB} MB for a table", file)


def _as_utf8(data: bytes, file: str) -> bytes:
    # Ids look like noise, so take the first encoding that fits and not the one most like language.
    fits = charset_normalizer.from_bytes(
        data, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    match = min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding), default=None)
    if match is None or b"\0" in (text := match.output()):
        raise InputError("is not text that can be read; save it as UTF-8 CSV or as .xlsx", file)
    return text


def _lines(text: bytes) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8-sig", newline="")
    return iter(partial(stream.readline, limits.MB), "")


def _text_rows(text: bytes, separator: str, file: str) -> Iterator[list[str]]:
    lines = _lines(text.replace(b"\t", b" ") if separator == " " else text)
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        for number, row in enumerate(reader, 1):
            if row and row[-1].endswith(_END):
                if row != [_END]:
                    raise InputError("a quotation mark is never closed", file, number)
            else:
                yield row
    except csv.Error:
        raise InputError(
            "a cell is too long, or a quotation mark is never closed", file, number + 1
        ) from None


def _worksheets(data: bytes, file: str) -> list[Sheet]:
    import openpyxl  # it takes longer to load than most tables take to read

    try:
        _check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()), file)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    except InputError:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError("is not an .xlsx workbook, or is damaged", file) from None
    return [
        Sheet(f"worksheet “{sheet.title}”", partial(_cell_rows, sheet, file)) for sheet in book.worksheets
    ]


def _cell_rows(sheet: Any, file: str) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would hide rows
    try:
        for row in sheet.iter_rows():
            yield [_shown(cell) for cell in row]
    except Exception:
        raise InputError("the workbook is damaged", file) from None


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int | float) and not isinstance(value, bool) and float(value).is_integer():
        # Excel keeps the id 007 as the number 7 with the format 000.
        width = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
        return str(int(value)).zfill(width)
    return "" if value is None else str(value)
