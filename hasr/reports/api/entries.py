"""An outside system takes a set blind: one trial at a time, in an order of its own, each answer final."""

import numpy as np
from django.db import transaction

from engine.errors import InputError
from hasr.reports.api.models import Entry
from hasr.trials.models import Judge, Judgement, Trial, TrialSet


class OutOfTurn(Exception):
    """The trial is not the current one."""


@transaction.atomic
def enter(trial_set: TrialSet, name: str, kind: str, score_kind: str, description: str = "") -> Entry:
    """Sets are often stored sorted by answer, so trials are shuffled. The smallest nested set is first."""
    positions = _positions(trial_set)
    np.random.default_rng().shuffle(positions)
    for nested in trial_set.root.subsets.order_by("-size"):
        positions = positions[np.argsort(~np.isin(positions, _positions(nested)), kind="stable")]
    provenance = {"Protocol": "An outside system, given blind trials one at a time through the API"}
    judge = Judge.objects.create(
        trial_set=trial_set.root,
        name=name,
        kind=kind,
        score_kind=score_kind,
        uploaded=True,  # like a score file, it has no run or study, and is deleted from its set's page
        provenance=provenance | ({"Method": description} if description else {}),
    )
    return Entry.objects.create(
        judge=judge, trial_set=trial_set, size=len(positions), packed_order=positions.tobytes()
    )


def answered(entry: Entry) -> int:
    return entry.judge.judgements.count()


def current_trial(entry: Entry, number: int) -> Trial:
    """Trials are numbered from 1, in the entry's order."""
    done = answered(entry)
    if done == entry.size:
        raise OutOfTurn("Every trial has been answered.")
    if number != done + 1:
        raise OutOfTurn(f"Only the current trial is open, and that is trial {done + 1}.")
    return _trial(entry, number)


@transaction.atomic
def answer(entry: Entry, number: int, said_same: bool | None, score: float | None, cause: str) -> None:
    """Sending the same answer again is harmless, so a client may retry when a reply is lost."""
    if said_same is None and (score is not None or not cause):
        raise InputError("With no decision, give a cause and no score.")
    if said_same is not None and (score is None or cause):
        raise InputError("With a decision, give a score and no cause.")
    Entry.objects.select_for_update().only("pk").get(pk=entry.pk)
    given = {"judge": entry.judge, "said_same": said_same, "score": score, "cause": cause}
    if not 1 <= number <= answered(entry):
        Judgement.objects.create(trial=current_trial(entry, number), **given)
    elif not Judgement.objects.filter(trial=_trial(entry, number), **given).exists():
        raise OutOfTurn(f"Trial {number} already has another answer, which is final.")


def _trial(entry: Entry, number: int) -> Trial:
    return Trial.objects.get(trial_set=entry.judge.trial_set_id, position=int(entry.order[number - 1]))


def _positions(trial_set: TrialSet) -> np.ndarray:
    return np.fromiter(trial_set.trials().values_list("position", flat=True), "<i4")
