"""Recordings as a browser hears them: one mono WAV at matched loudness that says nothing of its source.

The caller checks permission. A side of a trial is one recording or several, played one after another.
"""

import io
import json
import os
import re
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import IO

import numpy as np
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from numpy.typing import NDArray
from scipy.io import wavfile

from engine.audio.decoding import Sound, read_sound
from engine.audio.loudness import LOUDNESS_LUFS, as_wav, match_loudness
from engine.systems.cache import key_of, replacing
from hasr.corpus.models import Recording, playback_folder

GAP_SECONDS = 1.0
LOWEST_RATE, HIGHEST_RATE = 8000, 48_000
WAVEFORM_PEAKS = 600
# A reply this small is handed over whole, so a slow listener never holds a thread. Browsers ask for the rest.
MOST_BYTES_A_RANGE = 512 * 1024
_RANGE = re.compile(r"bytes=([0-9]{1,18})-([0-9]{0,18})|bytes=-([0-9]{1,18})")

Side = Sequence[Recording]


def audio_response(request: HttpRequest, recordings: Side) -> HttpResponseBase:
    """The sound, or for `?view=waveform` its length and peaks, so that a player needs only one address."""
    if request.GET.get("view") == "waveform":
        return HttpResponse(_waveform_file(recordings).read_bytes(), content_type="application/json")
    return wav_response(request, wav_file(recordings))


def prepare(recordings: Side) -> None:
    """Render one side ahead, so that its first listener does not wait."""
    wav_file(recordings)
    _waveform_file(recordings)


def starts(recordings: Side) -> list[float]:
    """The second at which each recording begins in the joined sound."""
    return list(accumulate(((one.seconds or 0) + GAP_SECONDS for one in recordings[:-1]), initial=0.0))


def seconds(recordings: Side) -> float:
    return starts(recordings)[-1] + (recordings[-1].seconds or 0)


def wav_response(request: HttpRequest, wav: Path | bytes) -> HttpResponseBase:
    """With no name, date or ETag, and never stored: a quick reply from a cache would betray a repeat."""
    file: IO[bytes] = wav.open("rb", buffering=0) if isinstance(wav, Path) else io.BytesIO(wav)
    response: HttpResponseBase
    if asked := _RANGE.fullmatch(request.headers.get("Range", "")):
        with file:
            response = _part(file, *asked.groups())
    else:
        response = FileResponse(file, content_type="audio/wav")
        del response["Content-Disposition"]
    response["Accept-Ranges"] = "bytes"
    response["Cache-Control"] = "no-store"
    return response


def _part(file: IO[bytes], first: str | None, last: str | None, tail: str | None) -> HttpResponse:
    size = file.seek(0, os.SEEK_END)
    start = max(size - int(tail), 0) if tail else int(first or 0)
    stop = min(int(last) + 1 if last else size, size, start + MOST_BYTES_A_RANGE)
    if start >= stop:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    file.seek(start)
    headers = {"Content-Range": f"bytes {start}-{stop - 1}/{size}", "Content-Length": stop - start}
    return HttpResponse(file.read(stop - start), status=206, content_type="audio/wav", headers=headers)


def cached_file(recordings: Side, extension: str, render: Callable[[], bytes]) -> Path:
    """Something made from the side's sound, kept under a name that depends on the content alone."""
    spans = [(one.audio_id, one.channel, one.start, one.end) for one in recordings]
    key = key_of(spans, LOUDNESS_LUFS, GAP_SECONDS)
    path = playback_folder(recordings[0].audio_id if len(recordings) == 1 else None) / f"{key}.{extension}"
    if not path.exists():
        content = render()
        with replacing(path) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave a short file that is served for ever
    return path


def wav_file(recordings: Side) -> Path:
    return cached_file(recordings, "wav", lambda: _render(recordings))


def map_wav(path: Path) -> tuple[NDArray[np.int16], int]:
    """The samples of a cached file, read only as they are touched, and their rate."""
    rate, samples = wavfile.read(path, mmap=True)
    return np.asarray(samples), rate


def read_wav(path: Path) -> Sound:
    samples, rate = map_wav(path)
    return Sound(np.divide(samples, 32768, dtype=np.float32), rate)


def _render(recordings: Side) -> bytes:
    highest = max(one.audio.rate for one in recordings if one.audio)
    rate = min(max(highest, LOWEST_RATE), HIGHEST_RATE)
    gap = np.zeros(round(GAP_SECONDS * rate), np.float32)
    parts = []
    for recording in recordings:
        parts += [gap, match_loudness(read_sound(recording.for_engine(), rate)).samples]
    return as_wav(np.concatenate(parts[1:]), rate)


def _waveform_file(recordings: Side) -> Path:
    def render() -> bytes:
        sound = read_wav(wav_file(recordings))
        edges = np.arange(WAVEFORM_PEAKS) * len(sound.samples) // WAVEFORM_PEAKS
        peaks = np.rint(255 * np.maximum.reduceat(np.abs(sound.samples), edges)).astype(int)
        waveform = {"seconds": len(sound.samples) / sound.rate, "peaks": peaks.tolist()}
        return json.dumps(waveform, separators=(",", ":")).encode()

    return cached_file(recordings, "waveform.json", render)
