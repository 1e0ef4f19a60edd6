"""A group's settings."""

from collections.abc import Iterator
from typing import Any

from django import forms

from engine.systems.starters import STARTERS
from hasr.listening.assignment import participants
from hasr.listening.exclusion import LEAST_TRIALS_TO_BE_CONSTANT
from hasr.listening.forms.studies import TEAMS_SHARE_TRIALS, TrialSetField, sets_with_audio
from hasr.listening.models import Group
from hasr.listening.questions import parse_questions
from hasr.machines.advice import advisers
from hasr.machines.shelf import SUPERSEDED
from hasr.trials.models import Judge, TrialSet

# Each section's fields, with their label and help.
SECTIONS: dict[str, dict[str, tuple[str, str]]] = {
    "Who takes part": {
        "name": ("Name of the group", "Reports compare groups by it."),
        "joining": ("Joining", ""),
        "places": ("Places", "Empty for no limit. Drop-outs and excluded listeners give theirs back."),
        "dropout_minutes": (
            "Drop-out after, in minutes",
            "Without an answer. They can still come back.",
        ),
    },
    "Trials": {
        "trials_each": ("Trials for each listener", "Empty for all. Subsets go to the least covered trials."),
        "order": ("Order", "A nested small set always comes first."),
        "required_seconds": ("Seconds to hear of each side", "At least, before an answer is taken."),
        "counterbalances": ("Counterbalance which side is A", ""),
    },
    "Answers and tools": {
        "scale": ("Answer", ""),
        "advice": ("Show a machine's evidence", ""),
        "adviser": ("Machine", "A finished run on these trials, or uploaded likelihood ratios."),
        "expert_tools": ("Expert tools: spectrogram, pitch, spectra, loops, filter and notes", ""),
    },
    "Before the trials": {
        "instructions": ("Instructions", ""),
        "checks_volume": ("Volume check", ""),
        "checks_headphones": ("Headphone check: six of six, in two attempts", ""),
        "asks_questions": ("Ask the questions below", ""),
        "questions": (
            "Questions",
            "One to a line: short name | question | choice | choice. With no choices, any text is taken. "
            "Answers show in reports, so ask nothing that identifies a person.",
        ),
    },
    "Practice and catch trials": {
        "practice_set": ("Practice set", "With feedback, so no open study may be scoring its pairs."),
        "practice_trials": ("Practice trials", ""),
        "catch_set": ("Catch set", "Easy pairs, mixed in unmarked and left out of the results."),
        "catch_trials": ("Catch trials", ""),
    },
    "Exclusion rules": {
        "most_catch_errors": ("Catch trials that may be wrong", "Empty for no rule."),
        "least_median_seconds": ("Least median seconds on a trial", "Empty for no rule."),
        "excludes_constant": (
            f"Exclude for one decision on all of {LEAST_TRIALS_TO_BE_CONSTANT} or more trials",
            "",
        ),
        "excludes_unfinished": ("Exclude whoever has not finished when the study closes", ""),
    },
    "Time and pay": {
        "seconds_a_trial": (
            "Expected seconds a trial",
            "Empty to assume that both sides are heard once, whole.",
        ),
        "hourly_pay": ("Pay an hour", ""),
        "fee_percent": ("The panel's fee, in percent", ""),
    },
    "Prolific completion codes": {
        "finished_code": ("Finished", ""),
        "screened_code": ("Failed the headphone check", ""),
        "declined_code": ("Did not consent", ""),
        "withdrawn_code": ("Withdrew", ""),
        "stopped_code": ("Study full or closed", ""),
    },
}
WORDS = {name: words for section in SECTIONS.values() for name, words in section.items()}
CODES = list(SECTIONS["Prolific completion codes"])
# The rest define the task and the rules, which must be the same for all of a group.
CHANGEABLE_ONCE_BEGUN = {"places", "dropout_minutes", "instructions", *SECTIONS["Time and pay"], *CODES}


def default_adviser(trial_set: TrialSet) -> Judge | None:
    """The best current starter's run that scored each pair alone, or else the latest machine."""
    candidates = advisers(trial_set)
    plain = candidates.filter(run__reference="").exclude(caveat__contains=SUPERSEDED)
    runs = (plain.filter(run__model__system=system).last() for system in STARTERS)
    return next(filter(None, runs), None) or candidates.last()


class GroupForm(forms.ModelForm):
    class Meta:
        model = Group
        fields = list(WORDS)
        labels = {name: label for name, (label, _) in WORDS.items()}
        help_texts = {name: help_text for name, (_, help_text) in WORDS.items()}
        field_classes = {"practice_set": TrialSetField, "catch_set": TrialSetField}
        widgets = {"instructions": forms.Textarea({"rows": 9}), "questions": forms.Textarea({"rows": 4})}

    def __init__(self, posted: Any, group: Group) -> None:
        trial_set = group.study.trial_set
        super().__init__(
            posted, instance=group, initial={"adviser": group.adviser or default_adviser(trial_set)}
        )
        others = sets_with_audio().exclude(pk=trial_set.pk)
        for name, choices in (
            ("practice_set", others),
            ("catch_set", others),
            ("adviser", advisers(trial_set)),
        ):
            field: Any = self.fields[name]
            field.queryset, field.empty_label = choices, "None"
        self.has_begun = bool(group.pk) and participants(group).exists()
        for name, field in self.fields.items():
            field.disabled = self.has_begun and name not in CHANGEABLE_ONCE_BEGUN

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        for title, names in SECTIONS.items():
            yield title, [self[name] for name in names]

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        if self.instance.study.groups.exclude(pk=self.instance.pk).filter(name=name).exists():
            raise forms.ValidationError("The study already has a group of this name.")
        return name

    def clean_questions(self) -> str:
        if not parse_questions(self.cleaned_data["questions"]) and self.cleaned_data.get("asks_questions"):
            raise forms.ValidationError("Write at least one question, or ask none.")
        return self.cleaned_data["questions"]

    def clean(self) -> None:
        chosen = self.cleaned_data
        if chosen.get("advice") == Group.Advice.NEVER:
            chosen["adviser"] = None  # so that an unused run can still be deleted
        allowed = chosen.get("most_catch_errors")
        if allowed is not None and (not chosen.get("catch_set") or allowed >= chosen.get("catch_trials", 0)):
            self.add_error(
                "most_catch_errors", "This rule needs a catch set, and more catch trials than this."
            )
        has_team = self.instance.pk and self.instance.listeners.filter(is_team=True).exists()
        for name in ("trials_each", "counterbalances"):
            if has_team and chosen.get(name):
                self.add_error(name, TEAMS_SHARE_TRIALS)
        codes = [chosen[name] for name in CODES if name in chosen]
        if len(set(codes)) < len(codes):
            self.add_error("finished_code", "Give each kind of exit a code of its own.")
