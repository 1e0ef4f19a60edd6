"""Sound that is on both sides of a trial: a copy, or an announcement. It says nothing about a voice."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from engine.features.cepstra import emphasised, log_energy
from engine.features.frames import HOP, RATE, WINDOW, Features, Floats
from engine.features.speech import runs_of
from engine.features.stretches import EVERYTHING, Spans, overlap
from engine.systems.parts import Part
from engine.systems.voices import Voice, VoiceReader

SYLLABLE_FRAMES = 15
STEP = 0.02  # seconds between the values of a rhythm
PROBE_STEPS, PROBES = 150, 10  # so many stretches of 3 s are looked for in the other side
LEAST_CORRELATION = 0.75
# A few syllables match somewhere by chance, so the correlation times the root of the seconds must pass this.
LEAST_SURPRISE = 1.3
FOLLOW_STEPS, FOLLOW_CORRELATION = 60, 0.65  # a match is followed for as long as such stretches agree
MARGIN_SECONDS = 0.4
LEAST_OWN_SHARE = 0.3  # of a side's speech; with less left, it is a copy


@dataclass(frozen=True)
class Rhythm:
    """A front end for the quick changes of loudness, which survive codecs, filters and changes of gain."""

    rate = RATE

    def extract(self, samples: Floats) -> Features:
        energy = log_energy(emphasised(samples))
        usual = moving_mean(energy, SYLLABLE_FRAMES) / moving_mean(np.ones_like(energy), SYLLABLE_FRAMES)
        times = (np.arange(len(energy)) * HOP + WINDOW / 2) / RATE
        return Features(np.clip(energy - usual, -1, 1)[:, None].astype(np.float32), times)

    def normalise(self, values: Floats) -> Floats:
        return values - values.mean()


RHYTHM = Rhythm()


def moving_mean(values: NDArray[np.floating], length: int) -> NDArray[np.float64]:
    totals = np.cumsum(np.pad(values, ((length + 2) // 2, (length - 1) // 2)), dtype=np.float64)
    return (totals[length:] - totals[:-length]) / length


def overlap_in_files(first: Voice, second: Voice) -> bool:
    """Whether the voices are read from the same stretch of the same file."""

    def overlaps(one: Part, other: Part) -> bool:
        (file, channel, start, end), (other_file, other_channel, other_start, other_end) = (
            one.content,
            other.content,
        )
        together = max(start or 0, other_start or 0) < min(end or math.inf, other_end or math.inf)
        return (file, channel or 0) == (other_file, other_channel or 0) and together

    return any(overlaps(one, other) for one in first.parts for other in second.parts)


def rhythm_of(part: Part) -> Floats:
    """A value for every `STEP` up to the last word, with zeros in the pauses."""
    features = part.features(RHYTHM)
    return np.bincount((features.times / STEP + 0.25).astype(np.intp), features.values[:, 0]).astype(
        np.float32
    )


def shared_spans(first: Floats, second: Floats) -> tuple[Spans, Spans]:
    """The stretches of each rhythm that the other holds too, at any offset."""
    if len(first) > len(second):
        return shared_spans(second, first)[::-1]
    own: list[NDArray[Any]] = [np.empty((0, 2))]
    others = own.copy()
    for offset in matching_offsets(first, second):
        beneath = np.pad(second, len(first))[len(first) + offset :][: len(first)]
        both, one, other = (
            moving_mean(a * b, FOLLOW_STEPS)
            for a, b in [(first, beneath), (first, first), (beneath, beneath)]
        )
        agree = both > FOLLOW_CORRELATION * np.sqrt(np.maximum(one * other, 1e-4))
        runs = runs_of(agree)
        runs = runs[np.diff(runs)[:, 0] > FOLLOW_STEPS]
        own.append(runs * STEP)
        others.append((runs + offset) * STEP)
    return np.concatenate(own), np.concatenate(others)


def matching_offsets(shorter: Floats, longer: Floats) -> set[int]:
    """How many steps later the longer rhythm holds any of a few stretches of the shorter."""
    spoken = np.flatnonzero(shorter)
    length = min(PROBE_STEPS, len(shorter))
    if len(spoken) * STEP < LEAST_SURPRISE**2:
        return set()
    starts = np.unique(np.minimum(spoken[:: -(-len(spoken) // PROBES)], len(shorter) - length))
    probes, places = sliding_window_view(shorter, length)[starts], sliding_window_view(longer, length)
    sizes = np.sqrt(np.convolve(longer * longer, np.ones(length, np.float32), "valid") + 1e-3)
    products = np.array([np.correlate(longer, probe) for probe in probes]) / sizes
    best = products.argmax(axis=1)
    correlations = products.max(axis=1) / np.linalg.norm(probes, axis=1)
    seconds = np.count_nonzero(probes * places[best], axis=1) * STEP
    found = (correlations > LEAST_CORRELATION) & (correlations * np.sqrt(seconds) > LEAST_SURPRISE)
    return set((best - starts)[found].tolist())


def without(part: Part, spans: Spans) -> Part:
    """The part less these stretches, which may overlap, and a margin round each."""
    kept = EVERYTHING if part.spans is None else np.array(part.spans)
    for start, end in spans + np.array([-1, 1]) * MARGIN_SECONDS:
        kept = overlap(kept, [[-np.inf, start], [end, np.inf]])
    return replace(part, spans=tuple(map(tuple, kept.round(1).tolist()))) if len(spans) else part


class SharedAudioRemover:
    """Finds shared sound even when it was cut, converted or sent down a line."""

    def __init__(self, reader: VoiceReader) -> None:
        self.reader = reader
        self.rhythm = lru_cache(maxsize=2048)(rhythm_of)

    def __call__(self, first: Voice, second: Voice) -> tuple[Voice, Voice] | None:
        """The voices without the sound that they share, or None if one is little but a copy of the other."""
        ours, theirs = list(first.parts), list(second.parts)
        for i, j in product(range(len(ours)), range(len(theirs))):
            own, other = shared_spans(self.rhythm(first.parts[i]), self.rhythm(second.parts[j]))
            ours[i], theirs[j] = without(ours[i], own), without(theirs[j], other)
        if tuple(ours) == first.parts:
            return None if overlap_in_files(first, second) else (first, second)
        rest = self.reader.narrowed(first, ours), self.reader.narrowed(second, theirs)
        for part, whole in zip(rest, (first, second), strict=True):
            if part.cause or part.seconds < LEAST_OWN_SHARE * whole.seconds:
                return None
        return rest
