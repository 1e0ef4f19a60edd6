"""Which trials may have their answers shown: none that an open or paused study is scoring."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.db.models import Q, QuerySet

from hasr.listening.game.models import Round
from hasr.listening.models import Group, Response, Study
from hasr.listening.models.listeners import Purpose
from hasr.trials.models import Trial

_FIELDS = ("origin", "audio", "channel", "start", "end")
_COLUMNS = [f"{side}__{field}" for side in ("enrolment__entries__recording", "test") for field in _FIELDS]


class _Sound(NamedTuple):
    """The part of an original file that a recording was made from."""

    source: str
    channel: int | None  # None may be any
    start: float
    end: float

    @classmethod
    def of(
        cls, origin: str, audio: str, channel: int | None, start: float | None, end: float | None
    ) -> "_Sound":
        if origin and origin != audio:  # a derived copy does not know which part it came from
            return cls(origin, None, 0, math.inf)
        return cls(audio or "", channel, start or 0, end or math.inf)

    def meets(self, other: "_Sound") -> bool:
        same_channel = self.channel == other.channel or None in (self.channel, other.channel)
        return (
            self.source == other.source and same_channel and self.start < other.end and other.start < self.end
        )


def _pairs(trials: QuerySet[Trial]) -> Iterator[tuple[int, _Sound, _Sound]]:
    for pk, *columns in trials.order_by().values_list("pk", *_COLUMNS):
        yield pk, _Sound.of(*columns[: len(_FIELDS)]), _Sound.of(*columns[len(_FIELDS) :])


def shared_trials(trials: QuerySet[Trial], others: Iterable[QuerySet[Trial]]) -> set[int]:
    """Ids of the trials whose pair of sounds is among the others, even trimmed, degraded or mirrored."""
    by_sources = defaultdict(list)
    for pk, enrol, test in _pairs(trials):
        by_sources[enrol.source, test.source].append((pk, enrol, test))
        by_sources[test.source, enrol.source].append((pk, test, enrol))
    sources = {source for source, _ in by_sources}
    near = Q(test__audio__in=sources) | Q(test__origin__in=sources)
    return {
        pk
        for other in others
        for _, enrol, test in _pairs(other.filter(near))
        for pk, first, second in by_sources.get((enrol.source, test.source), ())
        if first.meets(enrol) and second.meets(test)
    }


def secret_trials(trials: QuerySet[Trial]) -> set[int]:
    """Ids of the trials whose answers must not be shown now. Ask each time: a study may have opened."""
    studies = Study.objects.filter(state__in=Study.SCORING).select_related("trial_set")
    return shared_trials(trials, [trial_set.trials() for trial_set in {study.trial_set for study in studies}])


def once_revealed(study: Study) -> int:
    """How many of the study's pairs had their answer shown earlier, in a game or as practice."""
    groups = Group.objects.filter(practice_set__isnull=False).exclude(study=study)
    practised = Response.objects.filter(
        listener__group__in=groups, listener__is_preview=False, purpose=Purpose.PRACTICE
    )
    played = Round.objects.filter(revealed=True).order_by()
    revealed = Trial.objects.filter(pk__in=practised.values("trial").union(played.values("trial")))
    return len(shared_trials(revealed, [study.trial_set.trials()]))
