from typing import Any

from django import forms

from hasr.trials.models import Judge, TrialSet


class ResultsTokenForm(forms.Form):
    prefix = "results"
    name = forms.CharField(max_length=200, label="What it is for")


class BlindTokenForm(forms.Form):
    prefix = "blind"
    trial_set = forms.ModelChoiceField(TrialSet.objects.filter(has_audio=True).order_by("-pk"))
    name = forms.CharField(max_length=200, label="Name of the system", help_text="As reports will show it.")
    kind = forms.ChoiceField(
        label="Who answers",
        choices=[(Judge.Kind.MACHINE, "A machine"), (Judge.Kind.TEAM, "People, with or without machines")],
    )
    score_kind = forms.ChoiceField(label="Its scores", choices=Judge.ScoreKind, initial=Judge.ScoreKind.RAW)
    description = forms.CharField(
        label="Its method", required=False, max_length=10_000, widget=forms.Textarea({"rows": 3})
    )

    def clean(self) -> dict[str, Any]:
        trial_set, name = self.cleaned_data.get("trial_set"), self.cleaned_data.get("name")
        if trial_set and trial_set.root.judges.filter(name=name).exists():
            self.add_error("name", "This set already has a judge of that name.")
        return self.cleaned_data
