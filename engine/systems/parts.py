"""A recording, or some of it, as a source of features. They stay on disk until they are asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import soxr

from engine.audio.channels.scenes import Scene
from engine.audio.decoding import Sound, read_sound
from engine.features.frames import RATE, Features, Floats, FrontEnd, Span
from engine.features.speech import speech_spans
from engine.features.stretches import EVERYTHING, Spans, features_of_stretches, overlap, widened
from engine.features.survey import Survey
from engine.recording import Recording
from engine.systems.cache import Cache, file_hash, key_of

Decoder = Callable[[int], Floats]  # from a rate to the samples

# The 2006 detectors tell loud frames from quiet ones, so they must hear a little of each pause.
PAUSE_SECONDS = 0.3


@dataclass(frozen=True)
class Part:
    """A recording, or the stretches of it in which one person speaks. Equal parts hold the same sound."""

    recording: Recording = field(compare=False, repr=False)
    cache: Cache = field(compare=False, repr=False)
    content: tuple[str, int | None, float | None, float | None]  # file hash, channel, start, end
    speech_only: bool = True  # front ends hear only what the trained detector takes for speech
    scene: Scene | None = None  # the simulated situation in which training hears it
    turns: tuple[Span, ...] = ()  # of one speaker in a summed call; the front end hears nothing else
    spans: tuple[Span, ...] | None = None  # None is everything
    focus: Span | None = None  # narrows the part after normalisation, which a few seconds cannot support

    @classmethod
    def of(cls, recording: Recording, cache: Cache, speech_only: bool = True) -> "Part":
        content = file_hash(recording.path), recording.channel, recording.start, recording.end
        return cls(recording, cache, content, speech_only)

    def decoder(self) -> Decoder:
        """Several front ends can share this, and the file is then read once, or never if all are cached."""

        @cache
        def sound() -> Sound:
            recorded = read_sound(self.recording)
            return self.scene.heard(recorded) if self.scene else recorded

        @cache
        def samples(rate: int) -> Floats:
            whole = sound()
            return whole.samples if rate == whole.rate else soxr.resample(whole.samples, whole.rate, rate)

        return samples

    def speech(self, decode: Decoder | None = None) -> Spans:
        """Where anyone speaks in the whole recording."""
        if not self.speech_only:
            return EVERYTHING
        key = key_of(self.content, self.scene, "speech")
        return self.cache.get(key, lambda: speech_spans((decode or self.decoder())(RATE)))

    def features(self, front_end: FrontEnd, decode: Decoder | None = None) -> Features:
        """Normalised features of the speech."""

        def extract() -> Floats:
            samples = decode or self.decoder()
            speech = self.speech(samples)
            heard = overlap(widened(speech, PAUSE_SECONDS), self.turns or EVERYTHING)
            return packed(features_of_stretches(front_end, samples(front_end.rate), heard).within(speech))

        key = key_of(self.content, self.speech_only, self.scene, self.turns, front_end)
        features = unpacked(self.cache.get(key, extract))
        if self.spans is not None:
            features = features.within(self.spans)
        if len(features):
            features = replace(features, values=front_end.normalise(features.values))
        return features if self.focus is None else features.within([self.focus])

    def survey(self, decode: Decoder | None = None) -> Features:
        return self.features(Survey(loud_only=not self.speech_only), decode)

    def excerpt(self, seconds: float, position: float) -> "Part":
        """A stretch of a whole part, placed from 0 (where speech starts) to 1 (where it ends)."""
        times = self.survey().times
        starts = times[times <= max(times[-1] - seconds, times[0])]
        start = float(starts[round(position * (len(starts) - 1))])
        return replace(self, spans=((start, start + seconds),))

    def clip(self, seconds: float, position: float, scene: Scene | None = None) -> "Part":
        """An excerpt as a recording of its own, so that only so much of the file is decoded."""
        start, end = np.ravel(self.excerpt(seconds, position).spans or ()) + (self.recording.start or 0)
        last = self.survey().times[-1] + (self.recording.start or 0)
        recording = replace(self.recording, start=float(start), end=float(min(end, last)))
        return replace(Part.of(recording, self.cache, self.speech_only), scene=scene)


def packed(features: Features) -> Floats:
    """One flat array, which loads several times faster than an archive of three."""
    exact = np.concatenate([[*features.values.shape, features.step], features.times], dtype=np.float64)
    return np.concatenate([exact.view(np.float32), features.values.ravel()], dtype=np.float32)


def unpacked(array: Floats) -> Features:
    count, dimensions, step = array[:6].view(np.float64)
    end = 6 + 2 * int(count)
    return Features(array[end:].reshape(int(count), int(dimensions)), array[6:end].view(np.float64), step)
