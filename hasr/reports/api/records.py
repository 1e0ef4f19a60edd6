"""Results as plain records, which the API serves and the download saves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.evaluation.summary import Summary, summarise
from hasr.reports.judgements import WORDS
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import Party, marks_of
from hasr.trials.models import Judge


@dataclass(frozen=True)
class Measured:
    """A judge, a group's listeners pooled, a panel or a fusion. “marks” are what a reader must be told."""

    key: str
    name: str
    kind: str
    score_kind: str
    marks: list[str]
    caveats: list[str]
    members: int
    measures: Summary


@dataclass(frozen=True)
class JudgeRecord:
    """A judge with a reason in “excluded_because” is left out of every result."""

    id: int
    name: str
    kind: str
    score_kind: str
    marks: list[str]
    attributes: dict[str, str]
    description: dict[str, str]
    caveat: str
    excluded_because: str


@dataclass(frozen=True)
class TrialRecord:
    """“answer” is "same", "different", or null where the key does not score the trial."""

    trial: str
    enrol: str
    test: str
    answer: str | None
    attributes: dict[str, str]


def measured(party: Party, results: Results) -> Measured:
    """The party must come from `results.keyed`."""
    answers, llrs = party.answers, party.score_kind == Judge.ScoreKind.LLR
    summary = summarise(
        answers.decision, answers.score, party.is_same, party.clusters, results.filters.costs, llrs=llrs
    )
    caveats = list(dict.fromkeys(judge.caveat for judge in party.members if judge.caveat))
    return Measured(
        party.key,
        party.name,
        party.kind,
        party.score_kind,
        [*party.marks],
        caveats,
        len(party.members),
        summary,
    )


def judge_records(results: Results) -> list[JudgeRecord]:
    return [
        JudgeRecord(
            id=judge.pk,
            name=judge.name,
            kind=judge.kind,
            score_kind=judge.score_kind,
            marks=[*marks_of(judge, hindsight=results.filters.hindsight)],
            attributes={name: str(value) for name, value in judge.attributes.items()},
            description={name: str(value) for name, value in judge.provenance.items()},
            caveat=judge.caveat,
            excluded_because=judge.excluded_because,
        )
        for judge in results.judges + results.excluded
    ]


def trial_records(results: Results, start: int, stop: int) -> Iterator[TrialRecord]:
    places = np.arange(min(start, len(results.trials)), min(stop, len(results.trials)))
    for block in np.split(places, range(10_000, len(places), 10_000)):
        trials = results.trials[block]
        rows = results.trial_set.trials().filter(position__in=trials.position.tolist())
        names = rows.values_list("name", "enrolment__name", "test__name")
        labels = [attribute.texts() for attribute in trials.attributes.values()]
        for (name, enrol, test), answer, *values in zip(names, WORDS[trials.answer], *labels, strict=True):
            yield TrialRecord(
                name, enrol, test, answer or None, dict(zip(trials.attributes, values, strict=True))
            )
