"""The download's tidy tables, each as a header and rows."""

from collections.abc import Iterable, Sequence

import numpy as np

from hasr.reports.api.records import judge_records, trial_records
from hasr.reports.judgements import WORDS
from hasr.reports.protocol.material import Material, Take
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import POOL, Party

Tidy = tuple[Sequence[str], Iterable[Sequence[object]]]

RECORDING_COLUMNS = {
    "recording": "name",
    "audio_sha256": "audio_id",
    **{name: name for name in Take._fields if name not in ("person", "pk", "name", "audio_id", "attributes")},
}


def trials_table(results: Results) -> Tidy:
    records = trial_records(results, 0, len(results.trials))
    header = ["trial", "enrol", "test", "answer", *(f"trial: {name}" for name in results.trials.attributes)]
    return header, ((r.trial, r.enrol, r.test, r.answer, *r.attributes.values()) for r in records)


def recordings_table(material: Material) -> Tidy:
    """Channels are lettered, as in a recordings table."""
    takes = (
        take._asdict() | {"channel": None if take.channel is None else chr(ord("A") + take.channel)}
        for take in material.takes
    )
    return list(RECORDING_COLUMNS), ([take[field] for field in RECORDING_COLUMNS.values()] for take in takes)


def judges_table(results: Results) -> Tidy:
    records = judge_records(results)
    names = list(dict.fromkeys(name for record in records for name in record.attributes))
    header = [
        "id",
        "judge",
        "kind",
        "score_kind",
        "marks",
        "caveat",
        "excluded_because",
        *(f"judge: {name}" for name in names),
    ]
    return header, (
        (
            r.id,
            r.name,
            r.kind,
            r.score_kind,
            "; ".join(r.marks),
            r.caveat,
            r.excluded_because,
            *map(r.attributes.get, names),
        )
        for r in records
    )


def exclusions_table(results: Results) -> Tidy:
    return ["id", "judge", "reason"], (
        (judge.pk, str(judge), judge.excluded_because) for judge in results.excluded
    )


def scores_table(party: Party, names: np.ndarray) -> Tidy:
    """One party's answers, as a score file. `names` has each trial's own, its enrolment's and its test's.

    Speakers are numbered as the whole key links them, which these rows alone might not show.
    """
    answers, clusters = party.answers, party.clusters
    members = [f"{judge} #{judge.pk}" for judge in party.members] if party.kind == POOL else [party.label]
    columns = {
        "judge": np.array(members, object)[answers.judge],
        **dict(zip(("trial", "enrol", "test"), names[answers.trial].T, strict=True)),
        "score": answers.score,
        "decision": WORDS[np.nan_to_num(answers.decision, nan=-1).astype(int)],
        "answer": WORDS[party.is_same.astype(int)],
        "enrol_speaker": clusters.first + 1,
        "test_speaker": clusters.second + 1,
        "score_kind": np.full(len(answers), str(party.score_kind), object),
    }
    return list(columns), zip(*(column.tolist() for column in columns.values()), strict=True)
