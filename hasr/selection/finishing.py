"""Turning a selection's candidates into a trial set, which then never changes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db import transaction

from engine.errors import InputError
from hasr.accounts.models import User
from hasr.corpus.models import Recording
from hasr.corpus.staging import Staging
from hasr.corpus.storing import store_collection
from hasr.jobs.attempt import Attempt
from hasr.jobs.models import Job
from hasr.jobs.queue import enqueue
from hasr.selection.models import Candidate, Selection
from hasr.selection.screening import SIDES, as_trimmed, lock_open
from hasr.trials.building import create_subset, create_trial_set
from hasr.trials.models import Exposure
from hasr.trials.staged import fresh_staging, reveal

SEEN_IN_SELECTION = "screened its trials or saw them being chosen"


@transaction.atomic
def start_finishing(selection: Selection, owner: User | None = None) -> Job:
    selection = lock_open(selection.pk)
    if not selection.candidates.exclude(state__in=Candidate.DROPPED).exists():
        raise InputError("Every candidate was dropped, so there is nothing to make a set from.")
    title = f"Make the trial set {selection}"
    selection.job = enqueue(finish, {"selection_id": selection.pk}, title=title, lane="short", owner=owner)
    selection.save(update_fields=["job"])
    return selection.job


def finish(attempt: Attempt, selection_id: int) -> str:
    selection = Selection.objects.filter(pk=selection_id).first()
    if not selection:
        raise InputError("The selection was deleted.")
    if selection.trial_set:
        return selection.trial_set.get_absolute_url()
    candidates = selection.candidates.exclude(state__in=Candidate.DROPPED).select_related(*SIDES)
    pairs = [(as_trimmed(each, "enrol"), as_trimmed(each, "test")) for each in candidates]
    kept = sum(each.state == Candidate.State.KEPT for each in candidates)
    return write_set(attempt, selection, pairs, [each.in_small for each in candidates], kept)


def write_set(
    attempt: Attempt,
    selection: Selection,
    pairs: Sequence[tuple[Recording, Recording]],
    in_small: Sequence[bool],
    kept: int,
) -> str:
    staging = fresh_staging(attempt)
    pairs = _with_trims_stored(selection, pairs, staging)
    # The small set comes first. Within each part the order is random, since the ranking follows the key.
    shuffled = np.random.default_rng(selection.plan.seed).permutation(len(pairs)).tolist()
    pairs = [pairs[index] for index in sorted(shuffled, key=lambda index: not in_small[index])]
    trial_set = create_trial_set(
        selection.name,
        [([enrol], test) for enrol, test in pairs],
        [int(enrol.speaker == test.speaker) for enrol, test in pairs],
        provenance=_provenance(selection, kept, len(pairs)),
        staging=staging,
    )
    with attempt.exclusively():
        reveal(staging)
        if 0 < (small := sum(in_small)) < len(pairs):
            create_subset(trial_set, f"{selection.name[:180]}: first {small}", range(small))
        selection.trial_set = trial_set
        selection.save(update_fields=["trial_set", "findings"])
        for user in selection.seen_by.all():
            Exposure.note(trial_set, user.pk, SEEN_IN_SELECTION)
    return trial_set.get_absolute_url()


def _with_trims_stored(
    selection: Selection, pairs: Sequence[tuple[Recording, Recording]], staging: Staging
) -> Sequence[tuple[Recording, Recording]]:
    trimmed = {side.name: side.for_engine() for pair in pairs for side in pair if not side.pk}
    if not trimmed:
        return pairs
    name, description = f"{selection.name[:180]}: trimmed", "Recordings that were shortened in screening."
    collection = store_collection(name, list(trimmed.values()), description=description, staging=staging)
    stored = {recording.name: recording for recording in collection.recordings.all()}

    def saved(side: Recording) -> Recording:
        return side if side.pk else stored[side.name]

    return [(saved(enrol), saved(test)) for enrol, test in pairs]


def _provenance(selection: Selection, kept: int, size: int) -> dict[str, Any]:
    plan, dropped = selection.plan, selection.candidates.filter(state__in=Candidate.DROPPED).count()
    screening = f"{kept} of {size} trials were kept in screening, and {dropped} more were dropped"
    provenance = {
        "strategy": plan.strategy,
        "impostors": plan.impostors,
        "constraints": plan.constraints(),
        "seed": plan.seed,
        "screening": screening if kept or dropped else "Nobody screened these trials by ear",
    }
    if selection.model:
        provenance |= {"chosen_by": selection.model.system, "model": selection.model.name}
    return provenance
