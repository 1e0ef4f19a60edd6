"""The recordings behind a presentation's two players."""

from typing import TypeVar

from hasr.corpus.models import Recording
from hasr.listening.lookups import Lookup
from hasr.listening.models.listeners import Presentation
from hasr.trials.models import EnrolledRecording

Thing = TypeVar("Thing")
SIDES = ("a", "b")
TESTED = Lookup(Recording.objects.filter(tested_in=1))
ENROLLED = Lookup(
    EnrolledRecording.objects.filter(enrolment__trials=1).select_related("recording"), Recording
)


def as_shown(presentation: Presentation, enrol: Thing, test: Thing) -> tuple[Thing, Thing]:
    return (test, enrol) if presentation.swapped else (enrol, test)


def recordings_of(presentation: Presentation, side: str) -> list[Recording]:
    if as_shown(presentation, "enrol", "test")[SIDES.index(side)] == "test":
        return [recording for [recording] in TESTED.rows(presentation.trial_id)]
    return [recording for _, recording in ENROLLED.rows(presentation.trial_id)]
