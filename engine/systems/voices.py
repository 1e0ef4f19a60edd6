"""One person's speech, as systems see it, and how it is read from recordings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError, Problem
from engine.features.frames import Floats, FrontEnd
from engine.features.survey import profile, why_not_speech, why_too_little
from engine.parallel import in_threads
from engine.progress import Progress
from engine.recording import Recording
from engine.systems.cache import Cache, Number, key_of
from engine.systems.parts import Part

LEAST_PART_SECONDS = 0.5  # of speech, for a recording to add to an enrolment
LEAST_FEATURE_SECONDS = 0.2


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

    def cached(self, depends_on: object, compute: Callable[[], NDArray[Number]]) -> NDArray[Number]:
        """Keep an array made from this sound. `repr(depends_on)` must cover all else that shapes it."""
        return self.parts[0].cache.get(key_of(self.parts, depends_on), compute)


@dataclass(frozen=True)
class VoiceReader:
    front_ends: tuple[FrontEnd, ...]
    least_speech: float
    cache: Cache
    speech_only: bool = True

    def part(self, recording: Recording) -> Part:
        return Part.of(recording, self.cache, self.speech_only)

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
        why_not = why_too_little if self.speech_only else why_not_speech
        for part in dict.fromkeys(parts):
            decode = part.decoder()
            survey = part.survey(decode).values
            if why_not(survey, min(self.least_speech, LEAST_PART_SECONDS)):
                cause = cause or why_not(survey, self.least_speech)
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
        return Voice(tuple(usable), seconds, why_not(survey, self.least_speech), profile(survey))

    def narrowed(self, voice: Voice, parts: Sequence[Part]) -> Voice:
        """The same person, with the same labels, heard in `parts`."""
        heard = self.voice(parts)
        return replace(voice, parts=heard.parts, seconds=heard.seconds, cause=heard.cause)
