"""How far a group and its listeners have come."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Case, Count, QuerySet, Value, When

from hasr.listening.assignment import Ids, coverage, still_active
from hasr.listening.models import Group, Listener

STATUSES = {
    "invited": "Invited",
    "active": "Under way",
    "dropped": "Dropped out",
    **dict(Listener.Outcome.choices),
}
MOST_BARS = 8


@dataclass(frozen=True)
class Progress:
    statuses: list[tuple[str, int]]
    excluded: int
    answers: int  # to scored trials, by listeners who are not excluded
    bars: list[tuple[str, int]]  # a number or range of answers, and how many trials have that many


def with_status(group: Group) -> QuerySet[Any]:
    """Its listeners, each with a `status` that is a key of STATUSES."""
    status = Case(
        *(When(outcome=outcome, then=Value(outcome)) for outcome in Listener.Outcome.values),
        When(started=None, then=Value("invited")),
        When(still_active(group), then=Value("active")),
        default=Value("dropped"),
    )
    return group.listeners.filter(is_preview=False).annotate(status=status)


def progress_of(group: Group, ids: Ids) -> Progress:
    people = with_status(group).filter(is_team=False)
    counts = dict(people.values_list("status").annotate(Count("pk")))
    answers = coverage(group, ids, promised=False).sum(axis=1)
    return Progress(
        statuses=[(label, counts[status]) for status, label in STATUSES.items() if status in counts],
        excluded=people.exclude(excluded_because="").count(),
        answers=int(answers.sum()),
        bars=_bars(answers),
    )


def _bars(answers: Ids) -> list[tuple[str, int]]:
    least, most = int(answers.min()), int(answers.max())
    width = (most - least) // MOST_BARS + 1
    starts = range(least, most + 1, width)
    labels = [str(start) if width == 1 else f"{start}–{start + width - 1}" for start in starts]
    return list(zip(labels, np.bincount((answers - least) // width).tolist(), strict=True))
