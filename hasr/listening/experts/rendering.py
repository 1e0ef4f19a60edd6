"""Displays of a side as it is played. What needs the whole sound is cached; a view is drawn when asked."""

import io
import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from engine.audio import displays, pitch
from engine.audio.displays import Span
from engine.audio.loudness import as_wav, match_loudness
from hasr.corpus import playback
from hasr.corpus.playback import Side

# Loudness is matched, so one fixed grey scale suits every side and lets two be compared.
WHITE_DB, BLACK_DB = -97, -44
LIFT_HZ = 1000  # the picture is tilted by 6 dB an octave about here, or upper formants would be too faint
HIGHEST_SPECTRUM_HZ = 8000


def sound_file(recordings: Side, telephone: bool) -> Path:
    def render() -> bytes:
        sound = match_loudness(displays.telephone_band(playback.read_wav(playback.wav_file(recordings))))
        return as_wav(sound.samples, sound.rate)

    return (
        playback.cached_file(recordings, "telephone.wav", render)
        if telephone
        else playback.wav_file(recordings)
    )


def spectrum_file(recordings: Side, telephone: bool) -> Path:
    """The long-term spectrum and the quartiles of pitch, as JSON."""

    def render() -> bytes:
        hertz, levels = displays.long_term_spectrum(playback.read_wav(sound_file(recordings, telephone)))
        points = np.column_stack([hertz, levels])[(hertz > 0) & (hertz < HIGHEST_SPECTRUM_HZ)]
        track = _pitch_track(recordings)
        quartiles = np.percentile(track[track > 0], [25, 50, 75]).round().tolist() if track.any() else None
        return json.dumps({"spectrum": points.round(1).tolist(), "quartiles": quartiles}).encode()

    return playback.cached_file(recordings, f"{'telephone.' * telephone}spectrum.json", render)


def spectrogram_picture(wav: Path, span: Span, columns: int, top_hz: int, window_seconds: float) -> bytes:
    levels = displays.spectrogram(*playback.map_wav(wav), span, columns, top_hz, window_seconds)
    hertz = (np.arange(displays.SPECTROGRAM_ROWS) + 0.5) * top_hz / displays.SPECTROGRAM_ROWS
    lightness = (BLACK_DB - levels - 20 * np.log10(hertz / LIFT_HZ)) / (BLACK_DB - WHITE_DB)
    picture = io.BytesIO()
    # A third of the size of a PNG, which on a slow line is most of the wait.
    Image.fromarray((255 * lightness.clip(0, 1)).astype(np.uint8).T[::-1]).save(picture, "JPEG", quality=85)
    return picture.getvalue()


def waveform(wav: Path, span: Span, columns: int) -> dict[str, list[int]]:
    lowest, highest = displays.envelope(*playback.map_wav(wav), span, columns)
    return {"lowest": lowest.tolist(), "highest": highest.tolist()}


def pitch_points(recordings: Side, span: Span, columns: int) -> list[tuple[float, int]]:
    """Seconds and hertz of voiced frames, at most about one a column."""
    track = _pitch_track(recordings)
    first, last = (min(round(seconds / pitch.STEP_SECONDS), len(track) - 1) for seconds in span)
    frames = range(first, last + 1, 1 + (last - first) // columns)
    return [(round(frame * pitch.STEP_SECONDS, 2), round(track[frame])) for frame in frames if track[frame]]


def _pitch_track(recordings: Side) -> NDArray[np.float32]:
    def render() -> bytes:
        return pitch.pitch_track(playback.read_wav(playback.wav_file(recordings))).tobytes()

    return np.fromfile(playback.cached_file(recordings, "pitch", render), np.float32)
