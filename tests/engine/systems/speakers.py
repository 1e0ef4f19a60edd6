"""Invented speakers: a buzz through vowel resonances that differ from one speaker to the next."""

from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import lfilter

from engine.recording import Recording

RATE = 8000
VOWELS = np.array(
    [[700, 1200, 2500], [300, 2200, 2900], [350, 900, 2300], [500, 1800, 2500], [550, 950, 2600]]
)


def sex_of(speaker):
    return "fm"[speaker % 2]


def speech(speaker, session, seconds, source="mic"):
    own, random = np.random.default_rng(speaker), np.random.default_rng([speaker, session, 1])
    vowels = VOWELS * own.uniform(0.85, 1.15, VOWELS.shape)
    pitch = own.uniform(0.9, 1.1) * (210 if sex_of(speaker) == "f" else 110)
    samples, position = np.zeros(int((seconds + 1) * RATE)), 400
    while position < seconds * RATE:
        length = int(random.uniform(0.15, 0.3) * RATE)
        cycles = np.cumsum(pitch * np.linspace(*random.uniform(0.93, 1.07, 2), length) / RATE)
        syllable = cycles % 1 - 0.5
        for formant in vowels[random.integers(len(vowels))] * random.uniform(0.97, 1.03, 3):
            syllable = lfilter([1], [1, -1.9 * np.cos(2 * np.pi * formant / RATE), 0.95**2], syllable)
        samples[position : position + length] = 0.08 * syllable / syllable.std() * np.hanning(length) ** 0.5
        position += length + int(random.uniform(0.02, 0.2) * RATE)
    samples += random.normal(0, 1e-3, len(samples))
    if source == "phone":
        samples = lfilter([0.5, 0, -0.5], 1, samples)
    return samples[: int(seconds * RATE)].astype(np.float32)


def written(folder: Path, name, samples, **labels):
    soundfile.write(folder / f"{name}.wav", samples, RATE, "PCM_16")
    return Recording(name, folder / f"{name}.wav", **labels)


def recorded(folder, speaker, session, source="mic", seconds=8):
    labels = {"speaker": f"s{speaker}", "sex": sex_of(speaker), "session": str(session), "source": source}
    return written(
        folder, f"{speaker}-{session}-{source}", speech(speaker, session, seconds, source), **labels
    )
