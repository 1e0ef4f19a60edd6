"""Keeping, dropping and trimming candidates. The next in the shortlist takes a dropped one's place."""

import copy

from django.db import transaction

from engine.errors import InputError, Problem
from engine.evaluation.selection.choosing import choose_small, shortages, top_up
from hasr.corpus.models import Recording
from hasr.selection.models import Candidate, Selection
from hasr.selection.pools import candidate_at

SIDES = ("enrol", "test")


@transaction.atomic
def screen(candidate: Candidate, state: str, note: str, trims: dict[str, list[float]]) -> list[Problem]:
    """Record a verdict. The problems, if any, say why a dropped candidate could not be replaced."""
    selection = lock_open(candidate.selection_id)
    current = Candidate.objects.filter(pk=candidate.pk).first()
    if not current:
        raise InputError("This candidate has since given way to another.")
    was_dropped = current.is_dropped
    current.state, current.note, current.trims = state, note, trims
    if was_dropped and not current.is_dropped:
        _make_room(selection, current)
    current.in_small &= not current.is_dropped
    current.save()
    return _refill(selection) if was_dropped != current.is_dropped else []


def lock_open(selection_id: int) -> Selection:
    """Two screeners take turns, and neither can change a set that is being made."""
    selection = Selection.objects.select_for_update().get(pk=selection_id)
    if not selection.is_open:
        raise InputError("This selection is closed, so its candidates can no longer change.")
    return selection


def as_trimmed(candidate: Candidate, side: str) -> Recording:
    """The stored recording, or an unsaved one for the part of it that stays."""
    recording: Recording = getattr(candidate, side)
    if side not in candidate.trims:
        return recording
    first, last = candidate.trims[side]
    trimmed, offset = copy.copy(recording), recording.start or 0
    trimmed.pk, trimmed.seconds = None, last - first
    trimmed.start, trimmed.end = offset + first, offset + last
    trimmed.name = f"{recording.name} ({first:g} to {last:g} s)"
    return trimmed


def _make_room(selection: Selection, restored: Candidate) -> None:
    """Unscreened candidates give way to one that comes back; kept ones do not."""
    _, pool, shortlist = selection.shortlist
    kept = list(selection.candidates.filter(state=Candidate.State.KEPT).values_list("place", flat=True))
    unheard = selection.candidates.filter(state=Candidate.State.UNHEARD)
    everything = set(range(len(shortlist)))
    taken = top_up(pool, selection.plan, shortlist, kept, everything - {restored.place})
    if restored.place not in taken:
        raise InputError("There is no room for it among the kept trials. Drop one of them first.")
    waiting = set(unheard.values_list("place", flat=True))
    staying = top_up(pool, selection.plan, shortlist, taken, everything - waiting)
    unheard.filter(place__in=waiting.difference(staying)).delete()


def _refill(selection: Selection) -> list[Problem]:
    plan, (_, pool, shortlist) = selection.plan, selection.shortlist
    candidates = list(selection.candidates.all())
    present = [each.place for each in candidates if not each.is_dropped]
    dropped = [each.place for each in candidates if each.is_dropped]
    chosen = top_up(pool, plan, shortlist, present, dropped)
    Candidate.objects.bulk_create(candidate_at(selection, place) for place in chosen[len(present) :])
    if plan.small:
        small = choose_small(
            pool, plan, shortlist, chosen, [each.place for each in candidates if each.in_small]
        )
        selection.candidates.filter(place__in=small).update(in_small=True)
    return shortages(pool, plan, shortlist, chosen, dropped)
