from typing import Any

from django import forms
from django.db.models.functions import Coalesce

from engine.audio.channels import NOISES, TELEPHONES, Condition
from engine.errors import InputError
from engine.systems.catalogue import CONDITIONS, SYSTEMS, recipe_for
from engine.systems.recipe import Setting
from engine.systems.starters import CAMPPLUS, ready_starters
from hasr.corpus.models import Collection
from hasr.machines.describing import THRESHOLDS
from hasr.machines.models import Run, TrainedModel
from hasr.machines.shelf import usable_models
from hasr.trials.models import TrialSet

COLLECTIONS = Collection.objects.filter(has_audio=True).order_by("-pk")
# The newest first, each ahead of its nested sets.
TRIAL_SETS = TrialSet.objects.filter(has_audio=True).order_by(Coalesce("parent", "pk").desc(), "pk")
MAX_SEED = 2**31 - 1


def seed_field(help_text: str) -> forms.IntegerField:
    return forms.IntegerField(initial=0, min_value=0, max_value=MAX_SEED, help_text=help_text)


def model_field(**options: Any) -> "forms.ModelChoiceField[TrainedModel]":
    return forms.ModelChoiceField(usable_models(), empty_label=None, **options)


class RunForm(forms.Form):
    set = forms.ModelChoiceField(TRIAL_SETS, label="Trial set", empty_label=None)
    threshold = forms.ChoiceField(
        choices=THRESHOLDS,
        initial="default",
        widget=forms.RadioSelect,
        label="Threshold for deciding “same”",
        help_text="It changes the decisions, and not the scores.",
    )
    summed_enrol = forms.BooleanField(required=False, label="Enrolment recordings hold both sides of a call")
    summed_test = forms.BooleanField(required=False, label="Test recordings hold both sides of a call")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["model"] = model_field(help_text="A starter needs no training.")
        collections = [(str(pk), name) for pk, name in COLLECTIONS.values_list("pk", "name")]
        self.fields["reference"] = forms.ChoiceField(
            required=False,
            label="Reference recordings",
            choices=[
                ("", "None: each pair is scored alone"),
                (Run.OWN_AUDIO, "The set's other audio"),
                ("A collection", collections),
            ],
            help_text="Unlabelled recordings like the trials' show what different speakers share there. "
            "NIST's rules forbid using the set's other audio, and the results say what was used.",
        )


class NetworkForm(forms.Form):
    file = forms.FileField(
        required=False, label="Its ONNX file", widget=forms.FileInput({"accept": ".onnx", "required": True})
    )


class BackgroundForm(forms.Form):
    collection = forms.ModelChoiceField(
        COLLECTIONS,
        label="Background collection",
        help_text="Other speakers than you will test, recorded in similar ways, some in several sessions.",
    )


class ConditionForm(BackgroundForm):
    condition = forms.ChoiceField(
        choices=[(name, name) for name in CONDITIONS], help_text="Enrolment first, then test."
    )


class TrainingForm(BackgroundForm):
    name = forms.CharField(max_length=190, required=False, help_text="Shown with every result. Optional.")
    seed = seed_field("The same collection, settings and seed give the same model.")

    def __init__(self, system: str, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.system = system
        self.fields |= {f"set_{each.name}": _field_for(each) for each in SYSTEMS[system].options}
        if "set_network" in self.fields:
            self.fields["collection"].required = False
            self.fields[
                "collection"
            ].help_text += " Without one, the model gives the network's plain cosines."
            self.fields["set_network"].label = "Pretrained network"
            self.fields["network_file"] = forms.FileField(label="Or upload an ONNX file", required=False)

    def settings(self) -> list[forms.BoundField]:
        """Those that have a default."""
        return [field for field in self if field.name.startswith("set_") and field.name != "set_network"]

    def overrides(self) -> dict[str, Any]:
        given = {name: self.cleaned_data[f"set_{name}"] for name in SYSTEMS[self.system].settings}
        return {name: value for name, value in given.items() if value != SYSTEMS[self.system].settings[name]}

    def clean(self) -> None:
        named, uploaded = (bool(self.cleaned_data.get(name)) for name in ("set_network", "network_file"))
        if "set_network" in self.fields and named == uploaded:
            self.add_error("set_network", "Either name a network or upload one.")
        if self.system == CAMPPLUS and CAMPPLUS not in ready_starters():
            self.add_error(None, "This system needs its network first: choose “Get campplus” under Systems.")
        if not self.errors:
            try:
                recipe_for(self.system, self.overrides())
            except InputError as error:
                raise forms.ValidationError(str(error)) from error


def _field_for(setting: Setting) -> forms.Field:
    common: dict[str, Any] = {
        "label": setting.name,
        "initial": setting.default,
        "help_text": f"{setting.help}.",
    }
    if isinstance(setting.default, bool):
        return forms.BooleanField(required=False, **common)
    if setting.choices:
        return forms.ChoiceField(choices=[(choice, choice) for choice in setting.choices], **common)
    if isinstance(setting.default, str):
        return forms.CharField(required=False, **common)
    kind = forms.IntegerField if isinstance(setting.default, int) else forms.FloatField
    common |= {"min_value": setting.least or 0, "max_value": setting.most}
    return kind(**common)


class ChannelForm(forms.Form):
    telephone = forms.ChoiceField(
        required=False,
        choices=[("", "None"), *((name, f"{name}: {t.summary}") for name, t in TELEPHONES.items())],
    )
    noise = forms.ChoiceField(
        required=False,
        choices=[("", "None"), *((name, f"{name}: {n.summary}") for name, n in NOISES.items())],
    )
    snr = forms.FloatField(
        required=False,
        label="Speech over the noise, in dB",
        widget=forms.NumberInput({"placeholder": Condition.snr}),
    )
    room = forms.FloatField(required=False, label="Reverberation time, in seconds")
    speech_seconds = forms.FloatField(required=False, label="Cut to this much speech, in seconds")

    def clean(self) -> None:
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        if "snr" in given and "noise" not in given:
            raise forms.ValidationError("Choose a kind of noise to go with its level.")
        try:
            self.condition = Condition(**given)
        except InputError as error:
            raise forms.ValidationError(str(error).capitalize().replace(" db", " dB")) from error


ChannelForms = forms.formset_factory(ChannelForm, extra=4, max_num=4, absolute_max=4)


class DerivationForm(forms.Form):
    name = forms.CharField(max_length=200)
    both_sides = forms.BooleanField(
        required=False, label="Degrade the enrolment side as well as the test side"
    )
    with_originals = forms.BooleanField(
        required=False,
        initial=True,
        label="Include the original trials",
        help_text="Reports can then set each condition beside the original. A listener may recognise a pair "
        "that they have heard in another condition.",
    )
    seed = seed_field("Picks each recording's own room, handset and noise.")
