"""The filters and caveats that frame a report's views."""

from dataclasses import astuple, dataclass, replace
from typing import Any

from hasr.reports.findings import breakdown
from hasr.reports.results.attributes import Attribute
from hasr.reports.results.filters import COST_FIELDS, Choices, listed
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import FUSION, POOL, marked, marks_of
from hasr.trials.models import Judge

MOST_OFFERED_VALUES = 40
MOST_OFFERED_LISTENERS = 60


@dataclass(frozen=True)
class Caveat:
    judges: list[str]
    text: str

    def __str__(self) -> str:
        more = f" and {len(self.judges) - 3:,} more" * (len(self.judges) > 3)
        return f"{', '.join(self.judges[:3])}{more}: {self.text}"


def frame(results: Results) -> dict[str, Any]:
    filters = results.filters
    kept, chips = [], []
    for name, value in listed(filters.conditions):
        kept.append(("condition", f"{name}=={value}"))
        chips.append((name, value, replace(filters, conditions=_without(filters.conditions, name, value))))
    for name, value in listed(filters.groups):
        kept.append(("group", f"{name}=={value}"))
        chips.append((name, value, replace(filters, groups=_without(filters.groups, name, value))))
    costs = astuple(filters.own_cost) if filters.own_cost else ("", "", "")
    return {
        "trial_set": results.trial_set,
        "results": results,
        "filters": filters,
        "query": filters.as_query(),
        "subsets": results.trial_set.subsets.order_by("size", "pk"),
        "conditions": _offered(results.trials.attributes),
        "groups": _offered(results.judge_attributes),
        "kept": kept,
        "chips": [(f"{name}: {value}", rest.as_query() or "?") for name, value, rest in chips],
        "judges": _offered_judges(results),
        "breakdowns": [(key, "{2} ({0}s)".format(*key.partition(":"))) for key in breakdown.choices(results)],
        "broken_down_by": breakdown.chosen(results.keyed),
        "costs": dict(zip(COST_FIELDS, costs, strict=True)),
        "caveats": caveats(results),
        "described": [judge for judge in results.judges if judge.kind != Judge.Kind.LISTENER],
        "has_machines": any(judge.kind == Judge.Kind.MACHINE for judge in results.judges),
    }


def caveats(results: Results, *, of_machines: bool = True) -> list[Caveat]:
    """Each is said once, with the judges that it concerns."""
    concerned: dict[str, list[str]] = {}
    for judge in results.judges:
        if judge.caveat and (of_machines or judge.kind != Judge.Kind.MACHINE):
            concerned.setdefault(judge.caveat, []).append(marked(judge.name, marks_of(judge)))
    return [Caveat(names, text) for text, names in concerned.items()]


def _offered(attributes: dict[str, Attribute]) -> dict[str, list[str]]:
    """Values that a filter has left out are offered too, so that a second one can be added to it."""
    return {
        name: values.labels
        for name, values in attributes.items()
        if 1 < len(values.labels) <= MOST_OFFERED_VALUES
    }


def _offered_judges(results: Results) -> dict[str, str]:
    parties = [party for party in results.keyed.parties or results.parties if party.kind != FUSION]
    pooled = [judge for party in parties if party.kind == POOL for judge in party.members]
    chosen = {*results.filters.shown, *results.filters.fused}
    listeners = [
        judge for judge in pooled if len(pooled) <= MOST_OFFERED_LISTENERS or str(judge.pk) in chosen
    ]
    offered = {party.key: party.label for party in parties}
    return offered | {str(judge.pk): marked(judge.name, marks_of(judge)) for judge in listeners}


def _without(choices: Choices, name: str, value: str) -> Choices:
    return choices | {name: [other for other in choices[name] if other != value]}
