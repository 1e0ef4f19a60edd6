"""The field's formats for trial lists, keys and scores, as data that serves both reading and writing."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.formats import cells
from engine.formats.tables import Table


@dataclass(frozen=True)
class Layout:
    title: str
    fields: tuple[str, ...]  # a role, or else the name of a condition
    optional: int = 0  # how many of the last fields may be absent
    separator: str = " "
    header: tuple[str, ...] = ()
    words: tuple[str, str] = ("nontarget", "target")  # for different and same

    @property
    def has_flags(self) -> bool:
        return self.separator == ","


_SUBMISSION = ("train type", "adaptation", "test type", "sex", "enrol", "test", "side", "decision", "score")
_SRE_KEY = ("enrol", "test", "side", "answer")
_SRE16_HEADER = ("modelid", "segmentid", "side")

# Where a file fits several, the first is taken.
LAYOUTS = {
    "sre-submission": Layout("NIST SRE06/08 submission", _SUBMISSION, words=("f", "t")),
    "sre10-key": Layout("NIST SRE10 key", (*_SRE_KEY, "scored"), separator=","),
    "sre08-key": Layout(
        "NIST SRE08 key", _SRE_KEY, 0, ",", ("model_id", "segment_id", "channel", "trial_type")
    ),
    "sre06-ndx": Layout("NIST SRE06 index", ("enrol", "sex", "test", "side")),
    "sre08-ndx": Layout("NIST SRE08/10 index", ("enrol", "sex", "test:side")),
    "alize-res": Layout("ALIZE results", ("sex", "enrol", "decision", "test", "score"), words=("0", "1")),
    "kaldi-trials": Layout("Kaldi trials", ("enrol", "test", "answer"), 1),
    "voxceleb-trials": Layout("VoxCeleb trials", ("answer", "enrol", "test"), words=("0", "1")),
    "kaldi-scores": Layout("Kaldi scores", ("enrol", "test", "score", "answer"), 1),
    "voxceleb-scores": Layout("VoxCeleb scores", ("score", "enrol", "test")),
    "alize-ndx": Layout("ALIZE index", ("test", "enrol")),
    "sre16-key": Layout("NIST SRE16-21 key or trials", _SRE_KEY, 1, "\t", (*_SRE16_HEADER, "targettype")),
    "sre16-output": Layout(
        "NIST SRE16-21 output", (*_SRE_KEY[:3], "score"), 0, "\t", (*_SRE16_HEADER, "LLR")
    ),
}
FORMATS = {"table": "Table with a header"} | {name: layout.title for name, layout in LAYOUTS.items()}

_SRE10_KEY_WIDTH = 14
_SAMPLE = 200


def recognise(table: Table, *, scores: bool) -> str | None:
    """The format whose fields fit most of a table's first rows. `scores` settles whether 1 is a label."""
    columns = [column[:_SAMPLE] for column in table.columns.values()]
    names = [name for name, layout in LAYOUTS.items() if name != "alize-ndx" and layout.separator != "\t"]
    if len(columns) == 2 and table.file.lower().endswith(".ndx"):
        return "alize-ndx"
    for name in sorted(names, key=lambda name: scores and "score" not in LAYOUTS[name].fields):
        if _fits(name, columns) and (LAYOUTS[name].has_flags or not _is_heading(name, columns, table)):
            return name
    only_ids = all(_is_id(cell) for column in columns for cell in column if cell)
    ragged = "" in columns[-1] or table.file.lower().endswith(".ndx")
    return "alize-ndx" if only_ids and ragged and table.description.endswith("spaces") else None


def _fits(name: str, columns: list[list[str]]) -> bool:
    layout = LAYOUTS[name]
    fields = layout.fields
    if layout.has_flags:
        if name == "sre10-key" and len(columns) != _SRE10_KEY_WIDTH:
            return False
        fields += ("scored",) * (len(columns) - len(fields))
    if not len(fields) - layout.optional <= len(columns) <= len(fields):
        return False
    # Most, not all: one bad cell should be reported as that, and not as an unknown format.
    return all(
        _mostly(_CHECKS.get(field, bool), column) for field, column in zip(fields, columns, strict=False)
    )


def _is_heading(name: str, columns: list[list[str]], table: Table) -> bool:
    """Whether the first row of a spreadsheet holds words where this format has labels and numbers."""
    fields = zip(LAYOUTS[name].fields, columns, strict=False)
    fitting = [_CHECKS[field](column[0]) for field, column in fields if field in ("answer", "score", "side")]
    return not any(fitting) and not table.description.endswith("spaces")


def _mostly(check: Callable[[str], object], column: Sequence[str]) -> bool:
    return sum(map(bool, map(check, column))) > len(column) / 2


def _is_id(cell: str) -> bool:
    return bool(cell) and not re.fullmatch(r"-?\d+[.,]\d+(e.\d+)?|-\d+|(non)?target", cell)


def _is_read_by(meaning: Callable[[str], object]) -> Callable[[str], bool]:
    def check(cell: str) -> bool:
        try:
            meaning(cell)
        except ValueError:
            return False
        return bool(cell)

    return check


_CHECKS: dict[str, Callable[[str], object]] = {
    "enrol": _is_id,
    "test": _is_id,
    "test:side": re.compile(r".+:[a-hA-H]").fullmatch,
    "side": re.compile("[a-hA-H]").fullmatch,
    "sex": re.compile("[fmuFMU]").fullmatch,
    "scored": re.compile("[ynYN]").fullmatch,
    "answer": _is_read_by(cells.label),
    "decision": _is_read_by(cells.label),
    "score": _is_read_by(lambda cell: cells.number(cell.replace(",", "."))),
}
