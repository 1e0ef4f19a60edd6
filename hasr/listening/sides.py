"""The recordings behind a presentation's two players."""

from typing import TypeVar

from hasr.corpus.models import Recording
from hasr.listening.models.listeners import Presentation
from hasr.trials.models import EnrolledRecording

Thing = TypeVar("Thing")
SIDES = ("a", "b")


def as_shown(presentation: Presentation, enrol: Thing, test: Thing) -> tuple[Thing, Thing]:
    return (test, enrol) if presentation.swapped else (enrol, test)


def recordings_of(presentation: Presentation, side: str) -> list[Recording]:
    if as_shown(presentation, "enrol", "test")[SIDES.index(side)] == "test":
        return list(Recording.objects.filter(tested_in=presentation.trial_id))
    entries = EnrolledRecording.objects.filter(enrolment__trials=presentation.trial_id)
    return [entry.recording for entry in entries.select_related("recording")]
