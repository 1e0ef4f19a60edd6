"""Judgements as columns. Only judges with new or erased answers are read again from the database."""

from dataclasses import dataclass, fields

import numpy as np
from django.db.models import Count, Sum

from engine.evaluation.arrays import Codes, Flags, Floats
from hasr.reports.results import storage
from hasr.trials.models import Judgement, TrialSet

COLUMNS = ("pk", "judge", "trial", "repeat", "said_same", "score", "seconds", "listened_seconds")


@dataclass(frozen=True)
class Answers:
    """One entry for each judgement, ordered by judge, trial and repeat. NaN is none, or not known."""

    judge: Codes  # the place in a list of judges
    trial: Codes  # the place in `Trials`
    repeat: Codes
    decision: Floats  # 1 for same and 0 for different
    score: Floats
    seconds: Floats
    listened_seconds: Floats

    @classmethod
    def derived(cls, trial: Codes, decision: Floats, score: Floats) -> "Answers":
        """Those of one panel or fusion."""
        zeros, unknown = np.zeros(len(trial), np.int64), np.full(len(trial), np.nan)
        return cls(zeros, trial, zeros, decision, score, unknown, unknown)

    def __len__(self) -> int:
        return len(self.judge)

    def __getitem__(self, rows: Flags | Codes | slice) -> "Answers":
        return Answers(*(getattr(self, column.name)[rows] for column in fields(self)))


def load_judgements(root: TrialSet, judge_pks: Codes) -> Floats:
    """(COLUMNS, judgements) of the given judges, whose ids must rise."""
    kept = storage.recall(root, "judgements").get("rows", np.zeros((len(COLUMNS), 0)))
    judgements = Judgement.objects.order_by()
    of_set = judgements.filter(judge__in=root.judges.values("pk"))
    tallies = {pk: tally for pk, *tally in of_set.values_list("judge").annotate(Count("pk"), Sum("pk"))}

    # Judgements are final and their ids are never reused, so a count and a sum of ids tell any change.
    starts, ends = (np.searchsorted(kept[1], judge_pks, side) for side in ("left", "right"))
    sums = np.append(0, np.cumsum(kept[0].astype(np.int64)))
    known = np.column_stack([ends - starts, sums[ends] - sums[starts]]).tolist()
    stale = [
        pk for pk, tally in zip(judge_pks.tolist(), known, strict=True) if tally != tallies.get(pk, [0, 0])
    ]
    if not stale and np.sum(ends - starts) == kept.shape[1]:
        return kept

    blocks = [kept[:, np.isin(kept[1], np.setdiff1d(judge_pks, stale))]]
    if stale:
        fresh = judgements.filter(judge__in=stale).order_by("judge", "trial", "repeat").values_list(*COLUMNS)
        blocks += [np.array(block, float).T for block in storage.row_blocks(fresh)]
    rows = np.hstack(blocks)
    rows = rows.take(np.argsort(rows[1], kind="stable"), axis=1)
    storage.keep(root, "judgements", {"rows": rows})
    return rows
