"""Rendering a study's sound and advice ahead, so that no listener waits for it."""

from hasr.corpus import playback
from hasr.jobs.attempt import Attempt
from hasr.jobs.queue import cancel, enqueue
from hasr.listening.experts import views as experts
from hasr.listening.models import Group, Study
from hasr.machines.advice import advice


def start_preparing(study: Study) -> None:
    if study.preparation:
        cancel(study.preparation)
    title = f"Prepare the audio of “{study}”"
    study.preparation = enqueue(
        prepare_study, {"study_id": study.pk}, title=title, lane="long", owner=study.owner
    )
    study.save(update_fields=["preparation"])


def prepare_study(attempt: Attempt, study_id: int) -> str | None:
    if not (study := Study.objects.filter(pk=study_id).first()):
        return None
    groups = list(study.groups.all())
    extras = {extra for group in groups for extra in (group.practice_set, group.catch_set) if extra}
    advisers = {group.adviser for group in groups if group.adviser and group.advice != Group.Advice.NEVER}
    prepare = experts.prepare if any(group.expert_tools for group in groups) else playback.prepare
    trial_sets = [*extras, study.trial_set]
    done, total = 0, sum(trial_set.size for trial_set in trial_sets)
    for trial_set in trial_sets:
        trials = trial_set.trials().select_related("test").prefetch_related("enrolment__entries__recording")
        for trial in trials.iterator(500):
            attempt.progress(done / total, f"Preparing trial {done + 1:,} of {total:,}")
            for side in (trial.enrol_recordings(), [trial.test]):
                prepare(side)
            for adviser in advisers:
                advice(adviser, trial)
            done += 1
    return study.get_absolute_url()
