from collections.abc import Iterator

from django import forms
from django.http import QueryDict

from hasr.reports.protocol.report import Protocol, ProtocolItem


class StatementsForm(forms.Form):
    def __init__(self, protocol: Protocol, data: QueryDict | None) -> None:
        super().__init__(data)
        self.protocol = protocol
        for item in protocol.items:
            self.fields[item.key] = forms.CharField(
                label=item.question,
                initial=item.statement,
                # So that saving changes only what was edited, and keeps what a colleague wrote meanwhile.
                show_hidden_initial=True,
                required=False,
                max_length=5000,
                widget=forms.Textarea({"rows": 2}),
            )

    def rows(self) -> Iterator[tuple[ProtocolItem, forms.BoundField]]:
        return ((item, self[item.key]) for item in self.protocol.items)

    def changes(self) -> dict[str, str]:
        return {key: self.cleaned_data[key] for key in self.changed_data}
