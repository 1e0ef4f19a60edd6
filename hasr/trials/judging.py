"""Saving a judge with many judgements."""

from collections.abc import Iterable
from typing import NamedTuple

from hasr.corpus.staging import AT_ONCE, Staging
from hasr.trials.models import Judge, Judgement


class Answer(NamedTuple):
    trial_id: int
    said_same: bool | None
    score: float | None
    cause: str = ""  # of no decision
    repeat: int = 0
    seconds: float | None = None
    listened_seconds: float | None = None


def save_judge(judge: Judge, answers: Iterable[Answer], staging: Staging = AT_ONCE) -> Judge:
    """Save a new judge of a root set. It shows only once all its judgements are there."""
    staging.begin(judge)
    add_judgements(judge, answers, staging)
    staging.finish(judge)
    return judge


def add_judgements(judge: Judge, answers: Iterable[Answer], staging: Staging = AT_ONCE) -> None:
    """The values must be Python's own, not numpy's."""
    staging.insert(Judgement, ("judge_id", *Answer._fields), ((judge.pk, *answer) for answer in answers))
