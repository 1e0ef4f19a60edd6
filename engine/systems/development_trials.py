"""The trials that calibration learns from: held-out speakers as recorded, in cuts and in simulated scenes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from engine.audio.channels.derivation import seed_for
from engine.audio.channels.scenes import NO_SOUNDS, Scene, Sounds
from engine.parallel import in_threads
from engine.progress import Progress
from engine.systems.labels import Labeller
from engine.systems.parts import Part
from engine.systems.recipe import Indices, Trials
from engine.systems.voices import Voice, VoiceReader

SHORT_CUT_SECONDS = (3, 1, 0.5)  # each system keeps those that it can score
CUT_SECONDS = (30, 10, *SHORT_CUT_SECONDS)
SCENE_SECONDS = (10, 15, 20, 30, 60, 120)
CAST_SIZE = 3  # speakers heard together in a pair of scenes


class Meeting(IntEnum):
    """How the two sides of a trial were heard."""

    AS_RECORDED = 0
    IN_ONE_SCENE = 1
    APART = 2  # one in a scene, and the other in another or as recorded


@dataclass(frozen=True)
class DevelopmentTrials:
    trials: Trials
    is_same: NDArray[np.bool_]
    meeting: Indices
    cast: Indices  # trials with the same cast and meeting are alike in all but their speakers and lengths


@dataclass(frozen=True)
class TrialMaker:
    reader: VoiceReader
    labeller: Labeller
    seed: int
    sounds: Sounds = NO_SOUNDS
    voice_changes: float = 0  # the share of scenes that may change the way of speaking too

    def make(self, speakers: Sequence[Sequence[Voice]], casts: int, progress: Progress) -> DevelopmentTrials:
        """`speakers` holds each one's recordings, from two sessions or more."""
        recorded = [voice for own in speakers for voice in own]
        cuts = dict(zip(recorded, in_threads(self.with_cuts, recorded), strict=True))
        groups = [[cut for own in cuts.values() for cut in own]]
        for cast, copies in in_threads(lambda number: self.in_scenes(speakers, number), range(casts)):
            groups.append([cut for voice in cast for cut in cuts[voice]] + copies)
            progress((len(groups) - 1) / casts, "Simulating rooms, noises and telephones")

        places: dict[Voice, int] = {}
        rows = []
        for number, group in enumerate(groups):
            place = np.array([places.setdefault(voice, len(places)) for voice in group])
            enrol, test, is_same, meeting = fair_pairs(group)
            new = (meeting != Meeting.AS_RECORDED) | (number == 0)
            rows.append(np.array([place[enrol], place[test], is_same, meeting, 0 * enrol + number])[:, new])
        enrol, test, is_same, meeting, cast_of = np.hstack(rows)
        trials = Trials(list(places), list(places), enrol, test).compacted()
        return DevelopmentTrials(trials, is_same == 1, meeting, cast_of)

    def random(self, *depends_on: object) -> np.random.Generator:
        return np.random.default_rng(seed_for(self.seed, *depends_on))

    def heard_in(self, voice: Voice, part: Part) -> Voice:
        """The same person and session, with the source that the model would infer for a simulated copy."""
        heard = self.reader.voice([part])
        heard = replace(
            voice, parts=heard.parts, seconds=heard.seconds, cause=heard.cause, profile=heard.profile
        )
        return (
            replace(heard, source=self.labeller.source.label(heard, ""))
            if part.scene and not heard.cause
            else heard
        )

    def with_cuts(self, voice: Voice, lengths: Sequence[float] = CUT_SECONDS) -> list[Voice]:
        """The voice and excerpts of it, without any that cannot be judged."""
        if voice.cause:
            return []
        part, random = voice.parts[0], self.random(voice.parts[0].content)
        cuts = (self.heard_in(voice, part.excerpt(seconds, random.random())) for seconds in lengths)
        return [voice, *(cut for cut in cuts if not cut.cause and cut.seconds < 0.8 * voice.seconds)]

    def in_scenes(self, speakers: Sequence[Sequence[Voice]], number: int) -> tuple[list[Voice], list[Voice]]:
        """Two sessions each of a few speakers of one sex, and their copies in two scenes."""
        random = self.random(speakers[0][0].parts[0].content, number)
        shuffled = [speakers[i] for i in random.permutation(len(speakers))]
        alike = [own for own in shuffled if own[0].sex == shuffled[0][0].sex]
        source = random.choice(sorted({voice.source for voice in shuffled[0]}))
        cast = []
        for own in (alike if len(alike) > 1 else shuffled)[:CAST_SIZE]:
            mixed = sorted((own[i] for i in random.permutation(len(own))), key=lambda v: v.source != source)
            cast += [mixed[0], next(voice for voice in mixed if voice.session != mixed[0].session)]
        copies = []
        for _ in range(2):
            scene = Scene(int(random.integers(2**62)), 0, random.random() < self.voice_changes, self.sounds)
            seconds = float(random.choice(SCENE_SECONDS))
            for take, voice in enumerate(cast):
                part = voice.parts[0].clip(seconds, random.random(), replace(scene, take=take))
                copies += self.with_cuts(self.heard_in(voice, part), SHORT_CUT_SECONDS)
        return cast, copies


def fair_pairs(voices: Sequence[Voice]) -> tuple[Indices, Indices, NDArray[np.bool_], Indices]:
    """Enrolments, tests, answers and meetings: within a sex if possible, and never within a session."""

    def alike(labels: Sequence[object]) -> NDArray[np.bool_]:
        return np.equal.outer(*[np.unique(np.array(labels), return_inverse=True)[1]] * 2)

    speaker, session, sex = (
        alike([getattr(v, name) for v in voices]) for name in ("speaker", "session", "sex")
    )
    scenes = [voice.parts[0].scene for voice in voices]
    together = alike([scene.seed if scene else -1 for scene in scenes])
    own_voice = np.array([not (scene and scene.changes_voice) for scene in scenes])
    impostors = ~speaker & sex if (~speaker & sex).any() else ~speaker
    enrol, test = np.nonzero((impostors | (speaker & ~session)) & (together | np.outer(own_voice, own_voice)))
    simulated = np.array([scene is not None for scene in scenes])[enrol]
    shared = np.where(simulated, Meeting.IN_ONE_SCENE, Meeting.AS_RECORDED)
    return enrol, test, speaker[enrol, test], np.where(together[enrol, test], shared, Meeting.APART)
