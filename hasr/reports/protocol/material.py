"""The speech behind a set's trials: who is enrolled and tested, on which recordings."""

import datetime
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.evaluation.arrays import Codes, Flags, encode, representatives
from hasr.corpus.models import Recording
from hasr.machines.models import Run
from hasr.reports.results import storage
from hasr.reports.results.loading import Results
from hasr.trials.models import EnrolledRecording, Judge, Key


class Take(NamedTuple):
    """A recording as the trials use it."""

    person: int  # the same for all of one speaker's takes, whether labels or the key link them
    pk: int
    name: str
    speaker: str
    sex: str
    session: str
    source: str
    date: datetime.date | None
    seconds: float | None
    speech_seconds: float | None
    bandwidth_hz: float | None
    snr_db: float | None
    clipped_share: float | None
    audio_id: str | None
    channel: int | None
    start: float | None
    end: float | None
    attributes: dict[str, Any]

    @property
    def sitting(self) -> Hashable:
        """Its session. Without a label, its audio file stands for one."""
        return self.person, self.session or self.audio_id or self.pk


@dataclass(frozen=True)
class Material:
    results: Results
    enrolments: list[list[Take]]
    tests: list[Take]
    enrolment: Codes  # for each trial, a place in `enrolments`
    test: Codes

    @cached_property
    def enrolled(self) -> list[Take]:
        return list({take.pk: take for takes in self.enrolments for take in takes}.values())

    @cached_property
    def takes(self) -> list[Take]:
        return list({take.pk: take for take in self.enrolled + self.tests}.values())

    @cached_property
    def genuine(self) -> Flags:
        return self.results.trials.answer == Key.SAME

    @cached_property
    def attempts(self) -> Flags:
        return self.results.trials.answer == Key.DIFFERENT

    @cached_property
    def machines(self) -> list[tuple[Judge, Run | None]]:
        """A machine from outside has no run, so nothing is known of its training."""
        judges = [judge for judge in self.results.judges if judge.kind == Judge.Kind.MACHINE]
        runs = Run.objects.filter(judge__in=judges).select_related("model").defer("shared_trials", "notes")
        by_judge = {run.judge_id: run for run in runs}
        return [(judge, by_judge.get(judge.pk)) for judge in judges]

    def tested_in(self, trials: Flags) -> list[Take]:
        return [self.tests[place] for place in np.flatnonzero(np.bincount(self.test[trials])).tolist()]

    def sides(self, label: Callable[[Take], str]) -> tuple[Codes, Codes, Flags]:
        """For each trial, a code for each side's label, and whether both are given."""
        labels = ["", *(label(takes[0]) for takes in self.enrolments), *map(label, self.tests)]
        enrol, test = np.split(encode(labels)[1:], [len(self.enrolments)])
        enrol, test = enrol[self.enrolment], test[self.test]
        return enrol, test, (enrol > 0) & (test > 0)


def load_material(results: Results) -> Material:
    root, trials = results.trial_set, results.trials
    enrolment_pk, test_pk = _sides(results)[:, trials.position]
    enrolment, test = encode(enrolment_pk), encode(test_pk)
    members = defaultdict(list)
    entries = EnrolledRecording.objects.filter(enrolment__trial_set=root)
    for owner, recording in entries.values_list("enrolment", "recording"):
        members[owner].append(recording)
    facts = _facts(list({*test_pk.tolist(), *(pk for own in members.values() for pk in own)}))

    def examples(side: Codes, people: Codes, pks: Codes) -> Iterable[list[int]]:
        return np.column_stack([people, pks])[representatives(side)].tolist()

    enrolments = [
        [Take(person, *facts[recording]) for recording in members[pk]]
        for person, pk in examples(enrolment, trials.enrol_speaker, enrolment_pk)
    ]
    tests = [Take(person, *facts[pk]) for person, pk in examples(test, trials.test_speaker, test_pk)]
    return Material(results, enrolments, tests, enrolment, test)


def grouped(takes: Iterable[Take], by: str) -> list[list[Take]]:
    groups = defaultdict(list)
    for take in takes:
        groups[getattr(take, by)].append(take)
    return list(groups.values())


def _facts(pks: list[int]) -> dict[int, tuple[Any, ...]]:
    batch = 30_000  # SQLite takes no more parameters
    recordings = Recording.objects.values_list(*Take._fields[1:])
    return {
        row[0]: row
        for start in range(0, len(pks), batch)
        for row in recordings.filter(pk__in=pks[start : start + batch])
    }


def _sides(results: Results) -> Codes:
    """(2, the root's trials): each one's enrolment and test. Once there are judgements they cannot change."""
    root = results.trial_set
    if kept := storage.recall(root, "sides"):
        return kept["pks"]
    blocks = storage.row_blocks(root.trials().values_list("enrolment", "test"))
    pks = np.hstack([np.zeros((2, 0), np.int64), *(np.array(block, np.int64).T for block in blocks)])
    if len(results.answers):
        storage.keep(root, "sides", {"pks": pks})
    return pks
