"""A stored set as the engine's columns, for matching files against it and for writing it out."""

import json
from dataclasses import dataclass, field

import numpy as np
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from numpy.typing import NDArray

from engine.formats.trials import TrialList
from hasr.corpus.models import Recording
from hasr.trials.models import EnrolledRecording, TrialSet


@dataclass(frozen=True)
class StoredTrials(TrialList):
    pks: NDArray[np.int64] = field(kw_only=True)
    positions: NDArray[np.int64] = field(kw_only=True)
    sexes: list[str] = field(kw_only=True)  # of the test speaker


def as_trial_list(trial_set: TrialSet) -> StoredTrials:
    """The set's trials in order, with the current key's answers."""
    texts = trial_set.trials().annotate(text=Cast("conditions", TextField()))
    pks, positions, names, enrolment_pks, test_pks, conditions = columns = tuple[list, ...](
        [] for _ in range(6)
    )
    shared: dict[object, object] = {}
    for row in texts.values_list("pk", "position", "name", "enrolment_id", "test_id", "text").iterator(
        10_000
    ):
        pks.append(row[0])
        positions.append(row[1])
        names.append(row[2])
        for column, value in zip(columns[3:], row[3:], strict=True):
            column.append(shared.setdefault(value, value))
    labels = {row[0]: row[1:] for row in recordings_of(trial_set).values_list("pk", "name", "speaker", "sex")}
    enrol_names = dict(trial_set.root.enrolments.values_list("pk", "name"))
    enrol_speakers: dict[int, str] = {}
    for enrolment, recording in enrolled(trial_set).values_list("enrolment_id", "recording_id"):
        speaker = labels[recording][1]
        enrol_speakers[enrolment] = speaker if enrol_speakers.get(enrolment, speaker) == speaker else ""
    decoded = {text: json.loads(text) for text in dict.fromkeys(conditions)}
    headings = dict.fromkeys(name for values in decoded.values() for name in values)
    key, has_speakers = trial_set.current_key(), any(speaker for _, speaker, _ in labels.values())
    return StoredTrials(
        enrol=[enrol_names[pk] for pk in enrolment_pks],
        test=[labels[pk][0] for pk in test_pks],
        answer=key.answers[positions] if key else None,
        trial=names,
        enrol_speaker=[enrol_speakers[pk] for pk in enrolment_pks] if has_speakers else None,
        test_speaker=[labels[pk][1] for pk in test_pks] if has_speakers else None,
        conditions={name: [str(decoded[text].get(name, "")) for text in conditions] for name in headings},
        file=trial_set.name,
        pks=np.array(pks, np.int64),
        positions=np.array(positions, np.int64),
        sexes=[labels[pk][2] for pk in test_pks],
    )


def enrolled(trial_set: TrialSet) -> QuerySet[EnrolledRecording]:
    if trial_set.parent_id:
        return EnrolledRecording.objects.filter(enrolment__in=trial_set.members.values("enrolment_id"))
    return EnrolledRecording.objects.filter(enrolment__trial_set=trial_set)


def recordings_of(trial_set: TrialSet) -> QuerySet[Recording]:
    tested = Q(pk__in=trial_set.trials().order_by().values("test_id"))
    return Recording.objects.filter(tested | Q(pk__in=enrolled(trial_set).values("recording_id")))


def positions_of(trial_set: TrialSet) -> NDArray[np.int64]:
    """Where a set's trials lie in its root set, in order."""
    if trial_set.parent_id:
        return np.array(trial_set.trials().values_list("position", flat=True), np.int64)
    return np.arange(trial_set.size)
