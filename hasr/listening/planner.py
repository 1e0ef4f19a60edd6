"""What a group will take in time and money, and how many answers each trial will get."""

from dataclasses import dataclass

from django.db.models import Sum

from hasr.listening.models import Group
from hasr.trials.models import TrialSet

SECONDS_TO_ANSWER = 8
SECONDS_FOR_ADVICE = 15
SECONDS_TO_BEGIN = 60
SECONDS_FOR_STEP = {"asks_questions": 60, "checks_volume": 30, "checks_headphones": 120}


@dataclass(frozen=True)
class Plan:
    seconds_a_trial: float
    trials_each: int  # with practice and catch trials
    minutes_each: float
    pay_each: float | None
    listeners: int  # 0 while the number is open
    hours: float
    cost: float | None
    answers_a_trial: float
    listeners_to_cover: int  # for one answer to every trial


def audio_seconds(trial_set: TrialSet) -> float:
    """Of both sides of the average trial."""
    sides = ("enrolment__entries__recording__seconds", "test__seconds")
    return sum(trial_set.trials().aggregate(all=Sum(side))["all"] or 0 for side in sides) / trial_set.size


def plan_for(group: Group, seconds_of_audio: float) -> Plan:
    advice = SECONDS_FOR_ADVICE if group.advice != Group.Advice.NEVER else 0
    seconds_a_trial = group.seconds_a_trial or seconds_of_audio + SECONDS_TO_ANSWER + advice
    trials = group.scored_each
    trials += group.practice_trials * bool(group.practice_set_id) + group.catch_trials * bool(
        group.catch_set_id
    )
    steps = sum(seconds for step, seconds in SECONDS_FOR_STEP.items() if getattr(group, step))
    hours_each = (SECONDS_TO_BEGIN + steps + trials * seconds_a_trial) / 3600
    listeners = group.places or 0
    if group.pk and group.joining == Group.Joining.INVITATION:
        listeners = group.listeners.filter(is_team=False, is_preview=False).count()
    pay_each = hours_each * group.hourly_pay if group.hourly_pay else None
    size = group.study.trial_set.size
    return Plan(
        seconds_a_trial=seconds_a_trial,
        trials_each=trials,
        minutes_each=60 * hours_each,
        pay_each=pay_each,
        listeners=listeners,
        hours=listeners * hours_each,
        cost=listeners * pay_each * (1 + group.fee_percent / 100) if pay_each else None,
        answers_a_trial=listeners * group.scored_each / size,
        listeners_to_cover=-(-size // group.scored_each),
    )
