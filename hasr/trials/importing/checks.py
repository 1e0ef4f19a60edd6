"""What can be wrong with a list whose every cell is readable."""

import numpy as np

from engine.formats.cells import SAME, UNKNOWN
from engine.formats.joining import (
    ABSENT,
    Codes,
    codes,
    describe,
    first_places,
    locate,
    report_doubles,
    report_unmatched,
)
from engine.formats.problems import quoted
from engine.formats.trials import TrialList
from hasr.trials.importing.draft import Draft


def check_repeats(draft: Draft, rows: TrialList, identities: Codes, *, expected: bool = False) -> None:
    """Rows of one trial must give one answer. Unless they are `expected`, they are also in doubt."""
    if not expected:
        report_doubles(rows, identities, draft.doubts["duplicates"])
    if rows.answer is not None:
        given = np.flatnonzero((rows.answer != UNKNOWN) & (identities >= 0))
        firsts = given[first_places(identities[given])]
        clashes = rows.answer[given] != rows.answer[firsts]
        for index, first in zip(given[clashes].tolist(), firsts[clashes].tolist(), strict=True):
            cause = f"{describe(rows, index)} has the other answer in row {rows.row(first)}"
            draft.problems.add(cause, rows.file, rows.row(index))


def check_trial_ids(draft: Draft, rows: TrialList) -> None:
    firsts = first_places(codes(rows.trial)) if rows.trial else np.arange(len(rows))
    for index in np.flatnonzero(firsts != np.arange(len(rows))).tolist():
        cause = f"has the same trial id as row {rows.row(firsts[index])}"
        draft.problems.add(cause, rows.file, rows.row(index))


def check_speakers(draft: Draft, rows: TrialList) -> None:
    if rows.answer is None or not rows.enrol_speaker or not rows.test_speaker:
        return
    labels = zip(rows.answer.tolist(), rows.enrol_speaker, rows.test_speaker, strict=True)
    for index, (answer, enrol, test) in enumerate(labels):
        if (enrol == test) != (answer == SAME) and enrol and test and answer != UNKNOWN:
            cause = f"the answer is different, but both speakers are {quoted(enrol)}"
            if answer == SAME:
                cause = f"the answer is same, but the speakers are {quoted(enrol)} and {quoted(test)}"
            draft.doubts["contradictions"].add(cause, rows.file, rows.row(index))


def match(draft: Draft, rows: TrialList, trials: TrialList, wanted: Codes | None) -> tuple[TrialList, Codes]:
    """The rows that belong to `trials`, and their places there. Each place in `wanted` should have one."""
    places = locate(rows, trials)
    where, absent = f"“{trials.file}”", places == ABSENT
    report_unmatched(rows, np.where(absent, 0, places), where, draft.problems)
    if absent.all():
        example = f"{quoted(trials.enrol[0])} against {quoted(trials.test[0])}"
        cause = f"no row names a trial of {where}: this is {describe(rows, 0)}, and that has {example}"
        draft.problems.add(cause, rows.file, rows.row(0))
    else:
        report_unmatched(rows, np.where(absent, places, 0), where, draft.doubts["unknown"])
        for place in np.setdiff1d(wanted, places).tolist() if wanted is not None else ():
            draft.doubts["missing"].add(f"has no row for {describe(trials, place)}", rows.file)
    found = np.flatnonzero(places >= 0)
    return rows if len(found) == len(rows) else rows.take(found), places[found]
