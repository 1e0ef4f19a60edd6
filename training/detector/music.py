"""Invented music, played on a SoundFont's recorded instruments and on additive synthesisers."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator

from engine.features.frames import RATE, Floats
from training.detector.sources import log_uniform, unit

# Four samples to each of ours, so that reading between them at another pitch adds little distortion.
TABLE_RATE = 4 * RATE
SAMPLE_HEADER = np.dtype(
    [("name", "S20"), ("bounds", "<u4", 4), ("rate", "<u4"), ("key", "u1"), ("rest", "V5")]
)
VOICES = re.compile(rb"ahh|aah|ooh|doo|choir|voice|vox|laugh|scream", re.IGNORECASE)
SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 3, 5, 7, 10), tuple(range(12)))


class Instrument(NamedTuple):
    table: Floats  # one note at TABLE_RATE
    loop: tuple[float, float]  # the part of the table that repeats while a note is held


def read_instruments(path: Path) -> list[Instrument]:
    """Return every sample of a SoundFont 2 file but the sung ones."""
    content = path.read_bytes()

    def chunk(position: int) -> bytes:
        size = int.from_bytes(content[position + 4 : position + 8], "little")
        return content[position + 8 : position + 8 + size]

    samples = np.frombuffer(chunk(content.index(b"smpl")), "<i2")
    instruments = []
    for header in np.frombuffer(chunk(content.rindex(b"shdr")), SAMPLE_HEADER)[:-1]:
        (start, end, first, last), rate = header["bounds"].tolist(), int(header["rate"])
        if not VOICES.search(header["name"]) and start <= first < last <= end:
            narrow = soxr.resample(samples[start:end].astype(np.float32), rate, RATE)
            loop = (first - start) * TABLE_RATE / rate, (last - start) * TABLE_RATE / rate
            instruments.append(Instrument(unit(soxr.resample(narrow, RATE, TABLE_RATE)), loop))
    return instruments


def synthesiser(random: Generator) -> Instrument:
    """Return one period of a random set of harmonics."""
    period = round(TABLE_RATE / log_uniform(random, 60, 1000))
    harmonics = np.arange(1, max(2, period * 3500 // TABLE_RATE))
    gains = harmonics ** -random.uniform(0.3, 3) * random.lognormal(0, random.uniform(0, 1.2), len(harmonics))
    if random.random() < 0.25:
        gains[1::2] = 0
    return Instrument(
        unit(np.sin(2 * np.pi * np.outer(np.arange(period + 1) / period, harmonics)) @ gains), (0, period)
    )


def piece(random: Generator, count: int, instruments: list[Instrument]) -> Floats:
    """Return one to four parts that share a beat and a scale."""
    beat, scale = log_uniform(random, 0.09, 0.45), SCALES[random.integers(len(SCALES))]
    mixed = np.zeros(count, np.float32)
    for _ in range(random.choice([1, 1, 1, 2, 3, 4])):
        recorded = random.random() < 0.75
        instrument = instruments[random.integers(len(instruments))] if recorded else synthesiser(random)
        mixed += random.uniform(0.3, 1) * unit(part(random, count, instrument, beat, scale))
    return mixed


def part(
    random: Generator, count: int, instrument: Instrument, beat: float, scale: tuple[int, ...]
) -> Floats:
    """Return a melody with its own articulation, vibrato and slides between notes."""
    played = np.zeros(count + 4 * RATE, np.float32)
    held, rests = log_uniform(random, 0.5, 1.8), random.uniform(0, 0.35)
    attack, release = log_uniform(random, 0.003, 0.08), log_uniform(random, 0.01, 0.15)
    decay = random.choice([0, log_uniform(random, 0.5, 12)])
    vibrato, cycles = random.choice([0, random.uniform(0.05, 0.6)]), random.uniform(4.5, 7)
    slide = log_uniform(random, 0.01, 0.06) if random.random() < 0.3 else 0.001
    position, degree, previous = 0, 0, 0.0
    while position < count:
        seconds = beat * random.choice([1, 1, 1, 2, 2, 3, 4]) * random.uniform(0.95, 1.05)
        degree = int(np.clip(degree + random.integers(-3, 4), -len(scale), len(scale) // 2 + 1))
        key = 12 * (degree // len(scale)) + scale[degree % len(scale)] + random.normal(0, 0.06)
        if not position or random.random() > rests:
            time = np.arange(int(seconds * held * RATE), dtype=np.float32) / RATE
            keys = key + (previous - key) * np.exp(-np.minimum(time / slide, 20))
            keys += float(vibrato) * np.sin(2 * np.pi * cycles * time)
            envelope = np.minimum(np.minimum(time / attack, (time[-1] - time) / release), 1)
            envelope *= np.exp(-float(decay) * time) * random.uniform(0.4, 1)
            played[position : position + len(time)] += envelope * note(instrument, keys)
        position, previous = position + int(seconds * RATE), key
    return played[:count]


def note(instrument: Instrument, semitones: np.ndarray) -> Floats:
    """Return the instrument's note, raised at each moment by so many semitones."""
    places = np.cumsum(np.exp2(semitones / 12), dtype=np.float64) * (TABLE_RATE / RATE)
    first, last = instrument.loop
    places -= np.maximum(np.floor((places - first) / (last - first)), 0) * (last - first)
    whole = places.astype(np.intp)
    below, above = instrument.table.take(whole, mode="clip"), instrument.table.take(whole + 1, mode="clip")
    return below + (above - below) * (places - whole).astype(np.float32)
