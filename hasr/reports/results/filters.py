"""What a reader has chosen to look at. It travels in the query string, so every view has an address."""

from dataclasses import astuple, dataclass, field
from urllib.parse import urlencode

from django.http import QueryDict

from engine.errors import InputError
from engine.evaluation.metrics import COSTS, Cost

Choices = dict[str, list[str]]  # an attribute -> the values to keep
COST_FIELDS = ("cmiss", "cfa", "ptar")


@dataclass(frozen=True)
class Filters:
    subset: int | None = None  # a nested set's id
    conditions: Choices = field(default_factory=dict)  # of trials and their recordings
    groups: Choices = field(default_factory=dict)  # of judges
    with_excluded: bool = False
    hindsight: bool = False  # machines decide at equal counts of misses and false alarms
    shown: tuple[str, ...] = ()  # keys of the parties to show; none means the usual ones
    fused: tuple[str, ...] = ()  # keys of the parties to fuse into one more
    by: str = ""  # the breakdown: "trial:" or "judge:", then an attribute
    own_cost: Cost | None = None

    @classmethod
    def from_query(cls, query: QueryDict) -> "Filters":
        subset = query.get("subset", "")
        if subset and not (subset.isdecimal() and len(subset) < 10):
            raise InputError("The subset must be the id of a nested set.")
        return cls(
            subset=int(subset) if subset else None,
            conditions=_choices(query.getlist("condition")),
            groups=_choices(query.getlist("group")),
            with_excluded=query.get("excluded") == "shown",
            hindsight=query.get("threshold") == "equal",
            shown=tuple(dict.fromkeys(filter(None, query.getlist("judge")))),
            fused=tuple(dict.fromkeys(filter(None, query.getlist("fuse")))),
            by=query.get("by", ""),
            own_cost=_cost([query.get(name, "").strip() for name in COST_FIELDS]),
        )

    def as_query(self) -> str:
        """With its question mark, or empty."""
        costs = zip(COST_FIELDS, astuple(self.own_cost), strict=True) if self.own_cost else ()
        pairs = [
            ("subset", self.subset),
            *(("condition", f"{name}=={value}") for name, value in listed(self.conditions)),
            *(("group", f"{name}=={value}") for name, value in listed(self.groups)),
            ("excluded", self.with_excluded and "shown"),
            ("threshold", self.hindsight and "equal"),
            *(("judge", key) for key in self.shown),
            *(("fuse", key) for key in self.fused),
            ("by", self.by),
            *costs,
        ]
        query = urlencode([(name, value) for name, value in pairs if value])
        return query and f"?{query}"

    @property
    def costs(self) -> dict[str, Cost]:
        return COSTS | ({"own": self.own_cost} if self.own_cost else {})


def listed(choices: Choices) -> list[tuple[str, str]]:
    return [(name, value) for name, values in choices.items() for value in dict.fromkeys(values)]


def _choices(pairs: list[str]) -> Choices:
    choices: Choices = {}
    for pair in filter(None, pairs):
        name, separator, value = pair.partition("==")
        if not separator:
            raise InputError(f"A filter is written attribute==value, which “{pair}” is not.")
        choices.setdefault(name, []).append(value)
    return choices


def _cost(texts: list[str]) -> Cost | None:
    if not any(texts):
        return None
    try:
        numbers = [float(text) for text in texts]
    except ValueError:
        raise InputError("Your own costs need three numbers: a miss, a false alarm, and the prior.") from None
    return Cost(*numbers)
