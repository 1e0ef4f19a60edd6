"""What listeners fill in before their trials."""

from typing import Any

from django import forms

from engine.audio import headphones
from hasr.listening.questions import parse_questions


class QuestionsForm(forms.Form):
    def __init__(self, text: str, posted: Any) -> None:
        super().__init__(posted)
        self.questions = {f"question_{n}": each for n, each in enumerate(parse_questions(text), 1)}
        for name, question in self.questions.items():
            choices = [(choice, choice) for choice in question.choices]
            self.fields[name] = (
                forms.ChoiceField(label=question.text, choices=choices, widget=forms.RadioSelect)
                if choices
                else forms.CharField(label=question.text, max_length=200)
            )

    def attributes(self) -> dict[str, str]:
        # So that reports put “english” and “English” together.
        answers = {each.attribute: self.cleaned_data[name] for name, each in self.questions.items()}
        return {attribute: text[:1].upper() + text[1:] for attribute, text in answers.items()}


class HeadphonesForm(forms.Form):
    def __init__(self, posted: Any) -> None:
        super().__init__(posted)
        for number in range(1, headphones.ROUNDS + 1):
            self.fields[f"round_{number}"] = forms.TypedChoiceField(
                label=f"Sound {number}",
                choices=[(1, "First"), (2, "Second"), (3, "Third")],
                coerce=int,
                widget=forms.RadioSelect,
            )


class MethodForm(forms.Form):
    method = forms.CharField(
        label="Your team's method",
        max_length=20_000,
        widget=forms.Textarea,
        help_text="Who takes part, their training, the tools used, and how you settle a disagreement. "
        "Reports show this as your system's description, so leave out people's names.",
    )
