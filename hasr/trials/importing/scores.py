"""Importing scores and decisions as judges: of a stored set, or of a new one that has no audio."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.formats.cells import SAME, UNKNOWN
from engine.formats.joining import Codes, codes, first_places
from engine.formats.trials import TrialList
from engine.progress import Progress, stage
from hasr.corpus.staging import Staging
from hasr.trials.importing import checks
from hasr.trials.importing.draft import Draft, Plan
from hasr.trials.importing.scales import check_direction, settle_scale
from hasr.trials.importing.sets import write_without_audio
from hasr.trials.judging import Answer, save_judge
from hasr.trials.keys import current_answers, known_answers
from hasr.trials.listing import as_trial_list, positions_of
from hasr.trials.models import Judge, TrialSet

_MOST_JUDGES = 20_000
_MOST_REPEATS = 1000
_MOST_LEVELS = 50  # a column with more values than this is a measurement, and not a condition


def plan_scores(draft: Draft) -> Plan:
    found, trial_set = draft.survey, draft.trial_set
    rows = draft.read_list(
        draft.choices.table or draft.one_of(found.lists or found.others, "score file"), scores=True
    )
    draft.problems.raise_any()
    rows, score_kind = settle_scale(draft, rows)
    draft.automatic["judge_kind"] = Judge.Kind.LISTENER if score_kind == "ordinal" else Judge.Kind.MACHINE
    kind = draft.choices.judge_kind or draft.automatic["judge_kind"]
    people = kind != Judge.Kind.MACHINE
    if trial_set:
        trials: TrialList = as_trial_list(trial_set.root)
        answers = current_answers(trial_set)
        rows, places = checks.match(draft, rows, trials, None if people else positions_of(trial_set))
        draft.problems.raise_any()
        _check_against_key(draft, rows, answers[places])
    else:
        trials, places = _trials_in(draft, rows)
        answers = (
            np.full(len(trials), UNKNOWN, np.int8) if (known := known_answers(trials)) is None else known
        )
    judges = _judge_codes(rows)
    repeats = _repeats(judges * len(trials) + places)
    checks.check_repeats(draft, rows, judges * len(trials) + places, expected=people)
    # One listener may well do worse than chance; a whole panel does not.
    check_direction(draft, rows, answers[places], judges * (not people))
    count = int(judges.max()) + 1
    if count > _MOST_JUDGES or repeats.max() > _MOST_REPEATS:
        limit = f"{_MOST_JUDGES:,} judges, or {_MOST_REPEATS:,} answers of one judge to one trial"
        draft.problems.add(f"is over the limit of {limit}", rows.file)
        draft.problems.raise_any()
    provenance = {"File": rows.file.rpartition("/")[2]}
    provenance |= {
        fact: draft.facts[fact] for fact in ("Rows kept", "Scores", "Decisions") if fact in draft.facts
    }
    names = _names(draft, rows, people)
    draft.facts["Judges"] = f"{count:,} ({Judge.Kind(kind).label.lower()}), beginning with “{names[0]}”"
    draft.facts["Judgements"] = f"{len(rows):,}, on {len(np.unique(places)):,} of {len(trials):,} trials"
    if repeats.any():
        draft.facts["Judgements"] += f"; {np.count_nonzero(repeats):,} are repeats"
    traits = _traits(rows, judges)
    if traits:
        draft.facts["Judges' attributes"] = ", ".join(traits)

    def write(staging: Staging, progress: Progress) -> TrialSet:
        target = trial_set or write_without_audio(
            draft.choices.name, trials, staging, stage(progress, 0, 0.5)
        )
        pks = np.array(target.root.trials().values_list("pk", flat=True))[places]
        order = np.lexsort((places, judges))  # in the order of the indexes, which is several times quicker
        for number, members in enumerate(np.split(order, np.flatnonzero(np.diff(judges[order])) + 1)):
            progress(0.5 + 0.5 * number / count, f"Storing judges: {number:,} of {count:,}")
            attributes = {name: cell for name in traits if (cell := rows.conditions[name][members[0]])}
            judge = Judge(
                trial_set=target.root,
                name=names[number],
                kind=kind,
                score_kind=score_kind,
                attributes=({"study": draft.choices.name} if people else {}) | attributes,
                provenance=provenance,
                uploaded=True,
            )
            save_judge(judge, _answers(rows, members, pks, repeats), staging)
        return target

    return Plan(write)


def _trials_in(draft: Draft, rows: TrialList) -> tuple[TrialList, Codes]:
    """The distinct trials that the rows are about, and each row's place among them."""
    judges, pairs = _judge_codes(rows), codes(rows.enrol, rows.test)
    traits = _traits(rows, judges)
    conditions = {name: cells for name, cells in rows.conditions.items() if name not in (*traits, "cause")}
    telling: dict[str, list[str]] = {}
    # In a listening test's log, "trial" is often only the place in one listener's order.
    if rows.trial and _is_constant(pairs, codes(rows.trial)):
        telling["trial"] = rows.trial
    else:
        met = judges * len(rows) + pairs
        if not judges.any() or _repeats(met).astype(bool).mean() >= 0.25:
            varying = {
                name: cells for name, cells in conditions.items() if not _is_constant(codes(cells), met)
            }
            telling = {name: cells for name, cells in varying.items() if len(set(cells)) <= _MOST_LEVELS}
    places = codes(rows.enrol, rows.test, *telling.values()) if telling else pairs
    firsts, places = np.unique(first_places(places), return_inverse=True)
    checks.check_repeats(draft, rows, places, expected=True)
    checks.check_speakers(draft, rows)
    kept = {name: cells for name, cells in conditions.items() if _is_constant(codes(cells), places)}
    trials = replace(rows, conditions=kept, trial=telling.get("trial")).take(firsts)
    if rows.answer is not None and trials.answer is not None:
        np.maximum.at(trials.answer, places, rows.answer)
    draft.facts["New trial set"] = f"{len(trials):,} trials without audio, told apart by " + ", ".join(
        ["enrol", "test", *telling]
    )
    draft.count_answers(known_answers(trials))
    if left_out := [name for name in conditions if name not in kept]:
        draft.facts["Columns left out"] = ", ".join(left_out) + " (they describe neither a trial nor a judge)"
    return trials, places


def _check_against_key(draft: Draft, rows: TrialList, answers: np.ndarray) -> None:
    if rows.answer is None:
        return
    if (answers == UNKNOWN).all():
        draft.facts["Key"] = "the file's answers are not used; upload it as the key to use them"
    for index in np.flatnonzero((rows.answer != answers) & (np.minimum(rows.answer, answers) >= 0)).tolist():
        draft.doubts["contradictions"].add(
            "its answer is not the one in the set's key", rows.file, rows.row(index)
        )


def _judge_codes(rows: TrialList) -> Codes:
    return codes(rows.judge) if rows.judge else np.zeros(len(rows), np.int64)


def _traits(rows: TrialList, judges: Codes) -> list[str]:
    """The columns that describe judges."""
    return [
        name
        for name, cells in rows.conditions.items()
        if judges.any() and name != "cause" and _is_constant(codes(cells), judges)
    ]


def _is_constant(values: Codes, groups: Codes) -> bool:
    return np.array_equal(values, values[first_places(groups)])


def _repeats(identities: Codes) -> Codes:
    """For each entry, how many equal ones come before it."""
    order = np.argsort(identities, kind="stable")
    repeats = np.empty_like(order)
    repeats[order] = np.arange(len(order)) - np.searchsorted(identities[order], identities[order])
    return repeats


def _names(draft: Draft, rows: TrialList, people: bool) -> list[str]:
    names = list(dict.fromkeys(rows.judge or [draft.choices.name]))
    if people and rows.judge:
        # Reports are shared, so they must not show people's names or panel ids.
        if not all(re.fullmatch(r"(Listener |[A-Za-z]{0,2})\d{1,5}", name) for name in names):
            names = [str(number) for number in range(1, len(names) + 1)]
            draft.facts["Listeners"] = "numbered in order of first appearance, so that reports stay anonymous"
        names = [f"Listener {name}" if name.isdigit() else name for name in names]
    taken = Counter(draft.trial_set.root.judges.values_list("name", flat=True) if draft.trial_set else ())
    edition = 1
    while any((name if edition == 1 else f"{name} ({edition})") in taken for name in names):
        edition += 1
    return names if edition == 1 else [f"{name} ({edition})" for name in names]


def _answers(rows: TrialList, members: Codes, pks: Codes, repeats: Codes) -> Iterator[Answer]:
    assert rows.score is not None and rows.decision is not None
    causes = rows.conditions.get("cause")
    columns = (members, pks[members], rows.decision[members], rows.score[members], repeats[members])
    for index, pk, decision, score, repeat in zip(*(column.tolist() for column in columns), strict=True):
        score = None if score != score else score
        if decision == UNKNOWN:
            yield Answer(pk, None, score, (causes and causes[index]) or "none in the uploaded file", repeat)
        else:
            yield Answer(pk, decision == SAME, score, "", repeat)
