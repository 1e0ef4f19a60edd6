"""Matching the rows of one list to the trials of another: by ids, never by line order."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError
from engine.formats.cells import UNKNOWN
from engine.formats.ids import Names, split_channel
from engine.formats.problems import Problems, quoted
from engine.formats.trials import Reading, TrialList, read_scores, read_trials

Codes = NDArray[np.int64]
ABSENT, AMBIGUOUS = -1, -2


def read_keyed_scores(scores_path: Path, key_path: Path | None, reading: Reading | None = None) -> TrialList:
    """Scores with an answer for every row, which is UNKNOWN where the trial is not to be scored."""
    scores = read_scores(scores_path, reading)
    if key_path:
        scores = join_key(scores, read_trials(key_path))
    if scores.answer is None:
        raise InputError("has no answer column, so it needs a key", scores.file)
    if scores.scored is None:
        return scores
    return replace(scores, answer=np.where(scores.scored, scores.answer, UNKNOWN).astype(np.int8))


def join_key(scores: TrialList, key: TrialList) -> TrialList:
    """Give each score its trial's answer. Unknown, doubled and (for one judge) missing trials are errors."""
    if key.answer is None:
        raise InputError("has no answer column, so it cannot serve as a key", key.file)
    problems = Problems()
    places = locate(scores, key)
    if (places == ABSENT).all():
        examples = f"It starts with {describe(scores, 0)}, and the key with {describe(key, 0)}"
        raise InputError(f"shares no trial with the key {key.file}. {examples}", scores.file)
    report_unmatched(scores, places, f"the key {key.file}", problems)
    if scores.judge is None or len(set(scores.judge)) == 1:
        if scores.judge is None:
            report_doubles(scores, places, problems)
        wanted = (key.answer != UNKNOWN) & (True if key.scored is None else key.scored)
        wanted[places[places >= 0]] = False
        for index in np.flatnonzero(wanted).tolist():
            problems.add(f"{describe(key, index)} has no score in {scores.file}", key.file, key.row(index))
    problems.raise_any()
    known = key.take(places)
    return replace(
        scores,
        answer=known.answer,
        scored=known.scored,
        enrol_speaker=scores.enrol_speaker or known.enrol_speaker,
        test_speaker=scores.test_speaker or known.test_speaker,
        conditions=known.conditions | scores.conditions,
    )


def locate(rows: TrialList, trials: TrialList) -> Codes:
    """For each of `rows`, its index in `trials`, or ABSENT, or AMBIGUOUS.

    A pair that `trials` holds more than once is told apart by trial id, or else by shared conditions.
    """
    columns = [_shared_codes(rows.enrol, trials.enrol), _shared_codes(rows.test, trials.test)]
    places = _look_up(columns)
    further = [(rows.trial, trials.trial)] if rows.trial and trials.trial else []
    further += [
        (cells, trials.conditions[name])
        for name, cells in rows.conditions.items()
        if name in trials.conditions
    ]
    for theirs, ours in further:
        if AMBIGUOUS not in places:
            break
        narrower = [*columns, _shared_codes(theirs, ours)]
        found = _look_up(narrower)
        if (found[places == AMBIGUOUS] != ABSENT).any():
            columns, places = narrower, np.where(places == AMBIGUOUS, found, places)
    return places


def report_unmatched(rows: TrialList, places: Codes, where: str, problems: Problems) -> None:
    for index in np.flatnonzero(places < 0).tolist():
        cause = f"is not in {where}"
        if places[index] == AMBIGUOUS:
            cause = f"is in {where} more than once; add a trial column to say which is meant"
        problems.add(f"{describe(rows, index)} {cause}", rows.file, rows.row(index))


def report_doubles(rows: TrialList, identities: Codes, problems: Problems) -> None:
    firsts = first_places(identities)
    for index in np.flatnonzero((firsts != np.arange(len(rows))) & (identities >= 0)).tolist():
        cause = f"{describe(rows, index)} is a duplicate of row {rows.row(firsts[index])}"
        problems.add(cause, rows.file, rows.row(index))


def describe(rows: TrialList, index: int) -> str:
    return f"the trial of {quoted(rows.enrol[index])} against {quoted(rows.test[index])}"


def codes(*columns: Sequence[object]) -> Codes:
    """One number for each distinct combination of the columns' values."""
    return _combined([_numbered(column, _numbering(column)) for column in columns])


def first_places(identities: Codes) -> Codes:
    """For each entry, the index of the first that equals it."""
    _, firsts, inverse = np.unique(identities, return_index=True, return_inverse=True)
    return firsts[inverse]


def _numbering(column: Sequence[object]) -> dict[object, int]:
    return {value: number for number, value in enumerate(dict.fromkeys(column))}


def _numbered(column: Sequence[object], numbering: dict[object, int]) -> Codes:
    return np.fromiter(map(numbering.__getitem__, column), np.int64, len(column))


def _combined(columns: list[Codes]) -> Codes:
    combined = columns[0]
    for column in columns[1:]:
        combined = np.unique(combined * (column.max(initial=0) + 1) + column, return_inverse=True)[1]
    return combined


def _shared_codes(theirs: Sequence[str], ours: Sequence[str]) -> tuple[Codes, Codes]:
    """Number both columns alike. An id of theirs that names none of ours gets a number of its own."""
    numbering = _numbering(ours)
    our_codes = _numbered(ours, numbering)
    known = [str(name) for name in numbering]
    if strangers := set(theirs).difference(numbering):
        names, stranger = Names(known), len(numbering)
        sides: dict[str, list[str]] = {}
        for name in known:
            sides.setdefault(split_channel(name)[0], []).append(name)
        files = Names(sides)
        for name in strangers:
            file, side = split_channel(name)
            # A list may leave out the side where there is only one, or add side A where there is none.
            found = names.find(name) or (names.find(file) if side == 0 else [])
            if not found and side is None:
                found = [sided for match in files.find(name) for sided in sides[match]]
            numbering[name] = numbering[found[0]] if len(found) == 1 else stranger
    return _numbered(theirs, numbering), our_codes


def _look_up(columns: list[tuple[Codes, Codes]]) -> Codes:
    count = len(columns[0][0])
    combined = _combined([np.concatenate(pair) for pair in columns])
    theirs, ours = combined[:count], combined[count:]
    places = np.full(combined.max(initial=0) + 1, ABSENT)
    places[ours] = np.arange(len(ours))
    places[np.bincount(ours, minlength=len(places)) > 1] = AMBIGUOUS
    return places[theirs]
