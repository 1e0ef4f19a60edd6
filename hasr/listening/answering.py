"""Storing an answer and releasing the next trial, in one short transaction."""

from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from hasr.corpus import playback
from hasr.listening.blinding import check_blinding
from hasr.listening.exclusion import apply_rules
from hasr.listening.models import Group, Listener, Response
from hasr.listening.models.listeners import Presentation, Purpose
from hasr.listening.sides import SIDES, recordings_of
from hasr.trials.keys import current_answers
from hasr.trials.models import Judge, Judgement, Key, Trial

Heard = list[list[list[float]]]  # for each side, the [start, end] of stretches that do not overlap

# A recording shorter than the requirement counts as heard at this share, since players stop a little early.
SHARE_OF_A_SHORT_SIDE = 0.9


@dataclass(frozen=True)
class Answer:
    said_same: bool
    score: float
    heard: Heard
    seconds: float | None = None  # with the page in view, by the browser's clock
    notes: str = ""


def heard_seconds(heard: Heard) -> list[float]:
    return [sum(end - start for start, end in side) for side in heard]


def give_answer(listener: Listener, answer: Answer) -> bool:
    """Gives False if this turn was answered meanwhile. Raises ValidationError if too little was heard."""
    presentation = listener.current
    assert presentation and listener.released, "an answer is taken only while a trial is released"
    after_advice = listener.phase == Listener.Phase.ADVISED
    elapsed = (timezone.now() - listener.released).total_seconds()
    if not after_advice and not listener.is_team:
        _require_listening(listener.group, presentation, answer.heard, elapsed)
    response = Response(
        listener=listener,
        position=listener.position,
        after_advice=after_advice,
        **presentation._asdict(),
        said_same=answer.said_same,
        score=answer.score,
        correct=None if presentation.purpose == Purpose.SCORED else _is_right(presentation, answer.said_same),
        seconds=elapsed if answer.seconds is None else min(answer.seconds, elapsed),
        heard=answer.heard,
        notes=answer.notes,
    )
    carried = {"notes": answer.notes, "heard": answer.heard, "seconds": response.seconds}
    if presentation.purpose == Purpose.PRACTICE:
        changes = {"phase": Listener.Phase.FEEDBACK, "draft": carried}
    elif (
        presentation.purpose == Purpose.SCORED and listener.advice == Group.Advice.AFTER and not after_advice
    ):
        changes = {"phase": Listener.Phase.ADVISED, "draft": carried}
    else:
        changes = _next_trial(listener)

    with transaction.atomic():
        if not _take_turn(listener, changes):
            return False
        response.save(force_insert=True)
        if presentation.purpose == Purpose.SCORED and not listener.is_preview:
            _add_judgement(listener, response)
            check_blinding(listener)
        if presentation.purpose == Purpose.CATCH or listener.outcome:
            apply_rules(listener)
    return True


def leave_feedback(listener: Listener) -> bool:
    return _take_turn(listener, _next_trial(listener))


def save_draft(listener: Listener, draft: dict[str, Any]) -> None:
    Listener.objects.filter(pk=listener.pk, step=listener.step).update(draft=draft, last_seen=timezone.now())


def _require_listening(group: Group, presentation: Presentation, heard: Heard, elapsed: float) -> None:
    for side, seconds in zip(SIDES, heard_seconds(heard), strict=True):
        # The browser says what was heard, but cannot have played more than the time that has passed.
        seconds = min(seconds, elapsed) + 0.05
        if seconds >= group.required_seconds:
            continue
        if seconds < SHARE_OF_A_SHORT_SIDE * playback.seconds(recordings_of(presentation, side)):
            raise ValidationError(f"Listen to more of recording {side.upper()} before you answer.")


def _is_right(presentation: Presentation, said_same: bool) -> bool | None:
    trial = Trial.objects.select_related("trial_set").get(pk=presentation.trial_id)
    truth = current_answers(trial.trial_set)[trial.position]
    return None if truth == Key.NOT_SCORED else bool(truth == Key.SAME) == said_same


def _next_trial(listener: Listener) -> dict[str, Any]:
    position = listener.position + 1
    return {
        "position": position,
        "phase": Listener.Phase.ANSWERING,
        "draft": {},
        "released": timezone.now(),
        "outcome": Listener.Outcome.FINISHED if position == len(listener.plan) else "",
    }


def _take_turn(listener: Listener, changes: dict[str, Any]) -> bool:
    """Of two requests for one turn, only the first matches the step."""
    changes = {**changes, "step": listener.step + 1, "last_seen": timezone.now()}
    if not Listener.objects.filter(pk=listener.pk, step=listener.step).update(**changes):
        return False
    for name, value in changes.items():
        setattr(listener, name, value)
    return True


def _add_judgement(listener: Listener, response: Response) -> None:
    judge_id = listener.aided_judge_id if response.after_advice else listener.judge_id
    Judgement.objects.create(
        judge_id=judge_id or _new_judge(listener, response.after_advice).pk,
        trial_id=response.trial_id,
        said_same=response.said_same,
        score=response.score,
        seconds=response.seconds,
        listened_seconds=sum(heard_seconds(response.heard)),
    )


def _new_judge(listener: Listener, after_advice: bool) -> Judge:
    """Made with the first answer, so that reports never list someone who gave none."""
    listener.refresh_from_db(fields=["excluded_because", "unblinded", "method"])
    group, study = listener.group, listener.group.study
    site = listener if listener.is_team else listener.team
    provenance = {
        "Answers": group.get_scale_display(),
        "Order": group.get_order_display(),
        "Signal tools": "Yes" if group.expert_tools else "No",
        "Required listening": f"{group.required_seconds} s of each side",
        "Study seed": str(study.seed),
    }
    if listener.is_team:
        members = listener.members.filter(outcome=Listener.Outcome.FINISHED, excluded_because="").order_by(
            "pk"
        )
        provenance |= {"Method": listener.method, "Members": ", ".join(map(str, members))}
    judge = Judge.objects.create(
        trial_set=study.trial_set.root,
        name=f"{listener}, after advice" if after_advice else str(listener),
        kind=Judge.Kind.TEAM if listener.is_team else Judge.Kind.LISTENER,
        score_kind=Judge.ScoreKind.LLR if group.scale == Group.Scale.LLR else Judge.ScoreKind.ORDINAL,
        attributes={"study": study.name, "group": group.name}
        | ({"site": site.label} if site else {})
        | (listener.attributes or {}),
        provenance=provenance,
        unaided_id=listener.judge_id if after_advice else None,
        adviser_id=group.adviser_id if after_advice or listener.advice == Group.Advice.FIRST else None,
        unblinded=listener.unblinded,
        excluded_because=listener.excluded_because,
    )
    field = "aided_judge" if after_advice else "judge"
    setattr(listener, field, judge)
    listener.save(update_fields=[field])
    return judge
