"""Measuring a score file: each judge in it, and all of them pooled."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.errors import InputError
from engine.evaluation.arrays import Codes, Flags, Floats
from engine.evaluation.clusters import Clusters, link_speakers
from engine.evaluation.decisions import decide
from engine.evaluation.metrics import COSTS, Cost
from engine.evaluation.summary import Summary, summarise
from engine.formats.cells import SAME, UNKNOWN
from engine.formats.joining import codes
from engine.formats.trials import TrialList
from engine.progress import Progress, silent

KIND_COLUMN = "score_kind"  # where a file has it, only rows marked "llr" are likelihood ratios


@dataclass(frozen=True)
class ListSummary:
    pooled: Summary
    judges: dict[str, Summary]  # empty without a judge column
    notes: list[str]


def summarise_list(
    rows: TrialList, costs: Mapping[str, Cost] = COSTS, *, llrs: bool = True, progress: Progress = silent
) -> ListSummary:
    if rows.answer is None or (rows.answer == UNKNOWN).all():
        raise InputError("has no trial whose answer is known", rows.file)
    keyed, is_same = rows.answer != UNKNOWN, rows.answer == SAME
    scores = np.full(len(rows), np.nan) if rows.score is None else rows.score
    names = list(dict.fromkeys(rows.judge or []))
    judge = codes(rows.judge) if rows.judge else np.zeros(len(rows), np.int64)
    is_llr, at_zero = np.full(len(rows), llrs), scores.copy()
    if KIND_COLUMN in rows.conditions:
        is_llr &= np.array([kind.casefold() in ("llr", "") for kind in rows.conditions[KIND_COLUMN]])
        # A score that the file itself calls raw has no threshold at 0.
        at_zero[[kind.casefold() == "raw" for kind in rows.conditions[KIND_COLUMN]]] = np.nan
    decisions, by_threshold = _decisions(rows, at_zero, judge)
    sides = _sides(rows)
    enrol, test = link_speakers(sides[0], sides[1], is_same)

    def measure(chosen: Codes) -> Summary:
        clusters = Clusters.of(enrol[chosen], test[chosen], judge[chosen])
        arrays = decisions[chosen], scores[chosen], is_same[chosen]
        return summarise(*arrays, clusters, costs, llrs=bool(is_llr[chosen].all()))

    progress(0, "Resampling speakers")
    pooled, judges = measure(np.flatnonzero(keyed)), {}
    by_judge = np.split(np.argsort(judge, kind="stable"), np.cumsum(np.bincount(judge))[:-1])
    for number, name in enumerate(names):
        progress(number / len(names), "Measuring each judge")
        own = by_judge[number]
        judges[name] = pooled if len(names) == 1 else measure(own[keyed[own]])

    notes = _cautions(pooled, judges)
    if not keyed.all():
        notes.append(f"Rows left out because the key does not score them: {np.sum(~keyed):,}.")
    if 0 < (unscored := np.sum(keyed & np.isnan(scores) & ~np.isnan(decisions))) < np.sum(keyed):
        notes.append(f"Decisions without a score, left out of EER, AUC, Cllr and costs: {unscored:,}.")
    if len(set(decisions[by_threshold & ~np.isnan(decisions)].tolist())) == 1:
        notes.append("Every score is on one side of 0, so misses and false alarms at 0 say little.")
    return ListSummary(pooled, judges, notes)


def _decisions(rows: TrialList, scores: Floats, judge: Codes) -> tuple[Floats, Flags]:
    """A judge who gave any decisions is held to them. The others decide at 0."""
    given = np.full(len(rows), UNKNOWN) if rows.decision is None else rows.decision
    by_threshold = (np.bincount(judge, given != UNKNOWN) == 0)[judge]
    return np.where(by_threshold, decide(scores), np.where(given == UNKNOWN, np.nan, given)), by_threshold


def _sides(rows: TrialList) -> Codes:
    """(2, rows): a number for each side's speaker, or for its recording where no speaker is given."""
    recordings = codes(rows.enrol + rows.test)
    if not (rows.enrol_speaker or rows.test_speaker):
        return recordings.reshape(2, -1)
    unknown = [""] * len(rows)
    speakers = codes(["", *(rows.enrol_speaker or unknown), *(rows.test_speaker or unknown)])[1:]
    return np.where(speakers > 0, speakers + recordings.max(), recordings).reshape(2, -1)


def _cautions(pooled: Summary, judges: Mapping[str, Summary]) -> list[str]:
    notes = []
    if not (pooled.same and pooled.different):
        notes.append("Measures that need both same-speaker and different-speaker trials are undefined.")
    for name, summary in (judges or {"this file": pooled}).items():
        glaring = summary.auc is not None and summary.auc < 0.2 and summary.same + summary.different >= 10
        if glaring or (summary.intervals["auc"][1] or 1) < 0.5:
            notes.append(
                f"The scores of {name} look reversed (AUC {summary.auc:.2f}): higher must mean same."
            )
    if len(judges) > 1:
        notes.append("Pooled figures treat the judges as a sample of listeners who share one scale.")
    return notes
