from typing import Any

from django import forms

from hasr.accounts.models import User
from hasr.listening.models import Group
from hasr.listening.studies import study_names
from hasr.trials.models import TrialSet

MOST_INVITATIONS_AT_ONCE = 500
TEAMS_SHARE_TRIALS = "A group with a team has no subsets or swapped sides: members must hear the same."


def sets_with_audio() -> Any:
    return TrialSet.objects.filter(has_audio=True, size__gt=0).order_by("-pk")


class TrialSetField(forms.ModelChoiceField):
    def label_from_instance(self, obj: TrialSet) -> str:
        return f"{obj} ({obj.size:,} trials)"


class NewStudyForm(forms.Form):
    trial_set = TrialSetField(sets_with_audio(), empty_label=None)
    name = forms.CharField(
        max_length=200, required=False, help_text="Optional. It shows in reports, and never to listeners."
    )

    def clean(self) -> None:
        trial_set = self.cleaned_data.get("trial_set")
        if trial_set and self.cleaned_data.get("name") in study_names(trial_set):
            self.add_error("name", "These trials already have a study of this name.")


class ConsentForm(forms.Form):
    text = forms.CharField(
        label="Consent text",
        max_length=50_000,
        widget=forms.Textarea({"rows": 14}),
        help_text="Say who runs the study, what is recorded, and how to reach you. Each change is "
        "a new version, which listeners who are under way must agree to before their next trial.",
    )


class InvitationForm(forms.Form):
    names = forms.CharField(
        widget=forms.Textarea({"rows": 3}),
        help_text="One to a line. Names show to admins and team-mates, and never in reports.",
    )
    team = forms.CharField(
        max_length=100,
        required=False,
        help_text="Optional: the name of their site. They answer alone, and then once more together.",
    )
    account = forms.ModelChoiceField(
        User.objects.order_by("username"),
        empty_label="None",
        required=False,
        help_text="Theirs, if they have one here. If it has seen the key, they are marked as unblinded.",
    )

    def __init__(self, group: Group, posted: Any) -> None:
        super().__init__(posted)
        self.group = group

    def clean_names(self) -> list[str]:
        names = [line.strip() for line in self.cleaned_data["names"].splitlines() if line.strip()]
        if len(names) > MOST_INVITATIONS_AT_ONCE or max(map(len, names)) > 200:
            raise forms.ValidationError(
                f"Give at most {MOST_INVITATIONS_AT_ONCE} names, of 200 characters each."
            )
        seen = set(self.group.listeners.filter(is_team=False).values_list("label", flat=True))
        for name in names:
            if name in seen:
                raise forms.ValidationError(f"“{name}” is already invited.")
            seen.add(name)
        return names

    def clean(self) -> None:
        if self.cleaned_data.get("account") and len(self.cleaned_data.get("names", ())) > 1:
            self.add_error("account", "An account belongs to one person. Invite them on their own.")
        if self.cleaned_data.get("team") and (self.group.trials_each or self.group.counterbalances):
            self.add_error("team", TEAMS_SHARE_TRIALS)


class ExclusionForm(forms.Form):
    reason = forms.CharField(max_length=500, help_text="It shows in reports and in the log, so name nobody.")
