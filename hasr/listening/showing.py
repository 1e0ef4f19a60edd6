"""All that the trial page is told. Nothing else about a trial reaches a listener's browser."""

from typing import Any

from engine.systems.evidence import Stretch
from hasr.corpus import playback
from hasr.corpus.models import Recording
from hasr.listening.advisers import catch_adviser
from hasr.listening.models import Group, Listener, Study
from hasr.listening.models.listeners import Presentation, Purpose
from hasr.listening.sides import SIDES, as_shown
from hasr.listening.stages import Stage, stage_of
from hasr.listening.teams import members_answers
from hasr.listening.wording import clock, describe_answer, describe_decision, describe_evidence
from hasr.machines.advice import advice
from hasr.trials.models import Trial


def is_running(listener: Listener) -> bool:
    return listener.is_preview or listener.group.study.state == Study.State.OPEN


def trial_state(listener: Listener) -> dict[str, Any] | None:
    """None when the listener's page is something other than a trial."""
    presentation = listener.current
    if not presentation or not is_running(listener) or stage_of(listener) != Stage.TRIALS:
        return None
    practice_count = int((listener.plan["purpose"] == Purpose.PRACTICE).sum())
    if presentation.purpose == Purpose.PRACTICE:
        title, done, total = "Practice", listener.position, practice_count
    else:
        title, done, total = "Pair", listener.position - practice_count, len(listener.plan) - practice_count
    audio_path = f"{listener.home_path}{listener.ticket}/"
    state = {
        "turn": listener.turn,
        "heading": f"{title} {done + 1} of {total}",
        "progress": done / total,
        "audio": [audio_path + side for side in SIDES],
        "phase": listener.phase,
        "draft": listener.draft,
    }
    if listener.phase != Listener.Phase.ANSWERING:
        given = listener.responses.get(position=listener.position, after_advice=False)
        state["given"] = f"You answered: {describe_answer(given, listener.group.scale)}."
        if listener.phase == Listener.Phase.FEEDBACK and given.correct is not None:
            truth = describe_decision(given.said_same == given.correct)
            state["feedback"] = f"{'Right' if given.correct else 'Not this time'}: it was {truth}."
    shown_first = listener.advice == Group.Advice.FIRST and presentation.purpose != Purpose.PRACTICE
    if shown_first or listener.phase == Listener.Phase.ADVISED:
        state["advice"] = _advice(listener.group, presentation)
    if listener.is_team:
        state["members"] = members_answers(listener, presentation.trial_id)
    return state


def _advice(group: Group, presentation: Presentation) -> dict[str, Any]:
    trial = Trial.objects.get(pk=presentation.trial_id)
    evidence = advice(catch_adviser(group) if presentation.purpose == Purpose.CATCH else group.adviser, trial)
    marks = as_shown(
        presentation, _marks(evidence.enrol, trial.enrol_recordings()), _marks(evidence.test, [trial.test])
    )
    headline, detail = describe_evidence(evidence.llr)
    return {"headline": headline, "detail": detail, "where": _strongest(marks, evidence.llr), "marks": marks}


def _marks(stretches: list[Stretch], recordings: list[Recording]) -> list[dict[str, float]]:
    starts = playback.starts(recordings)
    return [
        {
            "start": round(starts[each.recording] + each.start, 2),
            "end": round(starts[each.recording] + each.end, 2),
            "llr": round(each.llr, 2),
        }
        for each in stretches
    ]


def _strongest(marks: tuple[list[dict[str, float]], ...], llr: float | None) -> str:
    if not llr or not all(marks):
        return ""
    extreme = max if llr > 0 else min
    a, b = (extreme(side, key=lambda mark: mark["llr"]) for side in marks)
    return (
        f"The voices are {'most' if llr > 0 else 'least'} alike at {clock(a['start'])}–{clock(a['end'])} "
        f"in A and {clock(b['start'])}–{clock(b['end'])} in B."
    )
