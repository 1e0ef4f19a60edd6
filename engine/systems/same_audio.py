"""Whether the two sides of a trial hold the same sound, which says nothing about recognising a voice."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from engine.features.cepstra import emphasised, log_energy
from engine.features.frames import HOP, RATE, WINDOW, Features, Floats
from engine.systems.parts import Part
from engine.systems.voices import Voice

SAME_AUDIO = "the same audio is on both sides, so this is no test of recognising a voice"
SYLLABLE_FRAMES = 15
STRIDE = 2
LEAST_CORRELATION = 0.6
# A few syllables match somewhere by chance, so the correlation times the root of the seconds must pass this.
LEAST_SURPRISE = 1.3


@dataclass(frozen=True)
class Rhythm:
    """A front end for the quick changes of loudness, which survive codecs, filters and changes of gain."""

    rate = RATE

    def extract(self, samples: Floats) -> Features:
        energy = log_energy(emphasised(samples))
        sums = (
            np.convolve(np.append(energy, energy[-1:]), np.ones(SYLLABLE_FRAMES)) if len(energy) else energy
        )
        changes = np.clip(energy - sums[SYLLABLE_FRAMES // 2 :][: len(energy)] / SYLLABLE_FRAMES, -1, 1)
        return Features(
            changes[:, None].astype(np.float32), (np.arange(len(energy)) * HOP + WINDOW / 2) / RATE
        )

    def normalise(self, values: Floats) -> Floats:
        return (values - values.mean()) / (values.std() + 1e-6)


RHYTHM = Rhythm()


def overlap_in_one_file(first: Part, second: Part) -> bool:
    (file, channel, start, end), (other, other_channel, other_start, other_end) = (
        first.content,
        second.content,
    )
    together = max(start or 0, other_start or 0) < min(end or math.inf, other_end or math.inf)
    return (file, channel or 0) == (other, other_channel or 0) and together


def overlap_in_files(first: Voice, second: Voice) -> bool:
    return any(overlap_in_one_file(one, other) for one in first.parts for other in second.parts)


def rhythm_of(part: Part) -> Floats:
    """A value for every 20 ms from the first word to the last, with zeros in the pauses."""
    features = part.features(RHYTHM)
    steps = np.rint((features.times - features.times[0]) / features.step).astype(np.intp) // STRIDE
    return (np.bincount(steps, features.values[:, 0]) / STRIDE).astype(np.float32)


def rhythms_match(first: Floats, second: Floats) -> bool:
    """Whether most of the shorter is found in the longer, at any offset."""
    shorter, longer = sorted([first, second], key=np.count_nonzero)
    size = 1 << (len(first) + len(second)).bit_length()
    spectra = [np.fft.rfft(each, size, norm="ortho") for each in (longer, shorter)]
    products = np.fft.irfft(spectra[0] * spectra[1].conj(), norm="ortho")
    offset = int(products.argmax())
    beneath = np.roll(np.pad(longer, (0, size - len(longer))), -offset)[: len(shorter)]
    correlation = beneath @ shorter / (np.linalg.norm(beneath) * np.linalg.norm(shorter) + 1e-9)
    seconds = np.count_nonzero(beneath * shorter) * STRIDE * HOP / RATE
    return bool(correlation > LEAST_CORRELATION and correlation * math.sqrt(seconds) > LEAST_SURPRISE)


def copy_finder() -> Callable[[Voice, Voice], bool]:
    """A test of two voices that also finds copies which were cut, converted or sent down a line."""
    rhythm = lru_cache(maxsize=2048)(rhythm_of)

    def share_audio(first: Voice, second: Voice) -> bool:
        pairs = product(first.parts, second.parts)
        return overlap_in_files(first, second) or any(rhythms_match(rhythm(a), rhythm(b)) for a, b in pairs)

    return share_audio
