"""What a file's scores mean: their kind, their direction, and the decisions that follow from them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError
from engine.evaluation.metrics import auc
from engine.formats.cells import DIFFERENT, SAME, UNKNOWN
from engine.formats.joining import Codes
from engine.formats.tables import plain
from engine.formats.trials import TrialList
from hasr.trials.importing.draft import Draft
from hasr.trials.models import Judge

_MOST_RATINGS = 21
_ONE_SIDED_95 = 1.645


def settle_scale(draft: Draft, rows: TrialList) -> tuple[TrialList, str]:
    """The rows with both a score and a decision wherever they can be had, and the kind of score."""
    choices, score, decision = draft.choices, rows.score, rows.decision
    if score is None:
        assert decision is not None
        score = np.where(decision == UNKNOWN, np.nan, decision - 0.5)
    draft.automatic["score_kind"] = _likely_kind(draft, score, decision)
    kind = choices.score_kind or draft.automatic["score_kind"]
    draft.facts["Scores"] = Judge.ScoreKind(kind).label + (", reversed" if choices.reverse else "")
    given = score[~np.isnan(score)]
    threshold = choices.threshold
    if threshold is not None and choices.reverse:
        threshold = -threshold
    if threshold is None and decision is None:
        either_side = given.min(initial=0) < 0 < given.max(initial=0)
        if kind == Judge.ScoreKind.LLR or (
            kind == Judge.ScoreKind.ORDINAL and either_side and 0 not in given
        ):
            threshold = 0
        elif kind == Judge.ScoreKind.ORDINAL:
            raise InputError(
                "holds ratings but no decisions; say which values mean same (by command, with --same)",
                rows.file,
            )
    if threshold is not None:
        decision = np.where(np.isnan(score), UNKNOWN, score >= threshold).astype(np.int8)
        draft.facts["Decisions"] = f"same from a score of {threshold:g} up"
    elif decision is None:
        decision = np.full(len(rows), UNKNOWN, np.int8)
        draft.facts["Decisions"] = (
            "none, so misses and false alarms are not counted; give a threshold for them"
        )
    else:
        draft.facts["Decisions"] = (
            f"same is {' or '.join(choices.same)}" if choices.same else "as in the file"
        )
    if kind == Judge.ScoreKind.ORDINAL and (middle := _middle(score, decision)):
        # Panels average ratings and decide at zero, as for listeners here.
        score = score - middle
        draft.facts["Scores"] += f", shifted by {-middle:+g} so that above 0 means same"
    return replace(rows, score=score, decision=decision), kind


def check_direction(draft: Draft, rows: TrialList, answers: NDArray[np.int8], groups: Codes) -> None:
    """Doubt each group of rows whose scores fall, beyond chance, where the answer or the decision is same."""
    assert rows.score is not None and rows.decision is not None
    order = np.argsort(groups, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        for what, labels in (("the key", answers), ("the decision", rows.decision)):
            usable = members[(labels[members] != UNKNOWN) & ~np.isnan(rows.score[members])]
            same = int((labels[usable] == SAME).sum())
            if 0 < same < len(usable):
                area = auc(rows.score[usable], labels[usable] == SAME)
                spread = np.sqrt((len(usable) + 1) / (12 * same * (len(usable) - same)))  # Mann and Whitney
                if area < 0.5 - _ONE_SIDED_95 * spread:
                    cause = f"scores are lower where {what} is same (AUC {area:.2f}); reverse distances"
                    draft.doubts["reversed"].add(
                        cause, rows.file, rows.row(members[0]) if groups.any() else None
                    )
                    break


def _likely_kind(draft: Draft, score: NDArray[np.float64], decision: NDArray[np.int8] | None) -> str:
    given = ~np.isnan(score)
    headings = [plain(heading) for heading, role in draft.tables["list"]["columns"] if role == "score"]
    if headings == ["llr"]:
        return Judge.ScoreKind.LLR
    values = np.unique(score[given])
    if len(values) <= _MOST_RATINGS and not (values % 0.5).any():
        return Judge.ScoreKind.ORDINAL
    # Only a likelihood ratio gives a reason to decide at exactly zero.
    at_zero = decision is not None and np.array_equal(decision[given] == SAME, score[given] >= 0)
    return Judge.ScoreKind.LLR if at_zero and np.abs(values).max() > 1 else Judge.ScoreKind.RAW


def _middle(score: NDArray[np.float64], decision: NDArray[np.int8]) -> float:
    """What to subtract so that zero parts the two decisions, if it does not already and some value can."""
    below, above = (score[(decision == label) & ~np.isnan(score)] for label in (DIFFERENT, SAME))
    if not len(below) or not len(above) or below.max() >= above.min() or below.max() < 0 < above.min():
        return 0
    return float(below.max() + above.min()) / 2
