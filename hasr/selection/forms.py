from dataclasses import fields
from typing import Any

from django import forms
from django.db.models import Count

from engine.evaluation.selection.plan import IMPOSTORS, PRESETS, STRATEGIES, Plan
from hasr.corpus.models import Collection
from hasr.machines.forms import model_field, seed_field
from hasr.machines.shelf import starter
from hasr.selection.hiding import MAX_HIDDEN_LIST
from hasr.selection.models import Candidate, Selection
from hasr.selection.ranking import CHOOSING_SYSTEM
from hasr.selection.screening import SIDES

MAX_WANTED = 100_000
SHORTEST_TRIM = 1.0  # seconds

SIZES = {
    name: f"{name}: {size['same']} same and {size['different']} different, the {size['small']} best first"
    for name, size in PRESETS.items()
} | {"own": "My own numbers"}


def count_field(label: str, least: int = 0, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, required=False, min_value=least, max_value=MAX_WANTED, **options)


def tick(label: str, **options: Any) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False, **options)


class SelectionForm(forms.Form):
    name = forms.CharField(max_length=200)
    strategy = forms.ChoiceField(choices=STRATEGIES, initial="hardest", widget=forms.RadioSelect)
    size = forms.ChoiceField(
        choices=SIZES,
        initial="15 in 150",
        widget=forms.RadioSelect,
    )
    same = count_field("Same-speaker trials", help_text="Empty for all there are.")
    different = count_field("Different-speaker trials", help_text="Empty for all there are.")
    small = count_field("Of these, in a nested set")
    impostors = forms.ChoiceField(choices=IMPOSTORS)
    different_sessions = tick("The two sides come from different sessions", initial=True)
    session_pairs_once = tick(
        "No pair of sessions twice",
        initial=True,
        help_text="Two microphones in one session hold the same words. No pair of recordings comes twice.",
    )
    test_later = tick("The test is dated later than the enrolment")
    balance_sexes = tick("As many women as men in each kind of trial")
    with_excerpts = tick("Also use excerpts of longer recordings")
    speaker_cap = count_field("Most trials for one speaker", 1)
    session_cap = count_field("Most trials for one session", 1)
    min_seconds = forms.FloatField(label="Shortest recording, in seconds", required=False, min_value=0)
    seed = seed_field("For random choices and the order of the trials.")

    def __init__(self, collection: Collection, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["model"] = model_field(
            label="Model that judges likeness",
            initial=starter(CHOOSING_SYSTEM),
            help_text="The trials will be biased against this system, and its results will say so.",
        )
        counts = collection.recordings.exclude(source="").values_list("source").annotate(count=Count("pk"))
        sources = {source: f"{source} ({count:,})" for source, count in counts.order_by("source")[:200]}
        for side, label in ("enrol", "Enrolment source"), ("test", "Test source"):
            self.fields[f"{side}_source"] = forms.ChoiceField(
                label=label, required=False, choices={"": "Any"} | sources
            )
        self.initial["name"] = f"Trials from {collection.name[:180]}"
        if len(sources) == 2:  # as in HASR: a microphone against the telephone
            in_order = sorted(sources, key=lambda source: source.lower().startswith(("phone", "tel")))
            self.initial["enrol_source"], self.initial["test_source"] = in_order
        if not collection.recordings.exclude(sex="").exists():
            self.initial["impostors"] = "any"

    def start_from(self, earlier: Selection) -> None:
        self.initial |= earlier.settings_chosen | {
            name: getattr(earlier, name) for name in ("name", "min_seconds", "with_excerpts")
        }
        self.initial["size"] = "own"
        if earlier.model_id:
            self.initial["model"] = earlier.model_id

    def clean(self) -> None:
        if self.errors:
            return
        chosen = self.cleaned_data
        chosen |= {"small": chosen["small"] or 0} | PRESETS.get(chosen["size"], {})
        if chosen["strategy"] == "exhaustive":
            chosen |= {"same": None, "different": None, "small": 0}
        elif None not in (chosen["same"], chosen["different"]):
            if not chosen["same"] + chosen["different"]:
                self.add_error("same", "Ask for at least one trial.")
            elif chosen["small"] >= chosen["same"] + chosen["different"]:
                self.add_error("small", "A nested set must be smaller than the whole.")

    def plan(self) -> Plan:
        return Plan(**{field.name: self.cleaned_data[field.name] for field in fields(Plan)})


class ScreeningForm(forms.Form):
    verdict = forms.ChoiceField(choices=Candidate.State)
    note = forms.CharField(
        required=False,
        max_length=2000,
        label="Note, such as what the clue is",
        widget=forms.Textarea({"rows": 2}),
    )

    def __init__(self, candidate: Candidate, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.candidate = candidate
        self.initial["note"] = candidate.note
        for side in SIDES:
            ends = candidate.trims.get(side, (None, None))
            for end, initial in zip(("from", "to"), ends, strict=True):
                self.fields[f"{side}_{end}"] = forms.FloatField(
                    label=f"Keep {end} (s)", required=False, min_value=0, initial=initial
                )

    def clean(self) -> None:
        self.trims: dict[str, list[float]] = {}
        for side in () if self.errors else SIDES:
            seconds = getattr(self.candidate, side).seconds
            first, last = self.cleaned_data[f"{side}_from"] or 0.0, self.cleaned_data[f"{side}_to"]
            last = seconds if last is None else min(last, seconds)
            if (first, last) == (0, seconds):
                continue
            if last - first < SHORTEST_TRIM:
                self.add_error(f"{side}_to", f"Keep at least {SHORTEST_TRIM:g} s of the {seconds:.1f}.")
            self.trims[side] = [round(first, 3), int(last * 1000) / 1000]


class HidingForm(forms.Form):
    size = forms.IntegerField(label="Trials in the whole list", max_value=MAX_HIDDEN_LIST)

    def __init__(self, real_size: int, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["size"] = min(10 * real_size, MAX_HIDDEN_LIST)
        self.real_size = real_size

    def clean_size(self) -> int:
        if self.cleaned_data["size"] <= self.real_size:
            raise forms.ValidationError(f"It must be longer than the set's own {self.real_size:,} trials.")
        return self.cleaned_data["size"]


class ReturnedScoresForm(forms.Form):
    name = forms.CharField(max_length=200, label="The system's name")
    scores = forms.FileField(
        label="Scores for the whole list",
        help_text="A table with enrol, test and score, or a Kaldi or NIST score file.",
    )
