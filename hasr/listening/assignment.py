"""Which trials a listener gets, in what order and which way round.

Scored trials are dealt without the key, and never in the order of the upload, so neither the order nor
the mix can tell a listener anything.
"""

from datetime import timedelta

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from numpy.typing import NDArray

from hasr.listening.models import Group, Listener
from hasr.listening.models.listeners import PLAN, Purpose
from hasr.trials.keys import current_answers
from hasr.trials.models import Key, TrialSet

Ids = NDArray[np.int64]


def trial_ids(trial_set: TrialSet) -> Ids:
    return np.sort(np.fromiter(trial_set.trials().order_by().values_list("pk", flat=True), np.int64))


def keyed_trial_ids(trial_set: TrialSet) -> Ids:
    """Practice and catch trials need a right answer."""
    answers = current_answers(trial_set)
    rows = trial_set.trials().values_list("pk", "position")
    return np.array([pk for pk, position in rows if answers[position] != Key.NOT_SCORED], np.int64)


def participants(group: Group) -> QuerySet[Listener]:
    return group.listeners.filter(is_preview=False, is_team=False, started__isnull=False)


def still_active(group: Group) -> Q:
    return Q(outcome="", last_seen__gte=timezone.now() - timedelta(minutes=group.dropout_minutes))


def coverage(group: Group, ids: Ids, *, promised: bool) -> NDArray[np.int64]:
    """(trials, 2): answers to each trial as listed and swapped, without those of excluded listeners.

    With `promised`, also the answers that listeners who are still at work will give.
    """
    listeners = participants(group).filter(excluded_because="").annotate(active=still_active(group))
    plans = [
        np.frombuffer(packed, PLAN)[: None if active and promised else position]
        for packed, position, active in listeners.values_list("packed_plan", "position", "active")
    ]
    dealt = np.frombuffer(b"".join(plan.tobytes() for plan in plans), PLAN)
    dealt = dealt[dealt["purpose"] == Purpose.SCORED]
    cells = 2 * np.searchsorted(ids, dealt["trial_id"]) + dealt["swapped"]
    return np.bincount(cells, minlength=2 * len(ids)).reshape(-1, 2)


def assign(listener: Listener) -> None:
    """Give the listener a plan, unless another request of theirs just did."""
    group = listener.group
    random = np.random.default_rng([group.study.seed, listener.pk])
    ids = trial_ids(group.study.trial_set)
    order = _order(group, ids, random)
    practice = catch = np.zeros(0, PLAN)
    if group.practice_set and not listener.is_team:
        practice = _extras(group.practice_set, group.practice_trials, Purpose.PRACTICE, random)
    if group.catch_set and not listener.is_team:
        catch = _extras(group.catch_set, group.catch_trials, Purpose.CATCH, random)

    with transaction.atomic():
        counts = np.zeros((len(ids), 2), np.int64)
        if group.trials_each or group.counterbalances:
            Group.objects.select_for_update().get(pk=group.pk)  # each deal must see the one before it
            counts = coverage(group, ids, promised=True)
        least_covered = np.lexsort([random.random(len(ids)), counts.sum(axis=1)])[: group.scored_each]
        chosen = order[np.isin(order, least_covered)]
        scored = _entries(ids[chosen], Purpose.SCORED)
        if group.counterbalances:
            tie_break = random.random(len(chosen)) - 0.5
            scored["swapped"] = counts[chosen, 1] + tie_break < counts[chosen, 0]
            # Where the two sides differ in sound, catch trials must not stand out by their order.
            catch["swapped"] = random.random(len(catch)) < 0.5
        mixed = np.insert(scored, random.integers(len(scored) + 1, size=len(catch)), catch)
        Listener.objects.filter(pk=listener.pk, released=None, outcome="").update(
            packed_plan=practice.tobytes() + mixed.tobytes(),
            released=timezone.now(),
            last_seen=timezone.now(),
        )
    listener.refresh_from_db(fields=["packed_plan", "released", "outcome"])


def _order(group: Group, ids: Ids, random: np.random.Generator) -> Ids:
    """Places in `ids`: shuffled, with the smallest nested set first."""
    trial_set = group.study.trial_set
    tiers = np.full(len(ids), trial_set.size)
    for nested in trial_set.root.subsets.filter(size__lt=trial_set.size).order_by("-size"):
        members = np.isin(ids, trial_ids(nested))
        if members.sum() == nested.size:
            tiers[members] = nested.size
    if group.order == Group.Order.FIXED:
        random = np.random.default_rng(group.study.seed)
    return np.lexsort([random.random(len(ids)), tiers])


def _extras(
    trial_set: TrialSet, count: int, purpose: Purpose, random: np.random.Generator
) -> NDArray[np.void]:
    return _entries(random.permutation(keyed_trial_ids(trial_set))[:count], purpose)


def _entries(ids: Ids, purpose: Purpose) -> NDArray[np.void]:
    entries = np.zeros(len(ids), PLAN)
    entries["trial_id"], entries["purpose"] = ids, purpose
    return entries
