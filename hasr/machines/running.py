"""Scoring a trial set with a model, in parts that several workers share and that survive a crash."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import Count, QuerySet, Sum

from engine.errors import InputError
from engine.recording import Pair
from engine.systems.model import Model
from hasr.accounts.models import User
from hasr.corpus.models import Recording
from hasr.jobs import queue
from hasr.jobs.attempt import Attempt
from hasr.machines.describing import THRESHOLDS, Scored, judge_for, summarise
from hasr.machines.effort import Effort, measured_effort
from hasr.machines.models import Run, ScoredPart, TrainedModel
from hasr.machines.references import audio_of, reference_name, reference_recordings
from hasr.machines.shelf import open_model
from hasr.trials.judging import Answer, save_judge
from hasr.trials.models import EnrolledRecording, Trial, TrialSet
from hasr.trials.staged import fresh_staging, reveal

# Work is counted in seconds of audio. A part is some seconds of one core's time.
WORK_PER_PART = 3600
WORK_PER_TRIAL = 0.25
# Every part reads all the enrolments that it meets, so very many parts would waste time.
MAX_PARTS = 64


class Share(NamedTuple):
    """The trials whose test recording has an id in this range, so that no test is scored twice."""

    first_test: int
    last_test: int


@transaction.atomic
def start_run(
    trial_set: TrialSet,
    model: TrainedModel,
    *,
    threshold: str = "default",
    summed_enrol: bool = False,
    summed_test: bool = False,
    reference: str = "",
    owner: User | None = None,
) -> Run:
    """Asking again for the same run gives the same one, since its scores could not differ."""
    if not trial_set.has_audio:
        raise InputError(f"“{trial_set}” has no audio, so no system can score it.")
    overlap = reference_recordings(trial_set, reference).filter(
        audio__in=audio_of(trial_set.root).values("audio")
    )
    if threshold not in THRESHOLDS:
        raise InputError(f"There is no threshold called “{threshold}”.")
    run, _ = Run.objects.select_for_update().get_or_create(
        trial_set=trial_set,
        model=model,
        threshold=threshold if model.thresholds else "default",  # raw scores get no decisions either way
        summed_enrol=summed_enrol,
        summed_test=summed_test,
        reference=reference,
        defaults={"reference_name": reference_name(reference), "used_other_trials": overlap.exists()},
    )
    if run.job and run.job.can_retry:
        queue.retry(run.job)
    elif not run.job and not run.judge_id:
        run.job = queue.enqueue(conduct, {"run_id": run.pk}, title=f"Run {run}", lane="long", owner=owner)
        run.save(update_fields=["job"])
    return run


def model_of(run: Run) -> Model:
    """Without the run's reference, which may since have been deleted."""
    model = open_model(run.model)
    enrol, test = run.summed_enrol or model.recipe.summed_enrol, run.summed_test or model.recipe.summed_test
    return model.with_summed(enrol=enrol, test=test)


def _with_reference(run: Run) -> Model:
    recordings = reference_recordings(run.trial_set, run.reference)
    return model_of(run).with_reference([each.for_engine() for each in recordings])


def conduct(attempt: Attempt, run_id: int) -> str:
    run = _existing(run_id)
    if run.judge_id:
        return run.get_absolute_url()
    parts = [{"run_id": run_id, "number": n, **share._asdict()} for n, share in enumerate(_shares(run))]
    if len(parts) == 1:
        score_part(attempt, **parts[0])
    else:
        attempt.run_parts(score_part, parts)
    _record(attempt, run)
    return run.get_absolute_url()


def score_part(attempt: Attempt, run_id: int, number: int, first_test: int, last_test: int) -> None:
    run = _existing(run_id)
    if run.parts.filter(first_test=first_test).exists():
        return
    with measured_effort() as effort:
        ids, pairs = _pairs(_trials(run).filter(test__gte=first_test, test__lte=last_test), number)
        verdicts = _with_reference(run).score(pairs, cache=settings.CACHE_DIR, progress=attempt.progress)
    rows = [
        Scored(
            pk,
            v.score,
            v.cause,
            v.shared_speaker,
            round(v.enrol_seconds, 2),
            round(v.test_seconds, 2),
            v.notes,
        )
        for pk, v in zip(ids, verdicts, strict=True)
    ]
    with attempt.exclusively():
        ScoredPart.objects.create(run=run, first_test=first_test, verdicts=rows, effort=asdict(effort))


def _existing(run_id: int) -> Run:
    if run := Run.objects.select_related("model", "trial_set").filter(pk=run_id).first():
        return run
    raise InputError("The run or its trial set was deleted.")


def _trials(run: Run) -> QuerySet[Trial]:
    return run.trial_set.trials().order_by()


def _shares(run: Run) -> Iterator[Share]:
    tests = _trials(run).values_list("test", "test__seconds").annotate(Count("pk")).order_by("test")
    ids, seconds, counts = np.array(list(tests), float).T
    entries = EnrolledRecording.objects.filter(enrolment__in=_trials(run).values("enrolment"))
    enrolled_seconds = entries.aggregate(total=Sum("recording__seconds"))["total"]
    work = seconds + counts * (WORK_PER_TRIAL + enrolled_seconds / counts.sum())
    count = min(math.ceil(work.sum() / WORK_PER_PART), MAX_PARTS)
    part_of = ((np.cumsum(work) - work / 2) / work.sum() * count).astype(int)
    for members in np.split(ids, np.flatnonzero(np.diff(part_of)) + 1):
        yield Share(int(members[0]), int(members[-1]))


def _pairs(trials: QuerySet[Trial], number: int) -> tuple[list[int], Sequence[Pair]]:
    entries = EnrolledRecording.objects.filter(enrolment__in=trials.values("enrolment"))
    sides = defaultdict(list)
    for entry in entries.select_related("recording"):
        sides[entry.enrolment_id].append(entry.recording.for_engine())
    enrolments = {pk: tuple(recordings) for pk, recordings in sides.items()}
    tests = {each.pk: each.for_engine() for each in Recording.objects.filter(pk__in=trials.values("test"))}
    # Parts that start together need the same enrolments. In different orders, each finds in the cache
    # what the others have done.
    turns = dict(
        zip(enrolments, np.random.default_rng(number).permutation(len(enrolments)).tolist(), strict=True)
    )
    rows = sorted(trials.values_list("pk", "enrolment", "test"), key=lambda row: (turns[row[1]], row[0]))
    return [pk for pk, _, _ in rows], [Pair(enrolments[enrol], tests[test]) for _, enrol, test in rows]


def _record(attempt: Attempt, run: Run) -> None:
    attempt.progress(0.99, "Storing the scores")
    parts = list(run.parts.all())
    rows = sorted(Scored(*row) for part in parts for row in part.verdicts)
    summarise(run, _with_reference(run), rows, [Effort(**part.effort) for part in parts])
    threshold, staging = run.model.thresholds.get(run.threshold), fresh_staging(attempt)
    answers = (
        Answer(
            row.trial_id,
            None if row.score is None or threshold is None else row.score >= threshold,
            row.score,
            row.cause,
        )
        for row in rows
    )
    run.judge = save_judge(judge_for(run), answers, staging)
    with attempt.exclusively():
        reveal(staging)
        run.save()
        run.parts.all().delete()
