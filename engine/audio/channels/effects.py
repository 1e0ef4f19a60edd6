"""What rooms, noise, handsets and codecs each do to samples."""

import io

import numpy as np
import soundfile

from engine.audio.decoding import Sound
from engine.features.frames import Floats

RESPONSE_TAPS = 256
DIRECT_TO_REVERBERANT_DB = 3  # in a room that rings for half a second: a microphone about a metre away


def convolved(samples: Floats, response: np.ndarray, delay: int = 0) -> Floats:
    """As many samples as went in, from `delay` on. Overlap-add; scipy.signal takes 0.5 s to import."""
    size = 1 << max(14, len(response).bit_length() + 2)
    step = size - len(response) + 1
    # With a scale factor numpy's transforms stay in float32.
    spectrum = np.fft.rfft(response, size).astype(np.complex64)
    result = np.zeros(len(samples) + size, np.float32)
    for first in range(0, len(samples), step):
        block = np.fft.rfft(samples[first : first + step], size, norm="ortho")
        result[first : first + size] += np.fft.irfft(block * spectrum, norm="ortho")
    return result[delay : delay + len(samples)]


def filtered(samples: Floats, gains: np.ndarray) -> Floats:
    """Apply amplitude gains, given at evenly spaced frequencies from 0 to half the rate, with no delay."""
    response = np.fft.fftshift(np.fft.irfft(gains))
    return convolved(samples, (response * np.hanning(len(response) + 1)[:-1]), len(response) // 2)


def room_response(rt60: float, rate: int, random: np.random.Generator) -> Floats:
    """The direct sound, then a diffuse tail that falls by 60 dB in `rt60` seconds (Polack's model)."""
    times = np.arange(max(2, round(rt60 * rate))) / rate
    tail = random.standard_normal(len(times)) * 10 ** (-3 * times / rt60)
    tail[: max(1, round(min(0.003, rt60 / 10) * rate))] = 0  # the first reflection has further to go
    # At a fixed distance, reverberant energy grows in step with reverberation time.
    tail *= np.sqrt(rt60 / 0.5 * 10 ** (-DIRECT_TO_REVERBERANT_DB / 10) / (tail @ tail))
    tail[0] = 1
    return (tail / np.linalg.norm(tail)).astype(np.float32)


def noise(count: int, rate: int, slope: float, swell_db: float, random: np.random.Generator) -> Floats:
    """Unit-power noise whose power falls as frequency**-slope, and whose level wanders by `swell_db`."""
    samples = random.standard_normal(count, np.float32)
    if slope:
        hertz = np.fft.rfftfreq(2 * RESPONSE_TAPS, 1 / rate)
        # Rumble below the voice would take most of the power and mask nothing.
        samples = filtered(samples, (hertz >= 60) * np.maximum(hertz, 60) ** (-slope / 2))
    if swell_db:
        knots = np.arange(0, count + rate, rate // 2)
        samples *= np.interp(np.arange(count), knots, 10 ** (random.normal(0, swell_db, len(knots)) / 20))
    return samples / np.sqrt(np.mean(samples * samples))


def through_microphone(
    sound: Sound, ripple_db: float, band: tuple[float, float] | None, random: np.random.Generator
) -> Floats:
    """A random smooth frequency response, within fourth-order band edges where a band is given."""
    hertz = np.fft.rfftfreq(RESPONSE_TAPS, 1 / sound.rate)
    ripples = np.cos(np.pi * np.outer(np.sqrt(hertz / hertz[-1]), np.arange(1, 9)))
    gains = 10 ** (ripples @ random.normal(0, ripple_db / 2, 8) / 20)
    if band:
        low, high = band
        gains *= (hertz / low) ** 4 / np.sqrt((1 + (hertz / low) ** 8) * (1 + (hertz / high) ** 32))
    return filtered(sound.samples, gains)


def through_codec(sound: Sound, container: str, codec: str, compression: float | None = None) -> Floats:
    """Encode and decode with one of libsndfile's codecs."""
    coded = io.BytesIO()
    soundfile.write(
        coded,
        np.clip(sound.samples, -1, 1),
        sound.rate,
        codec,
        format=container,
        compression_level=compression,
    )
    coded.seek(0)
    return soundfile.read(coded, len(sound.samples), dtype="float32", fill_value=0)[0]
