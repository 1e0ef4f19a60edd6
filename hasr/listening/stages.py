"""What a listener must do next."""

from enum import Enum, auto

from django.db import transaction

from engine.audio import headphones
from hasr.listening.models import Listener
from hasr.listening.places import change

HEADPHONE_ATTEMPTS = 2


class Stage(Enum):
    WELCOME = auto()
    QUESTIONS = auto()
    VOLUME = auto()
    HEADPHONES = auto()
    METHOD = auto()
    TRIALS = auto()
    ENDED = auto()


def stage_of(listener: Listener) -> Stage:
    group = listener.group
    if listener.outcome:
        return Stage.ENDED
    if listener.is_team:
        return Stage.TRIALS if listener.method else Stage.METHOD
    if not listener.started or listener.consent_version < group.study.consent_version:
        return Stage.WELCOME
    if group.asks_questions and listener.attributes is None:
        return Stage.QUESTIONS
    if group.checks_volume and not listener.volume_set:
        return Stage.VOLUME
    if group.checks_headphones and headphones.ROUNDS not in listener.headphone_marks:
        return Stage.HEADPHONES
    return Stage.TRIALS


def headphone_seed(listener: Listener) -> int:
    return listener.secret_seed(f"headphone attempt {len(listener.headphone_marks)}")


@transaction.atomic
def mark_headphones(listener: Listener, choices: list[int]) -> None:
    targets = headphones.targets(headphone_seed(listener))
    mark = sum(choice == target for choice, target in zip(choices, targets, strict=True))
    marks = [*listener.headphone_marks, mark]
    failed = mark < headphones.ROUNDS and len(marks) == HEADPHONE_ATTEMPTS
    # Only the first of several requests for one attempt counts.
    if Listener.objects.filter(pk=listener.pk, step=listener.step).update(step=listener.step + 1):
        change(listener, headphone_marks=marks, outcome=Listener.Outcome.SCREENED if failed else "")
