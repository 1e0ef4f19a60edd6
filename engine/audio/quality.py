"""What a reader of results wants to know about a recording: how much speech, how wide, how clean."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.audio.decoding import Sound

FRAME_SECONDS = 0.032
_DIGITAL_SILENCE = 1e-10  # power below the rounding noise of 16-bit audio
_LEAST_CONTRAST_DB = 6  # steady noise varies less than this from frame to frame
_SPEECH_RANGE_DB = 30  # from loud vowels down to weak consonants
_BAND_DEPTH_DB = 50
_SPECTRUM_FRAMES = 500


@dataclass(frozen=True)
class Quality:
    duration: float  # seconds
    net_speech: float  # seconds
    bandwidth: float | None  # Hz; None without speech
    snr: float | None  # dB; None without speech
    clipping: float  # the share of samples


def find_speech(sound: Sound) -> tuple[NDArray[np.float32], NDArray[np.float64], NDArray[np.bool_]]:
    """The sound as whole frames, each frame's power, and whether it stands out from the noise."""
    length = round(FRAME_SECONDS * sound.rate)
    frames = sound.samples[: len(sound.samples) // length * length].reshape(-1, length)
    power = frames.var(axis=1).astype(np.float64)
    audible = power > _DIGITAL_SILENCE
    if not audible.any():
        return frames, power, audible
    noise, loud = np.percentile(power[audible], [5, 95])
    least = max(noise * 10 ** (_LEAST_CONTRAST_DB / 10), loud / 10 ** (_SPEECH_RANGE_DB / 10))
    return frames, power, power > least


def measure_quality(sound: Sound) -> Quality:
    frames, power, speech = find_speech(sound)
    duration, clipping = len(sound.samples) / sound.rate, _clipping(sound.samples)
    if not speech.any():
        return Quality(duration, 0, None, None, clipping)
    noise = np.percentile(power[power > _DIGITAL_SILENCE], 5)
    snr = 10 * np.log10((power[speech].mean() - noise) / noise)
    chosen = np.flatnonzero(speech)
    bandwidth = _bandwidth(frames[chosen[:: 1 + len(chosen) // _SPECTRUM_FRAMES]], sound.rate)
    return Quality(duration, len(chosen) * frames.shape[1] / sound.rate, bandwidth, float(snr), clipping)


def _bandwidth(frames: NDArray[np.float32], rate: int) -> float:
    """The highest frequency at which the speech's mean spectrum is within 50 dB of its peak."""
    centred = frames - frames.mean(axis=1, keepdims=True)
    spectrum = np.square(np.abs(np.fft.rfft(centred * np.hanning(frames.shape[1])))).mean(axis=0)
    highest = np.flatnonzero(spectrum >= spectrum.max() / 10 ** (_BAND_DEPTH_DB / 10))[-1]
    return float(highest * rate / frames.shape[1])


def _clipping(samples: NDArray[np.float32]) -> float:
    """Samples at full scale, or flat at the peak, which also finds audio that was turned down afterwards."""
    size = np.abs(samples)
    peak = size.max(initial=0)
    if peak < 0.01:  # near silence takes so few values that its peak is always flat
        return 0.0
    top = np.flatnonzero(size >= 0.999 * min(peak, 1))
    repeated = (np.diff(top) == 1) & (np.diff(samples[top]) == 0)
    flat = np.r_[repeated, False] | np.r_[False, repeated]
    return float(np.count_nonzero(flat | (size[top] >= 0.999)) / len(samples))
