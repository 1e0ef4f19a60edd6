"""Everything that the expert tools ask about one side, behind one address. The caller checks permission."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse

from engine.audio import displays
from hasr.corpus import playback
from hasr.corpus.playback import Side
from hasr.listening.experts import rendering

MOST_COLUMNS = 1600
WINDOWS = {"wide": displays.WIDE_BAND_SECONDS, "narrow": displays.NARROW_BAND_SECONDS}


class ViewForm(forms.Form):
    """A stretch of the sound, and how to draw it."""

    start = forms.FloatField(min_value=0, max_value=1e6)
    end = forms.FloatField(min_value=0, max_value=1e6)
    columns = forms.IntegerField(min_value=1, max_value=MOST_COLUMNS)
    top = forms.TypedChoiceField(choices=[(hertz, hertz) for hertz in (4000, 5000, 8000)], coerce=int)
    window = forms.TypedChoiceField(choices=[(name, name) for name in WINDOWS], coerce=WINDOWS.__getitem__)

    def clean(self) -> dict[str, Any]:
        if not self.errors and self.cleaned_data["end"] <= self.cleaned_data["start"]:
            self.add_error("end", "The end must come after the start.")
        return self.cleaned_data


def side_response(request: HttpRequest, recordings: Side) -> HttpResponseBase:
    """As `playback.audio_response`, with more views, and with `band=telephone` for any but the overview."""
    view = request.GET.get("view")
    telephone = request.GET.get("band") == "telephone"
    if view == "spectrum":
        summary = rendering.spectrum_file(recordings, telephone)
        return HttpResponse(summary.read_bytes(), content_type="application/json")
    if view in ("spectrogram", "detail"):
        return _stretch_response(ViewForm(request.GET), view, recordings, telephone)
    if telephone and not view:
        return playback.wav_response(request, rendering.sound_file(recordings, telephone))
    return playback.audio_response(request, recordings)


def prepare(recordings: Side) -> None:
    playback.prepare(recordings)
    for telephone in (False, True):
        rendering.spectrum_file(recordings, telephone)


def _stretch_response(form: ViewForm, view: str, recordings: Side, telephone: bool) -> HttpResponse:
    if not form.is_valid():
        return JsonResponse(form.errors, status=400)
    asked = form.cleaned_data
    wav, span = rendering.sound_file(recordings, telephone), (asked["start"], asked["end"])
    if view == "spectrogram":
        picture = rendering.spectrogram_picture(wav, span, asked["columns"], asked["top"], asked["window"])
        return HttpResponse(picture, content_type="image/jpeg")
    detail = {
        **rendering.waveform(wav, span, asked["columns"]),
        "pitch": rendering.pitch_points(recordings, span, asked["columns"]),
    }
    return JsonResponse(detail, json_dumps_params={"separators": (",", ":")})
