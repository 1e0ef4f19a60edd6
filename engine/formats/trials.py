"""Trial lists, keys and score files, in any known format, read into one columnar shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError
from engine.formats import cells
from engine.formats.cells import DIFFERENT, NOT_SCORED, SAME, UNKNOWN
from engine.formats.ids import nist_segment, with_channel
from engine.formats.layouts import FORMATS, LAYOUTS, recognise
from engine.formats.problems import Problems, quoted
from engine.formats.tables import Table, plain, read_table

ROLES = {
    "enrol": ("enrol", "enroll", "enrolment", "enrollment", "enrolid", "modelid", "model", "mid", "samplea"),
    "test": ("test", "testid", "segmentid", "segment", "tid", "sampleb"),
    "side": ("side", "channel"),
    "answer": ("answer", "targettype", "trialtype", "target", "label", "truth", "key"),
    "trial": ("trial", "trialid"),
    "scored": ("scored",),
    "score": ("score", "llr"),
    "decision": ("decision", "dec", "response"),
    "judge": ("judge", "listener", "subj", "participant"),
    "enrol_speaker": ("enrolspeaker", "speakera"),
    "test_speaker": ("testspeaker", "speakerb"),
}
SCORE_ROLES = ("score", "decision", "judge")


@dataclass(frozen=True)
class Reading:
    """The user's corrections to how a file is read. The default reads it by its own headings and shape."""

    format: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)  # role -> heading, or empty for none
    keep: Mapping[str, Sequence[str]] = field(default_factory=dict)  # heading -> values of the rows to keep
    same: Sequence[str] = ()  # the decisions, or without that column the scores, that mean "same"
    reverse: bool = False  # the file's scores are distances: lower means same


@dataclass(frozen=True)
class TrialList:
    """One entry per row in every column. A column that the file lacks is None."""

    enrol: list[str]
    test: list[str]  # a side that the format gives apart is appended, as in `rtxyz:a`
    answer: NDArray[np.int8] | None = None  # SAME (1), DIFFERENT (0) or UNKNOWN (-1)
    trial: list[str] | None = None
    scored: NDArray[np.bool_] | None = None
    score: NDArray[np.float64] | None = None  # NaN where there is none
    decision: NDArray[np.int8] | None = None  # coded like `answer`
    judge: list[str] | None = None
    enrol_speaker: list[str] | None = None
    test_speaker: list[str] | None = None
    conditions: dict[str, list[str]] = field(default_factory=dict)
    rows: NDArray[np.int64] | None = None  # as the user's editor numbers them
    file: str = ""
    format: str = "table"

    def __len__(self) -> int:
        return len(self.enrol)

    def row(self, index: int) -> int:
        return index + 1 if self.rows is None else int(self.rows[index])

    def take(self, chosen: NDArray[np.integer[Any]]) -> Self:
        places = chosen.tolist()

        def part(column: Any) -> Any:
            if isinstance(column, dict):
                return {name: part(values) for name, values in column.items()}
            if isinstance(column, list):
                return [column[i] for i in places]
            return column[chosen] if isinstance(column, np.ndarray) else column

        return replace(self, **{column.name: part(getattr(self, column.name)) for column in fields(self)})


@dataclass(frozen=True)
class Arrangement:
    """How a file was understood, before its cells are: what a preview shows."""

    table: Table
    format: str
    roles: dict[str, str]  # role -> heading
    scores: bool


def read_trials(path: Path, reading: Reading | None = None, *, file: str = "") -> TrialList:
    """A trial list, with its key if it has one."""
    return _read(path, reading or Reading(), False, file)


def read_scores(path: Path, reading: Reading | None = None, *, file: str = "") -> TrialList:
    """Scores, decisions or both, of one judge or several."""
    return _read(path, reading or Reading(), True, file)


def _read(path: Path, reading: Reading, scores: bool, file: str) -> TrialList:
    problems = Problems()
    trials = interpret(arrange(path, reading, scores=scores, file=file), reading, problems)
    problems.raise_any()
    return trials


def arrange(path: Path, reading: Reading, *, scores: bool, file: str = "") -> Arrangement:
    if reading.format and reading.format not in FORMATS:
        raise InputError(f"there is no format {quoted(reading.format)}; choose from {', '.join(FORMATS)}")
    named = {**ROLES, "chosen": [plain(name) for name in reading.columns.values() if name]}
    table = read_table(path, named, file=file)
    name = reading.format or ("table" if table.headed else recognise(table, scores=scores) or "table")
    if name == "table" or name.startswith("sre16"):
        table = table.with_header()
        unused = {role: "" for role in SCORE_ROLES if not scores}
        roles = table.roles(ROLES, {**unused, **reading.columns})
        # Only NIST's tables name a recording by segment and side. Elsewhere "channel" is a condition.
        if "side" not in reading.columns and not plain(roles.get("test", "")).startswith("segment"):
            roles.pop("side", None)
        return Arrangement(table, name, roles, scores)
    table = _by_position(table, name)
    placed = {role: role for role in ROLES if role in table.columns}
    roles = table.roles(ROLES, {**dict.fromkeys(ROLES, ""), **placed, **reading.columns})
    return Arrangement(table, name, roles, scores)


def interpret(arrangement: Arrangement, reading: Reading, problems: Problems) -> TrialList:
    """Cells that are at fault go to `problems`, so that the caller can look for further ones."""
    table, roles = _kept_rows(arrangement.table, reading.keep), arrangement.roles
    _check_columns(arrangement)
    found: dict[str, Any] = {role: table.columns[heading] for role, heading in roles.items()}
    for role in ("enrol", "test", "judge", "trial"):
        if role in found and not any(found[role]) and role in ("judge", "trial"):
            del found[role]
        elif "" in found.get(role, ()):
            for row in table.rows[[not cell for cell in found[role]]]:
                problems.add(f"{roles[role]} is empty", table.file, row)
    if found.pop("side", None):
        sides = cells.read_column(table, roles["side"], cells.channel, problems)
        tests = list(zip(found["test"], sides, strict=True))
        names = {(test, side): with_channel(test, side) for test, side in set(tests)}
        found["test"] = list(map(names.__getitem__, tests))
    if "scored" in found:
        found["scored"] = cells.read_labels(table, roles["scored"], problems) != DIFFERENT
    if "answer" in found:
        answer = cells.read_labels(table, roles["answer"], problems)
        if NOT_SCORED in answer:
            found["scored"] = found.get("scored", True) & (answer != NOT_SCORED)
        found["answer"] = np.maximum(answer, UNKNOWN)
    if "score" in found:
        found["score"] = cells.read_numbers(table, roles["score"], problems) * (-1 if reading.reverse else 1)
    if reading.same and arrangement.scores:
        found["decision"] = _decisions(table, roles.get("decision") or roles["score"], reading.same)
    elif "decision" in found:
        found["decision"] = np.maximum(cells.read_labels(table, roles["decision"], problems), UNKNOWN)
    conditions = {name: column for name, column in table.columns.items() if name not in roles.values()}
    return TrialList(
        **found, conditions=conditions, rows=table.rows, file=table.file, format=arrangement.format
    )


def _check_columns(arrangement: Arrangement) -> None:
    table, roles = arrangement.table, arrangement.roles
    missing = [role for role in ("enrol", "test") if role not in roles]
    if arrangement.scores and not {"score", "decision"} & set(roles):
        missing.append("score")
    if missing:
        cause = f"has no column for {' or '.join(missing)}; read as {table.description}, it has"
        raise InputError(f"{cause} {table.listed_headings()}", table.file)


def _by_position(table: Table, name: str) -> Table:
    """Head the columns of a format that is known by the order of its fields."""
    layout = LAYOUTS[name]
    if layout.has_flags and not table.headed and len(next(iter(table.columns.values()))) > 1:
        third = list(table.columns.values())[2:3]
        if third and len(third[0][0]) > 1:  # a side is one letter, so this is a header
            table = table.with_header()
    columns = list(table.columns.values())
    if name == "alize-ndx":
        entries = [
            (i, model) for i, row in enumerate(zip(*columns[1:], strict=True)) for model in row if model
        ]
        table = table.take([i for i, _ in entries])
        columns = [next(iter(table.columns.values())), [model for _, model in entries]]
    if len(columns) < len(layout.fields) - layout.optional or not len(table):
        raise InputError(f"has too few columns for {layout.title}: {', '.join(layout.fields)}", table.file)
    extra = list(table.columns)[len(layout.fields) :]
    if layout.has_flags and not table.headed:
        extra = [f"condition {place}" for place in range(1, len(extra) + 1)]
    named = dict(zip([*layout.fields, *extra], columns, strict=False))
    if "test:side" in named:
        names = {test: nist_segment(test) for test in set(named["test:side"])}
        named["test"] = [names[test] for test in named.pop("test:side")]
    return replace(table, columns=named, headed=True)


def _kept_rows(table: Table, keep: Mapping[str, Sequence[str]]) -> Table:
    for name, values in keep.items():
        wanted = {value.strip().casefold() for value in values}
        column = table.columns[table.heading(name)]
        table = table.take([i for i, cell in enumerate(column) if cell.casefold() in wanted])
        if not len(table):
            raise InputError(f"has no row whose {name} is {' or '.join(map(quoted, values))}", table.file)
    return table


def _decisions(table: Table, heading: str, same: Sequence[str]) -> NDArray[np.int8]:
    def spelling(cell: str) -> object:
        try:
            return str(cells.number(cell.replace(",", ".")))
        except ValueError:
            return cell.strip().casefold()

    wanted = set(map(spelling, same))
    meanings = {cell: SAME if spelling(cell) in wanted else DIFFERENT for cell in set(table.columns[heading])}
    if SAME not in meanings.values():
        raise InputError(f"no {heading} is {' or '.join(map(quoted, same))}, said to mean same", table.file)
    meanings |= {cell: UNKNOWN for cell in meanings if spelling(cell) == "nan"}
    return np.array([meanings[cell] for cell in table.columns[heading]], np.int8)
