"""Kaldi's log mel filter bank, which neural speaker models take as input."""

from functools import cache
from typing import Literal

import numpy as np

from engine.features.frames import Floats, framed

Window = Literal["hamming", "povey"]

RATE = 16000
WINDOW = 400  # 25 ms
HOP = 160  # 10 ms
FFT_SIZE = 512
BANDS = 80
LOW_HZ = 20
PRE_EMPHASIS = 0.97
BLOCK = 512


@cache
def mel_filters() -> Floats:
    """(FFT bins, BANDS) triangles on the mel scale, from 20 Hz to half the rate."""
    mels = np.log1p(np.fft.rfftfreq(FFT_SIZE, 1 / RATE) / 700)
    edges, width = np.linspace(np.log1p(LOW_HZ / 700), mels[-1], BANDS + 2, retstep=True)
    return np.maximum(1 - np.abs(mels[:, None] - edges[1:-1]) / width, 0).astype(np.float32)


def log_filterbank(samples: Floats, window: Window) -> Floats:
    """(frames, BANDS) for 16 kHz sound, with Kaldi's defaults except that there is no dither."""
    taper = (np.hamming(WINDOW) if window == "hamming" else np.hanning(WINDOW) ** 0.85).astype(np.float32)
    frames = framed(samples, WINDOW, HOP)
    bands = np.empty((len(frames), BANDS), np.float32)
    for first in range(0, len(frames), BLOCK):
        block = frames[first : first + BLOCK]
        block = block - block.mean(axis=1, keepdims=True)
        block[:, 1:] -= PRE_EMPHASIS * block[:, :-1]
        block[:, 0] *= 1 - PRE_EMPHASIS
        spectra = np.fft.rfft(block * taper, FFT_SIZE, norm="ortho")  # a scale factor keeps it in float32
        bands[first : first + BLOCK] = FFT_SIZE * (spectra.real**2 + spectra.imag**2) @ mel_filters()
    return np.log(np.maximum(bands, np.finfo(np.float32).eps))
