"""Rendering a study's sound and advice ahead, so that no listener waits for it.

It takes turns in the short lane: in the long one it could wait for hours behind a training.
"""

import time

from hasr.corpus import playback
from hasr.jobs.attempt import Attempt
from hasr.jobs.queue import cancel, enqueue
from hasr.listening.advisers import catch_adviser
from hasr.listening.experts import views as experts
from hasr.listening.models import Group, Study
from hasr.machines.advice import advice
from hasr.trials.models import Trial, TrialSet, with_recordings

SECONDS_A_TURN = 3
TRIALS_A_TURN = 500


def start_preparing(study: Study) -> None:
    if study.preparation:
        cancel(study.preparation)
    title = f"Prepare the audio of “{study}”"
    study.preparation = enqueue(
        prepare_study, {"study_id": study.pk}, title=title, lane="short", owner=study.owner
    )
    study.save(update_fields=["preparation"])


def prepare_study(attempt: Attempt, study_id: int, done: int = 0) -> str | None:
    if not (study := Study.objects.filter(pk=study_id).first()):
        return None
    groups = list(study.groups.all())
    extras = (extra for group in groups for extra in (group.practice_set, group.catch_set) if extra)
    trial_sets = [*dict.fromkeys(extras), study.trial_set]
    advisers = {group.adviser for group in groups if group.advice != Group.Advice.NEVER}
    advisers.update(map(catch_adviser, groups))
    prepare = experts.prepare if any(group.expert_tools for group in groups) else playback.prepare
    total, turn_ends = sum(each.size for each in trial_sets), time.monotonic() + SECONDS_A_TURN
    for trial in _next_trials(trial_sets, done):
        attempt.progress(done / total, f"Preparing trial {done + 1:,} of {total:,}")
        for side in (trial.enrol_recordings(), [trial.test]):
            prepare(side)
        for adviser in advisers:
            advice(adviser, trial)
        done += 1
        if time.monotonic() > turn_ends:
            break
    if done < total:
        attempt.give_way(done=done)
    return study.get_absolute_url()


def _next_trials(trial_sets: list[TrialSet], skipped: int) -> list[Trial]:
    for trial_set in trial_sets:
        trials = with_recordings(trial_set.trials())
        if skipped < trial_set.size:
            return list(trials[skipped : skipped + TRIALS_A_TURN])
        skipped -= trial_set.size
    return []
