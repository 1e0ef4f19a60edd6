"""Speech that the corpora lack: synthesised, whispered, and pitched as if shouted."""

import numpy as np
import parselmouth
import soxr
from numpy.random import Generator
from parselmouth.praat import call, run
from scipy.signal import istft, lfilter, stft

from engine.features.frames import RATE, Floats
from training.detector.noises import periodic
from training.detector.sources import log_uniform, unit, wander

LANGUAGES = ("English (Great Britain)", "English (America)", "German", "Italian", "Finnish", "Polish")
VARIANTS = (*(f"Female{n}" for n in range(1, 6)), *(f"Male{n}" for n in range(1, 8)), "Klatt", "Whisper")
ONSETS = ("", "b", "d", "f", "g", "h", "k", "l", "m", "n", "p", "r", "s", "sh", "st", "t", "tr", "v", "w")
NUCLEI = ("a", "e", "i", "o", "u", "ai", "ou", "ee")
CODAS = ("", "", "", "n", "s", "t", "l", "r", "ng", "ks", "f")


def seed_praat(seed: int) -> None:
    run(f"random_initializeWithSeedUnsafelyButPredictably ({seed})")


def espeak(random: Generator) -> Floats:
    """Return nonsense words from the eSpeak synthesiser inside Praat."""

    def word() -> str:
        syllables = range(random.choice([1, 1, 2, 2, 3]))
        return "".join(random.choice(part) for _ in syllables for part in (ONSETS, NUCLEI, CODAS))

    text = " ".join(word() + random.choice(["", "", "", "", "", ",", "."]) for _ in range(12))
    synthesiser = call(
        "Create SpeechSynthesizer", str(random.choice(LANGUAGES)), str(random.choice(VARIANTS))
    )
    pitch, pitch_range, pace = random.uniform([0.7, 0.3, 120], [1.4, 1.6, 210]).tolist()
    call(synthesiser, "Speech output settings", 2 * RATE, 0.01, pitch, pitch_range, pace, "IPA")
    (speech,) = call(synthesiser, "To Sound", text, False)
    return unit(soxr.resample(speech.values[0], 2 * RATE, RATE))


def formant_speech(random: Generator) -> Floats:
    """Return syllables of a gliding buzz through three vowel resonances."""
    pitch, radius, parts = log_uniform(random, 90, 250), random.uniform(0.92, 0.965), []
    for _ in range(20):
        length = int(random.uniform(0.13, 0.32) * RATE)
        first, last = pitch * random.uniform(0.91, 1.09, 2)
        syllable = np.cumsum(np.linspace(first, last, length) / RATE) % 1 - 0.5
        for formant in random.uniform([260, 800, 2100], [780, 2300, 3200]):
            syllable = lfilter(
                [1], [1, -2 * radius * np.cos(2 * np.pi * formant / RATE), radius**2], syllable
            )
        parts.append(unit(syllable) * np.hanning(length) ** random.uniform(0.4, 0.7))
        parts.append(np.zeros(int(random.uniform(0.01, 0.22) * RATE)))
    return unit(np.concatenate(parts))


def murmur(random: Generator) -> Floats:
    """Return a buzz with a voice's intonation and rhythm but no vowels, like speech through a wall."""
    time = np.arange(5 * RATE) / RATE
    contour = 1 + random.uniform(0.07, 0.14) * np.sin(random.uniform(4, 6.5) * time + random.uniform(0, 7))
    buzz = periodic(random, random.uniform(95, 230) * contour, random.uniform(0.8, 1.3))
    buzz = soxr.resample(soxr.resample(buzz, RATE, narrow := random.integers(28, 80) * 100), narrow, RATE)
    gate = np.clip(np.sin(2 * np.pi * random.uniform(2.2, 3.2) * time) + random.uniform(0.3, 0.7), 0, 1)
    return unit(buzz[: len(gate)] * gate[: len(buzz)])


def whispered(random: Generator, samples: Floats) -> Floats:
    """Return noise shaped by the speech's spectral envelope, with the weak low end of a whisper."""
    hertz, _, spectra = stft(samples, RATE, nperseg=256, noverlap=192)
    cepstra = np.fft.irfft(np.log(np.abs(spectra) + 1e-7), axis=0)
    cepstra[20:-19] = 0  # the harmonics lie beyond
    envelope = np.exp(random.uniform(0.75, 1) * np.fft.rfft(cepstra, axis=0).real)
    envelope *= ((hertz / np.hypot(hertz, random.uniform(400, 1200))) ** 2.5)[:, None]
    noise = stft(random.standard_normal(len(samples), np.float32), nperseg=256, noverlap=192)[2]
    return unit(istft(envelope * noise, nperseg=256, noverlap=192)[1][: len(samples)])


def repitched(random: Generator, samples: Floats) -> Floats:
    """Return the speech slowed, and either high as in a shout or low and shaky as in old age."""
    shouted = random.random() < 0.7
    pitch = random.uniform(230, 480) if shouted else random.uniform(65, 160)
    formants, pitch_range, slowing = random.uniform([0.95, 0.4, 1], [1.15, 1.3, 1.5]).tolist()
    sound = parselmouth.Sound(samples.astype(np.float64), RATE)
    changed = call(sound, "Change gender", 75, 500, formants, pitch, pitch_range, slowing).values[0]
    if shouted:
        return unit(lfilter([1, -random.uniform(0.3, 0.9)], 1, changed))
    return unit(changed * np.exp(0.2 * wander(random, len(changed), 14)))
