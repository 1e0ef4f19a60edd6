"""The upload form, and the form that corrects how the files were read."""

from dataclasses import replace
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict

from engine.formats import recordings, trials
from engine.formats.layouts import FORMATS
from hasr.corpus.models import Collection
from hasr.trials.importing.choices import DOUBTS, FOLDER_LAYOUTS, NONE, Choices, name_from
from hasr.trials.models import Judge, Upload

_AUTOMATIC = ("", "Work it out from the files")
_ROLES = {"list": trials.ROLES, "recordings": recordings.ROLES}
_WITH_AUDIO = (Upload.Kind.SET, Upload.Kind.COLLECTION)


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = _FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        if self.required and not data:
            raise forms.ValidationError("Choose at least one file.")
        return list(data or ())


class UploadForm(forms.Form):
    files = FilesField()  # type: ignore[assignment]
    name = forms.CharField(max_length=200, required=False, help_text="If empty, the file's name.")


class CorrectionForm(forms.Form):
    """Offers only what applies to this upload, as it was last read."""

    name = forms.CharField(max_length=200)

    def __init__(self, upload: Upload, data: QueryDict | None = None, files: Any = None) -> None:
        self.upload, self.before = upload, Choices(**upload.choices)
        self.shown: dict[str, Any] = upload.preview.get("tables", {})
        self._kept: list[tuple[str, str]] = []
        super().__init__(data, files, initial=dict(upload.choices))
        self.fields["files"] = FilesField(
            label="Add or replace files", required=False, help_text="A file replaces one of the same name."
        )
        if upload.preview:
            self._offer_files()
            self._offer_columns()
        if upload.kind == Upload.Kind.SCORES and "list" in self.shown:
            self._offer_scale()
        if upload.preview.get("multichannel"):
            sides = [(str(number), f"Channel {letter}") for number, letter in enumerate("ABCDEFGH")]
            label = "Where a file's channels differ and none is named, use"
            self._choice("channel", label, sides, ("", "None: tell me about such files"))
        self._several("accept", "", [(kind, kind) for kind in DOUBTS])

    def settings(self) -> list[forms.BoundField]:
        apart = ("name", "files", "accept", "channel")
        return [field for field in self if field.name not in apart and not field.name.startswith("column-")]

    def tables(self) -> list[dict[str, Any]]:
        return [
            table | {"pickers": [self[f"column-{slot}-{place}"] for place in range(len(table["columns"]))]}
            for slot, table in self.shown.items()
        ]

    def clean(self) -> dict[str, Any]:
        for slot in self.shown:
            roles = [
                role
                for name, role in self.cleaned_data.items()
                if name.startswith(f"column-{slot}-") and role
            ]
            if twice := next((role for role in roles if roles.count(role) > 1), None):
                self.add_error(None, f"Only one column can be “{twice}”.")
        return self.cleaned_data

    def choices(self) -> Choices:
        given, before = self.cleaned_data, self.before
        chosen = replace(before, **{name: value for name, value in given.items() if name in vars(before)})
        keep: dict[str, list[str]] = {}
        for heading, value in map(self._kept.__getitem__, map(int, given.get("rows", ()))):
            keep.setdefault(heading, []).append(value)
        chosen = replace(
            chosen,
            collection=int(chosen.collection) if chosen.collection else None,
            channel=None if chosen.channel in ("", None) else int(chosen.channel or 0),
            columns=self._columns("list", before.columns),
            recording_columns=self._columns("recordings", before.recording_columns),
            keep=keep,
        )
        if self._changes_kind:
            chosen = Choices(name=chosen.name, name_is_guess=before.name_is_guess, corpora=chosen.corpora)
        if chosen.name != before.name:
            chosen = replace(chosen, name_is_guess=False)
        source = chosen.table or next(iter(chosen.corpora), "")
        if chosen.name_is_guess and source and source not in FOLDER_LAYOUTS:
            chosen = replace(chosen, name=name_from(source))
        # Corrections to columns belong to one file, read in one way.
        if chosen.table != before.table:
            chosen = replace(
                chosen, format="" if chosen.format == before.format else chosen.format, accept=[]
            )
        if (chosen.table, chosen.format) != (before.table, before.format):
            chosen = replace(chosen, columns={}, keep={}, same=[])
        return replace(chosen, recording_columns={}) if chosen.corpora != before.corpora else chosen

    @property
    def changes_reading(self) -> bool:
        before, chosen = self.before, self.choices()
        harmless = {name: getattr(before, name) for name in ("name", "name_is_guess", "accept", "channel")}
        return replace(chosen, **harmless) != before or self._changes_kind or bool(self.cleaned_data["files"])

    @property
    def _changes_kind(self) -> bool:
        return (self.cleaned_data.get("kind") or self.upload.kind) != self.upload.kind

    def _offer_files(self) -> None:
        kind, found = self.upload.kind, self.upload.preview["survey"]

        def named(*purposes: str) -> list[tuple[str, str]]:
            return list({name: (name, name) for purpose in purposes for name in found[purpose]}.values())

        if self.upload.preview["has_audio"] and kind in _WITH_AUDIO:
            kinds = [(each.value, each.label.capitalize()) for each in _WITH_AUDIO]
            self.fields["kind"] = forms.ChoiceField(
                label="Import as", choices=kinds, initial=kind, required=False
            )
        if kind != Upload.Kind.COLLECTION:
            if len(lists := named("lists", "others")) > 1:
                self._choice("table", "Trial list" if kind == Upload.Kind.SET else "File", lists)
            if kind == Upload.Kind.SET and len(lists) > 1:
                self._choice("key", "Key", [(NONE, "No separate key"), *named("keys", "others")])
            self._choice("format", "Format", list(FORMATS.items()))
        if kind in _WITH_AUDIO:
            layouts = list(FOLDER_LAYOUTS.items()) if self.upload.preview["has_audio"] else []
            if corpora := named("corpora", "others") + layouts:
                self._several("corpora", "Recordings from", corpora)
        if kind == Upload.Kind.SET:
            if len(enrolments := named("enrolments")) > 1:
                self._several("enrolments", "Enrolments from", enrolments)
            if stored := list(Collection.objects.filter(has_audio=True).values_list("pk", "name")):
                self._choice("collection", "Or use a stored collection", stored, ("", "None"))

    def _offer_columns(self) -> None:
        scores = self.upload.kind == Upload.Kind.SCORES
        for slot, table in self.shown.items():
            roles = [
                (role, role.replace("_", " "))
                for role in _ROLES[slot]
                if scores or role not in trials.SCORE_ROLES
            ]
            for place, (heading, role) in enumerate(table["columns"]):
                self._choice(f"column-{slot}-{place}", heading, roles, ("", "(other)"))
                self.initial[f"column-{slot}-{place}"] = role
        listed = self.shown.get("list", {"columns": [], "values": []})
        free = {heading for heading, role in listed["columns"] if not role} | set(self.before.keep)
        counted = [
            (h, v, n) for h, counts in listed["values"] if h in free and len(counts) > 1 for v, n in counts
        ]
        self._kept = [(heading, value) for heading, value, _ in counted]
        if counted:
            options = [(str(i), f"{h} is {v or 'empty'} ({n:,})") for i, (h, v, n) in enumerate(counted)]
            self._several("rows", "Keep only rows where", options)
            self.initial["rows"] = [
                str(i) for i, (h, v) in enumerate(self._kept) if v in self.before.keep.get(h, ())
            ]

    def _offer_scale(self) -> None:
        headings = {role: heading for heading, role in self.shown["list"]["columns"]}
        heading = headings.get("decision") or headings.get("score")
        if values := dict(self.shown["list"]["values"]).get(heading):
            self._several("same", f"Values of {heading} that mean same", [(v, v) for v, _ in values if v])
        self._choice("score_kind", "Kind of score", Judge.ScoreKind.choices)
        self._choice("judge_kind", "Kind of judge", Judge.Kind.choices)
        self.fields["threshold"] = forms.FloatField(
            required=False, help_text="Decide same from this score on."
        )
        self.fields["reverse"] = forms.BooleanField(
            required=False, label="Reverse the scores: lower means same"
        )

    def _columns(self, slot: str, before: dict[str, str]) -> dict[str, str]:
        if slot not in self.shown:
            return {}
        read = self.shown[slot]["columns"]
        roles = [self.cleaned_data[f"column-{slot}-{place}"] for place in range(len(read))]
        if roles == [role for _, role in read]:
            return before
        chosen = {role: heading for role, (heading, _) in zip(roles, read, strict=True) if role}
        return dict.fromkeys(_ROLES[slot], "") | chosen

    def _choice(self, name: str, label: str, options: Any, blank: tuple[str, str] = _AUTOMATIC) -> None:
        self.fields[name] = forms.ChoiceField(label=label, choices=[blank, *options], required=False)

    def _several(self, name: str, label: str, options: Any) -> None:
        self.fields[name] = forms.MultipleChoiceField(
            label=label, choices=options, required=False, widget=forms.CheckboxSelectMultiple
        )
