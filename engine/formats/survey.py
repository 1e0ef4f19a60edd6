"""Telling what each file in a folder is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import InputError
from engine.formats import recordings, trials
from engine.formats.archives import archive_stem
from engine.formats.ids import is_audio
from engine.formats.layouts import LAYOUTS, recognise
from engine.formats.tables import plain, read_table

_MOST_FILES = 100
_NOT_TABLES = re.compile(
    r"(^|/)(readme|licen[cs]e|copying|(speakers|chapters|books)\.txt$|(text|segments|(utt|spk|reco)2\w+)$)"
    r"|\.(trans\.txt|scp|ark|md|pdf|docx?|png|jpe?g|json|html?|py|sh|textgrid|phn|wrd|lab)$",
    re.IGNORECASE,
)
_TABLE_SUFFIX = re.compile(r"\.(csv|tsv|xlsx?|ndx|key)(\.gz)?$|trial", re.IGNORECASE)


@dataclass
class Survey:
    corpora: list[str] = field(default_factory=list)  # recordings tables and wav.scp files
    lists: list[str] = field(default_factory=list)  # of trials or scores
    keys: list[str] = field(default_factory=list)  # those lists that give answers
    enrolments: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # tables whose columns only the user can explain


def survey(root: Path, names: Sequence[str]) -> Survey:
    found = Survey()
    # Kaldi's tools copy a data folder into split<N>/<job>/ for each parallel job.
    names = [name for name in names if not re.search(r"(^|/)split\d+(utt)?/\d+/", name)]
    found.corpora += [name for name in names if Path(name).name == "wav.scp"]
    found.enrolments += [name for name in names if re.search(r"(^|/)utt2spk$|\.trn(\.gz)?$", name, re.I)]
    rest = [
        name
        for name in names
        if not (is_audio(name) or archive_stem(name) or _NOT_TABLES.search(name) or ".trn" in name.lower())
    ]
    rest.sort(key=lambda name: (not _TABLE_SUFFIX.search(name), name.count("/")))
    for name in rest[:_MOST_FILES]:
        try:
            purposes = _purposes(root / name, name)
        except InputError:
            purposes = []
        for purpose in purposes or (["others"] if _TABLE_SUFFIX.search(name) or len(rest) == 1 else []):
            getattr(found, purpose).append(name)
    return found


def _purposes(path: Path, name: str) -> list[str]:
    """A workbook may hold both the recordings and the trials."""
    purposes = []
    table = read_table(path, recordings.ROLES, file=name, glance=True)
    if table.headed and {"recording", "path"} <= set(table.roles(recordings.ROLES, {})):
        purposes.append("corpora")
    table = read_table(path, trials.ROLES, file=name, glance=True)
    roles: Sequence[str] = []
    if table.headed:
        roles = list(table.roles(trials.ROLES, {}))
        if "enrol" in path.name.lower() and "modelid" in map(plain, table.columns) and "answer" not in roles:
            return ["enrolments"]
    elif not purposes and (format := recognise(table, scores=False)):
        fields = LAYOUTS[format].fields[: len(table.columns)]
        # Any two words look like a list of pairs, so such a list needs a name that says so.
        if len(fields) > 2 or _TABLE_SUFFIX.search(name):
            roles = [field.partition(":")[0] for field in fields]
    if {"enrol", "test"} <= set(roles):
        purposes += ["lists", "keys"] if "answer" in roles else ["lists"]
    return purposes
