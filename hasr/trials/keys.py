"""Issuing keys. Each is a new version, and each is logged."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from engine.formats.trials import TrialList
from hasr.accounts.models import Change, User
from hasr.trials.models import Key, TrialSet


def known_answers(trials: TrialList) -> NDArray[np.int8] | None:
    """A list's answers as a key holds them, or None if it gives none."""
    if trials.answer is None or (trials.scored is None and (trials.answer < 0).all()):
        return None
    scored = True if trials.scored is None else trials.scored
    return np.where(scored, trials.answer, Key.NOT_SCORED).astype(np.int8)


def current_answers(trial_set: TrialSet) -> NDArray[np.int8]:
    """By position in the root set. Without a key, no trial is scored."""
    key = trial_set.current_key()
    return key.answers if key else np.full(trial_set.root.size, Key.NOT_SCORED, np.int8)


@transaction.atomic
def change_key(
    trial_set: TrialSet,
    positions: Sequence[int] | NDArray[np.int64],
    answers: Sequence[int] | NDArray[np.int8],
    user: User | None,
    note: str = "",
) -> Key | None:
    """Issue the next version, with these trials' answers replaced. If that changes nothing, give None."""
    root = TrialSet.objects.select_for_update().get(pk=trial_set.root.pk)
    before = current_answers(root)
    after = before.copy()
    after[np.asarray(positions, np.int64)] = answers
    if np.array_equal(before, after):
        return None
    version = root.keys.count() + 1
    changes = describe_changes(before, after)
    Change.log(user, f"Issued key {version} of “{root}”: {changes}" + (f" ({note})" if note else ""))
    note = f"{note}: {changes}" if note else changes
    return Key.objects.create(trial_set=root, version=version, packed_answers=after.tobytes(), note=note)


def describe_changes(before: NDArray[np.int8], after: NDArray[np.int8]) -> str:
    was, now = before != Key.NOT_SCORED, after != Key.NOT_SCORED
    counts = {
        "newly scored": now & ~was,
        "reversed": was & now & (before != after),
        "no longer scored": was & ~now,
    }
    return (
        ", ".join(f"{chosen.sum():,} {what}" for what, chosen in counts.items() if chosen.any())
        or "no change"
    )
