"""One person's speech, as systems see it. Features stay on disk until they are asked for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from engine.audio.decoding import Sound, read_sound
from engine.diarisation.separation import features_of_turns
from engine.errors import InputError, Problem
from engine.features.frames import Features, Floats, FrontEnd, Span
from engine.features.survey import SURVEY, profile, why_not_speech
from engine.parallel import in_threads
from engine.progress import Progress
from engine.recording import Recording
from engine.systems.cache import Cache, file_hash, key_of

LEAST_PART_SECONDS = 0.5  # of speech, for a recording to add to an enrolment
LEAST_FEATURE_SECONDS = 0.2


@dataclass(frozen=True)
class Part:
    """A recording, or the stretches of it in which one person speaks. Equal parts hold the same sound."""

    recording: Recording = field(compare=False, repr=False)
    cache: Cache = field(compare=False, repr=False)
    content: tuple[str, int | None, float | None, float | None]  # file hash, channel, start, end
    spans: tuple[Span, ...] | None = None  # None is everything
    focus: Span | None = None  # narrows the part after normalisation, which a few seconds cannot support
    turns: tuple[Span, ...] = ()  # of one speaker in a summed call; the front end hears nothing else

    def features(self, front_end: FrontEnd, decode: Callable[[int], Sound] | None = None) -> Features:
        """Normalised features of the speech."""

        def extract() -> Floats:
            sound = decode(front_end.rate) if decode else read_sound(self.recording, front_end.rate)
            if self.turns:
                return packed(features_of_turns(front_end, sound.samples, self.turns))
            return packed(front_end.extract(sound.samples))

        features = unpacked(self.cache.get(key_of(self.content, front_end, *self.turns), extract))
        if self.spans is not None:
            features = features.within(self.spans)
        if len(features):
            features = replace(features, values=front_end.normalise(features.values))
        return features if self.focus is None else features.within([self.focus])


def packed(features: Features) -> Floats:
    """One flat array, which loads several times faster than an archive of three."""
    exact = np.concatenate([[*features.values.shape, features.step], features.times], dtype=np.float64)
    return np.concatenate([exact.view(np.float32), features.values.ravel()], dtype=np.float32)


def unpacked(array: Floats) -> Features:
    count, dimensions, step = array[:6].view(np.float64)
    end = 6 + 2 * int(count)
    return Features(array[end:].reshape(int(count), int(dimensions)), array[6:end].view(np.float64), step)


@dataclass(frozen=True)
class Voice:
    """One side of a trial, or one background recording."""

    parts: tuple[Part, ...]
    seconds: float  # of speech, by the system's first front end
    cause: str = ""  # why it cannot be judged; scorers never meet such a voice
    profile: np.ndarray | None = field(default=None, compare=False, repr=False)
    sex: str = ""  # given or inferred; empty if the background had too few of one sex to tell them apart
    source: str = ""  # given or inferred; one of the background's sources, or empty
    speaker: str = ""  # these two are known only in training
    session: str = ""

    def frames(self, front_end: FrontEnd) -> Floats:
        """(vectors, dimensions), with each part normalised on its own."""
        values = [part.features(front_end).values for part in self.parts]
        return values[0] if len(values) == 1 else np.concatenate(values)

    def cached(self, depends_on: object, compute: Callable[[], Floats]) -> Floats:
        """Keep an array made from this sound. `repr(depends_on)` must cover all else that shapes it."""
        return self.parts[0].cache.get(key_of(self.parts, depends_on), compute)


@dataclass(frozen=True)
class VoiceReader:
    front_ends: tuple[FrontEnd, ...]
    least_speech: float
    cache: Cache

    def part(self, recording: Recording) -> Part:
        content = file_hash(recording.path), recording.channel, recording.start, recording.end
        return Part(recording, self.cache, content)

    def read_all(self, recordings: Iterable[Recording], progress: Progress) -> dict[Recording, Voice]:
        """Each recording's voice, without labels. Every file that cannot be read is reported together."""

        def read(recording: Recording) -> Voice | list[Problem]:
            try:
                return self.voice([self.part(recording)])
            except InputError as error:
                return error.problems
            except FileNotFoundError:
                return [Problem("there is no such file", str(recording.path))]

        distinct = list(dict.fromkeys(recordings))
        voices, problems = {}, []
        for done, (recording, result) in enumerate(zip(distinct, in_threads(read, distinct), strict=True), 1):
            if isinstance(result, Voice):
                voices[recording] = result
            else:
                problems += result
            progress(done / len(distinct), f"Reading recording {done} of {len(distinct)}")
        if problems:
            raise InputError(dict.fromkeys(problems))
        return voices

    def voice(self, parts: Sequence[Part]) -> Voice:
        """One voice from all those parts that hold speech."""
        usable, surveys, seconds, cause = [], [], 0.0, ""
        for part in dict.fromkeys(parts):
            decode = cache(
                lambda rate, part=part: read_sound(part.recording, rate)
            )  # once for all front ends
            survey = part.features(SURVEY, decode).values
            if why_not_speech(survey, LEAST_PART_SECONDS):
                cause = cause or why_not_speech(survey, max(self.least_speech, LEAST_PART_SECONDS))
                continue
            lengths = [part.features(front_end, decode).seconds for front_end in self.front_ends]
            if min(lengths) < LEAST_FEATURE_SECONDS:
                cause = f"too little speech: the system's detector kept {min(lengths):.2f} s"
                continue
            usable.append(part)
            surveys.append(survey)
            seconds += lengths[0]
        if not usable:
            return Voice(tuple(parts), 0.0, cause)
        survey = np.concatenate(surveys)
        return Voice(tuple(usable), seconds, why_not_speech(survey, self.least_speech), profile(survey))

    def narrowed(self, voice: Voice, parts: Sequence[Part]) -> Voice:
        """The same person, with the same labels, heard in `parts`."""
        heard = self.voice(parts)
        return replace(voice, parts=heard.parts, seconds=heard.seconds, cause=heard.cause)


def excerpt(part: Part, seconds: float, position: float) -> Part:
    """A stretch of a whole part, placed from 0 (where speech starts) to 1 (where it ends)."""
    times = part.features(SURVEY).times
    starts = times[times <= max(times[-1] - seconds, times[0])]
    start = float(starts[round(position * (len(starts) - 1))])
    return replace(part, spans=((start, start + seconds),))
