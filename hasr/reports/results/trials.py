"""A set's trials as columns: their key, speakers and attributes."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from django.db.models import Q, TextField
from django.db.models.functions import Cast
from numpy.typing import NDArray

from engine.evaluation.arrays import Codes, Flags, encode
from engine.evaluation.clusters import Clusters, link_speakers
from hasr.corpus.models import Recording
from hasr.machines.deriving import ORIGINAL
from hasr.reports.results import storage
from hasr.reports.results.attributes import MOST_VALUES, Attribute, attributes_of
from hasr.trials.models import EnrolledRecording, Key, TrialSet

RECORDING_FACTS = {
    "speaker": "speaker",
    "sex": "sex",
    "source": "source",
    "speech_seconds": "speech (s)",
    "snr_db": "SNR (dB)",
    "bandwidth_hz": "bandwidth (Hz)",
}
MEASURED = ("speech (s)", "SNR (dB)", "bandwidth (Hz)")


@dataclass(frozen=True)
class Trials:
    """One entry for each trial, in the set's order."""

    pk: Codes
    position: Codes
    answer: NDArray[np.int8]  # Key.SAME, Key.DIFFERENT, or Key.NOT_SCORED, as all are without a key
    enrol_speaker: Codes  # an unlabelled recording is its own speaker, unless the key links it to another
    test_speaker: Codes
    attributes: dict[str, Attribute]  # conditions, and what the recordings on the two sides say

    def __len__(self) -> int:
        return len(self.pk)

    def __getitem__(self, chosen: Flags | Codes) -> "Trials":
        attributes = {name: attribute[chosen] for name, attribute in self.attributes.items()}
        speakers = self.enrol_speaker[chosen], self.test_speaker[chosen]
        return Trials(self.pk[chosen], self.position[chosen], self.answer[chosen], *speakers, attributes)

    @cached_property
    def is_same(self) -> Flags:
        return self.answer == Key.SAME

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters.of(self.enrol_speaker, self.test_speaker)


def load_trials(root: TrialSet, key: Key | None, *, frozen: bool) -> Trials:
    """All of a root set's trials. They are kept for next time only once judgements have `frozen` them."""
    stamp = np.array([root.size, key.pk if key else 0])
    arrays = storage.recall(root, "trials")
    if not (arrays and np.array_equal(arrays["stamp"], stamp)):
        arrays = {"stamp": stamp, **_read(root, key)}
        if frozen:
            storage.keep(root, "trials", arrays)
    labels = json.loads(arrays["labels"].item())
    attributes = {
        name: Attribute(labels[name], codes) for name, codes in zip(labels, arrays["codes"], strict=True)
    }
    enrol, test = arrays["speakers"]
    return Trials(arrays["pk"], np.arange(len(enrol)), arrays["answer"], enrol, test, attributes)


def _read(root: TrialSet, key: Key | None) -> storage.Arrays:
    distinct_conditions: dict[str, int] = defaultdict(count().__next__)
    query = root.trials().values_list("pk", "enrolment", "test", Cast("conditions", TextField()))
    blocks = [np.zeros((4, 0), np.int64)]
    for block in storage.row_blocks(query):
        *numbers, texts = zip(*block, strict=True)
        blocks.append(np.array([*numbers, [distinct_conditions[text] for text in texts]], np.int64))
    pk, enrolment, test_pk, condition = np.hstack(blocks)
    answer = key.answers if key else np.full(len(pk), Key.NOT_SCORED, np.int8)

    recording_pks, records = _recordings(root)
    test = np.searchsorted(recording_pks, test_pk)
    entries = EnrolledRecording.objects.filter(enrolment__trial_set=root).order_by("enrolment", "pk")
    owner, enrolled = np.array(entries.values_list("enrolment", "recording"), np.int64).reshape(-1, 2).T
    first_entry = np.searchsorted(owner, enrolment)
    enrol = np.searchsorted(recording_pks, enrolled[first_entry])

    conditions = attributes_of([json.loads(text) for text in distinct_conditions])
    attributes = {name: attribute[condition] for name, attribute in conditions.items()}
    enrolled_count = np.searchsorted(owner, enrolment, "right") - first_entry
    if enrolled_count.max(initial=1) > 1:
        sizes = Attribute.of(np.unique(enrolled_count).tolist())
        attributes.setdefault("recordings enrolled", sizes[encode(enrolled_count)])
    for name, attribute in _of_sides(attributes_of(records), enrol, test).items():
        attributes[f"{name} of recordings" if name in attributes else name] = attribute

    attributes = {name: attribute.compact() for name, attribute in attributes.items()}

    speaker = encode(
        [f"s{record['speaker']}" if record["speaker"] else f"r{i}" for i, record in enumerate(records)]
    )
    return {
        "pk": pk,
        "answer": answer,
        "speakers": np.array(link_speakers(speaker[enrol], speaker[test], answer == Key.SAME)),
        "labels": np.array(json.dumps({name: attribute.labels for name, attribute in attributes.items()})),
        "codes": np.array([attribute.codes for attribute in attributes.values()], np.uint16),
    }


def _recordings(root: TrialSet) -> tuple[Codes, list[dict[str, Any]]]:
    tested = Q(pk__in=root.own_trials.values("test"))
    enrolled = Q(pk__in=EnrolledRecording.objects.filter(enrolment__trial_set=root).values("recording"))
    rows = (
        Recording.objects.filter(tested | enrolled)
        .order_by("pk")
        .values_list("pk", "attributes", *RECORDING_FACTS)
    )
    records = [own | dict(zip(RECORDING_FACTS.values(), facts, strict=True)) for _, own, *facts in rows]
    any_derived = any("condition" in record for record in records)
    for record in records:
        if any_derived:
            record.setdefault("condition", ORIGINAL)
        record.update({name: round(record[name]) for name in MEASURED if record[name] is not None})
    return np.array([row[0] for row in rows], np.int64), records


def _of_sides(recordings: dict[str, Attribute], enrol: Codes, test: Codes) -> dict[str, Attribute]:
    """An enrolment of several recordings is described by its first."""
    found = {}
    for name, attribute in recordings.items():
        one, two = attribute[enrol], attribute[test]
        if np.array_equal(one.codes, two.codes):
            found[name] = one
            continue
        if name not in ("speaker", *MEASURED) and len(attribute.labels) ** 2 <= MOST_VALUES:
            found[name] = one.against(two)
        found |= {f"enrolment {name}": one, f"test {name}": two}
    return found
