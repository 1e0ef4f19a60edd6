"""The recordings table: what each recording is, and where its audio lies."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.formats import cells
from engine.formats.files import AudioFiles
from engine.formats.ids import split_channel
from engine.formats.problems import Problems, quoted
from engine.formats.tables import Table, plain, read_table, write_table
from engine.recording import Recording

ROLES = {
    "recording": ("recording", "recordingid", "utterance", "utt", "id", "name"),
    "path": ("path", "file", "filename", "filepath", "audio", "wav"),
    "speaker": ("speaker", "speakerid", "spk"),
    "sex": ("sex", "gender"),
    "session": ("session", "sessionid"),
    "source": ("source",),
    "channel": ("channel",),
    "start": ("start",),
    "end": ("end",),
    "date": ("date",),
    "origin": ("origin",),
}
NO_FILE = Path()


def read_recordings(path: Path) -> list[Recording]:
    """The recordings of a table, whose paths are relative to it."""
    problems = Problems()
    table = read_recordings_table(path, {})
    recordings = interpret_recordings(table, {}, AudioFiles(path.parent), path.parent, problems)
    problems.raise_any()
    return recordings


def read_recordings_table(path: Path, columns: Mapping[str, str], file: str = "") -> Table:
    named = {**ROLES, "chosen": [plain(name) for name in columns.values() if name]}
    return read_table(path, named, file=file).with_header()


def interpret_recordings(
    table: Table, columns: Mapping[str, str], files: AudioFiles, beside: Path, problems: Problems
) -> list[Recording]:
    """Rows at fault go to `problems` and are kept, so that trials which name them are not blamed too."""
    roles = table.roles(ROLES, columns)
    if missing := [role for role in ("recording", "path") if role not in roles]:
        raise InputError(
            f"has no column for {' or '.join(missing)}; it has {table.listed_headings()}", table.file
        )

    def find(cell: str) -> Path:
        if not cell:
            raise ValueError("is empty")
        return files.find(split_channel(cell)[0], beside)

    found: dict[str, Sequence[Any]] = {role: table.columns[heading] for role, heading in roles.items()}
    found["name"] = found.pop("recording")
    channels = [split_channel(cell)[1] for cell in found["path"]]
    found["path"] = [path or NO_FILE for path in cells.read_column(table, roles["path"], find, problems)]
    if "channel" in roles:
        named = cells.read_column(table, roles["channel"], cells.channel, problems)
        channels = [suffix if own is None else own for own, suffix in zip(named, channels, strict=True)]
    found["channel"] = channels
    if "sex" in roles:
        found["sex"] = cells.read_column(table, roles["sex"], cells.sex, problems)
    if "date" in roles:
        found["date"] = cells.read_dates(table, roles["date"], problems)
    for role in {"start", "end"} & set(roles):
        seconds = cells.read_numbers(table, roles[role], problems).tolist()
        found[role] = [None if np.isnan(value) else value for value in seconds]
    others = {name: column for name, column in table.columns.items() if name not in roles.values()}
    recordings = [
        Recording(
            **{role: column[i] for role, column in found.items()},
            attributes={name: column[i] for name, column in others.items() if column[i]},
        )
        for i in range(len(table))
    ]
    check_recordings(recordings, table.file, table.rows.tolist(), problems)
    return recordings


def check_recordings(
    recordings: Sequence[Recording], file: str, rows: Sequence[int], problems: Problems
) -> None:
    first_rows: dict[str, int] = {}
    sexes: dict[str, tuple[str, int]] = {}
    for row, recording in zip(rows, recordings, strict=True):
        if not recording.name:
            problems.add("the recording has no name", file, row)
        elif (first := first_rows.setdefault(recording.name, row)) != row:
            problems.add(f"recording {quoted(recording.name)} is a duplicate of row {first}", file, row)
        start = recording.start or 0
        if start < 0 or (recording.end is not None and recording.end <= start):
            problems.add("start must be 0 or more, and end must be after it", file, row)
        if recording.speaker and recording.sex:
            sex, first = sexes.setdefault(recording.speaker, (recording.sex, row))
            if sex != recording.sex:
                problems.add(
                    f"speaker {quoted(recording.speaker)} has the other sex in row {first}", file, row
                )


def write_recordings(target: Any, recordings: Sequence[Recording]) -> None:
    """Write a recordings table. Each path is written as it is given, so make them relative first."""
    extra = list(dict.fromkeys(name for recording in recordings for name in recording.attributes))

    def row(r: Recording) -> list[object]:
        channel = None if r.channel is None else r.channel + 1
        known = [r.name, r.path.as_posix(), r.speaker, r.sex, r.session, r.source, channel, r.start, r.end]
        return [*known, r.date, r.origin, *map(r.attributes.get, extra)]

    write_table(target, [*ROLES, *extra], map(row, recordings))
