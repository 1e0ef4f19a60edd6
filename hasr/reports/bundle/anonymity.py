"""Results that are safe to publish: no listener's own id, and nothing that only one or two listeners said."""

from collections import Counter
from copy import copy
from dataclasses import replace

from hasr.reports.results.attributes import attributes_of
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import judge_attributes
from hasr.trials.models import Judge

LEAST_SHARING = 3
WITHHELD = "withheld"
SET_BY_THE_EXPERIMENTER = ("study", "group")


def anonymous(results: Results) -> Results:
    """A study numbers its listeners itself, but an uploaded file may hold names or crowd workers' ids."""
    everyone = [copy(judge) for judge in results.judges + results.excluded]
    listeners = [judge for judge in everyone if judge.kind == Judge.Kind.LISTENER]
    # An assisted listener is two judges, but one person.
    uses = Counter(
        (name, str(value)) for j in listeners if not j.unaided_id for name, value in j.attributes.items()
    )
    for judge in listeners:
        if judge.uploaded:
            judge.name = f"Uploaded listener {judge.pk}"
            judge.provenance = {name: text for name, text in judge.provenance.items() if name != "File"}
        judge.attributes = {
            name: value
            if name in SET_BY_THE_EXPERIMENTER or uses[name, str(value)] >= LEAST_SHARING
            else WITHHELD
            for name, value in judge.attributes.items()
        }
    judges, excluded = everyone[: len(results.judges)], everyone[len(results.judges) :]
    return replace(
        results,
        judges=judges,
        excluded=excluded,
        judge_attributes=attributes_of([judge_attributes(judge) for judge in judges]),
        fingerprint=f"{results.fingerprint}-anonymous",
    )
