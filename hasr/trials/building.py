"""Making trial sets from stored recordings. Nothing edits a set's trials afterwards."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from django.db import transaction

from engine.errors import InputError
from engine.formats.trials import TrialList
from engine.progress import Progress, silent
from hasr.corpus.models import Recording
from hasr.corpus.staging import AT_ONCE, Staging
from hasr.trials.keys import known_answers
from hasr.trials.models import EnrolledRecording, Enrolment, Key, Trial, TrialSet


def create_trial_set(
    name: str,
    pairs: Sequence[tuple[Sequence[Recording], Recording]],
    answers: Sequence[int] | None = None,
    *,
    conditions: Mapping[str, list[str]] | None = None,
    provenance: Mapping[str, Any] | None = None,
    staging: Staging = AT_ONCE,
) -> TrialSet:
    """Each pair is (enrolment recordings, test recording). Answers are Key.SAME, DIFFERENT or NOT_SCORED."""
    enrolments: dict[tuple[int, ...], str] = {}
    taken: set[str] = set()
    for enrol, _ in pairs:
        if (pks := tuple(recording.pk for recording in enrol)) not in enrolments:
            label = "+".join(recording.name for recording in enrol)
            enrolments[pks] = f"{label} ({len(taken)})" if label in taken else label
            taken.add(enrolments[pks])
    used = [recording for enrol, test in pairs for recording in (*enrol, test)]
    trials = TrialList(
        enrol=[enrolments[tuple(recording.pk for recording in enrol)] for enrol, _ in pairs],
        test=[str(test.pk) for _, test in pairs],
        answer=None if answers is None else np.array(answers, np.int8),
        conditions=dict(conditions or {}),
    )
    has_audio = all(recording.audio_id for recording in used)
    return write_trial_set(
        TrialSet(name=name[:200], has_audio=has_audio, provenance=dict(provenance or {})),
        trials,
        {label: pks for pks, label in enrolments.items()},
        {str(test.pk): test.pk for _, test in pairs},
        {recording.collection_id for recording in used},
        staging=staging,
    )


def write_trial_set(
    trial_set: TrialSet,
    trials: TrialList,
    enrolments: Mapping[str, Sequence[int]],
    tests: Mapping[str, int],
    collections: Iterable[int],
    *,
    progress: Progress = silent,
    staging: Staging = AT_ONCE,
) -> TrialSet:
    """Save a new set. `enrolments` and `tests` lead from the list's ids to recordings' primary keys."""
    trial_set.size = len(trials)
    staging.begin(trial_set)
    with staging.transaction():
        trial_set.collections.set(collections)
    staging.insert(Enrolment, ("trial_set_id", "name"), zip(repeat(trial_set.pk), enrolments))
    enrolment_pks = dict(trial_set.enrolments.values_list("name", "pk"))
    entries = ((enrolment_pks[name], pk) for name, pks in enrolments.items() for pk in pks)
    staging.insert(EnrolledRecording, ("enrolment_id", "recording_id"), entries)

    def positions() -> Iterator[int]:
        for start in range(0, len(trials), 10_000):
            progress(start / len(trials), f"Storing trials: {start:,} of {len(trials):,}")
            yield from range(start, min(start + 10_000, len(trials)))

    columns: dict[str, Iterable[object]] = {
        "position": positions(),
        "trial_set_id": repeat(trial_set.pk),
        "name": trials.trial or map(str, range(1, len(trials) + 1)),
        "enrolment_id": map(enrolment_pks.__getitem__, trials.enrol),
        "test_id": map(tests.__getitem__, trials.test),
        "conditions": _conditions_as_json(trials.conditions),
    }
    staging.insert(Trial, list(columns), zip(*columns.values(), strict=False))
    if (answers := known_answers(trials)) is not None:
        with staging.transaction():
            Key.objects.create(trial_set=trial_set, version=1, packed_answers=answers.tobytes())
    staging.finish(trial_set)
    return trial_set


@transaction.atomic
def create_subset(parent: TrialSet, name: str, positions: Sequence[int]) -> TrialSet:
    """A nested set: some of a set's trials, which share their key and answers with it."""
    root, wanted = parent.root, set(positions)
    found = parent.trials().filter(position__lte=max(wanted, default=-1)).values_list("position", "pk")
    members = [pk for position, pk in found if position in wanted]
    if not members or len(members) != len(wanted):
        raise InputError(f"A nested set needs at least one trial, and only trials of “{parent}”.")
    subset = TrialSet.objects.create(
        name=name[:200], parent=root, size=len(members), has_audio=root.has_audio, provenance=root.provenance
    )
    AT_ONCE.insert(TrialSet.members.through, ("trialset_id", "trial_id"), zip(repeat(subset.pk), members))
    return subset


def _conditions_as_json(conditions: Mapping[str, list[str]]) -> Iterator[str]:
    if not conditions:
        yield from repeat("{}")
    encoded: dict[tuple[str, ...], str] = {}
    for values in zip(*conditions.values(), strict=True):
        if (text := encoded.get(values)) is None:
            text = json.dumps({name: value for name, value in zip(conditions, values, strict=True) if value})
            if len(encoded) < 10_000:
                encoded[values] = text
        yield text
