from django import forms
from django.http import QueryDict

from hasr.reports.protocol.items import SECTIONS
from hasr.trials.models import TrialSet


class StatementsForm(forms.Form):
    def __init__(self, trial_set: TrialSet, data: QueryDict | None) -> None:
        super().__init__(data, initial=dict(trial_set.root.statements.values_list("item", "text")))
        for item in (item for items in SECTIONS.values() for item in items):
            self.fields[item.key] = forms.CharField(
                label=item.question,
                # So that saving changes only what was edited, and keeps what a colleague wrote meanwhile.
                show_hidden_initial=True,
                required=False,
                max_length=5000,
                widget=forms.Textarea({"rows": 2}),
            )

    def changes(self) -> dict[str, str]:
        return {key: self.cleaned_data[key] for key in self.changed_data}
