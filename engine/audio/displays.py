"""What a phonetician looks at: waveform, spectrogram and long-term spectrum, and a telephone's band.

Levels are decibels of power in one hertz, relative to full scale, so they do not depend on the sampling rate.
"""

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy import fft, signal

from engine.audio.decoding import Sound
from engine.audio.quality import find_speech

SPECTROGRAM_ROWS = 256
WIDE_BAND_SECONDS = 0.006  # shows formants and glottal pulses
NARROW_BAND_SECONDS = 0.03  # shows harmonics
TELEPHONE_HZ = (300, 3400)
TELEPHONE_RATE = 8000
SILENCE_DB = -200
_MOST_FRAMES_A_COLUMN = 4  # so that a view costs the same however long it is
_SPECTRUM_FRAMES_AT_ONCE = 2000

Pcm = NDArray[np.int16]  # may be a mapped file: only the part in view is read
Span = tuple[float, float]  # seconds


def envelope(pcm: Pcm, rate: int, span: Span, columns: int) -> tuple[Pcm, Pcm]:
    """The lowest and highest sample under each column. Zoomed far in, neighbours share a sample."""
    edges = np.linspace(span[0] * rate, span[1] * rate, columns + 1).astype(int)
    starts = np.minimum(edges[:-1], len(pcm) - 1)
    visible = pcm[: max(edges[-1], starts[-1] + 1)]
    return np.minimum.reduceat(visible, starts), np.maximum.reduceat(visible, starts)


def spectrogram(
    pcm: Pcm, rate: int, span: Span, columns: int, top_hz: int, window_seconds: float
) -> NDArray[np.float32]:
    """Levels, columns by rows. Row r is at r / SPECTROGRAM_ROWS of `top_hz`."""
    length = round(window_seconds * rate)
    column_seconds = (span[1] - span[0]) / columns
    averaged = int(np.clip(np.ceil(2 * column_seconds / window_seconds), 1, _MOST_FRAMES_A_COLUMN))
    centres = span[0] + (np.arange(columns * averaged) + 0.5) * column_seconds / averaged
    indices = np.rint(centres * rate).astype(int)[:, None] + np.arange(length) - length // 2
    frames = np.where((indices >= 0) & (indices < len(pcm)), pcm.take(indices, mode="clip"), 0)
    density = _density(
        np.divide(frames, 32768, dtype=np.float32), rate, round(rate * SPECTROGRAM_ROWS / top_hz)
    )
    rows = density[:, :SPECTROGRAM_ROWS].reshape(columns, averaged, -1).mean(axis=1)
    return _decibels(np.pad(rows, [(0, 0), (0, SPECTROGRAM_ROWS - rows.shape[1])]))


def long_term_spectrum(sound: Sound) -> tuple[NDArray[np.floating], NDArray[np.float32]]:
    """Frequencies and the mean level of the speech at each, without the pauses. Empty without speech."""
    frames, _, is_speech = find_speech(sound)
    chosen, length = np.flatnonzero(is_speech), frames.shape[1]
    if not len(chosen):
        return np.zeros(0), np.zeros(0, np.float32)
    batches = np.array_split(chosen, 1 + len(chosen) // _SPECTRUM_FRAMES_AT_ONCE)
    total = np.sum([_density(frames[batch], sound.rate, length).sum(axis=0) for batch in batches], axis=0)
    return np.fft.rfftfreq(length, 1 / sound.rate), _decibels(total / len(chosen))


def telephone_band(sound: Sound) -> Sound:
    """The sound within 300-3400 Hz and without delay, so that times stay the same."""
    samples = soxr.resample(sound.samples, sound.rate, TELEPHONE_RATE)
    taps = signal.firwin(321, TELEPHONE_HZ, pass_zero=False, window=("kaiser", 6), fs=TELEPHONE_RATE)
    return Sound(signal.oaconvolve(samples, taps.astype(np.float32), mode="same"), TELEPHONE_RATE)


def _density(frames: NDArray[np.float32], rate: int, points: int) -> NDArray[np.float32]:
    window = signal.get_window("hann", frames.shape[1]).astype(np.float32)
    spectra = fft.rfft(frames * window, points)
    return (np.square(spectra.real) + np.square(spectra.imag)) * (2 / (rate * np.square(window).sum()))


def _decibels(power: NDArray[np.float32]) -> NDArray[np.float32]:
    return 10 * np.log10(np.maximum(power, 10 ** (SILENCE_DB / 10)))
