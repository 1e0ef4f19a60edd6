"""From the recordings on one side of a trial to the voice, or voices, that a system scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np

from engine.diarisation.common_speaker import most_alike
from engine.diarisation.turns import COMPONENTS, FRONT_END, speaker_changes, turns_of_each
from engine.features.frames import Floats
from engine.gmm.mixture import Mixture
from engine.gmm.training import train_mixture
from engine.parallel import in_threads
from engine.systems.labels import Labeller
from engine.systems.recipe import Doubles, Trials
from engine.systems.ubm import fingerprint
from engine.systems.voices import Voice, VoiceReader

MOST_VOICES, SECONDS_OF_EACH = 120, 12  # plenty for so small a mixture, and little to decode again
ONE_CALL = "one summed call cannot show which of its two speakers to enrol: give two or more with speech"


def train_segmenter(voices: Sequence[Voice], seed: int) -> Mixture:
    """The UBM that splits calls. It is apart from the system's own, since not every system has one."""

    def opening(voice: Voice) -> Floats:
        return voice.parts[0].clip(SECONDS_OF_EACH, 0).features(FRONT_END).values

    distinct = list({(voice.speaker, voice.source): voice for voice in voices}.values())
    chosen = np.random.default_rng(seed).permutation(len(distinct))[:MOST_VOICES]
    frames = np.concatenate(list(in_threads(opening, [distinct[i] for i in chosen])))
    return train_mixture(frames, COMPONENTS, seed=seed)


@dataclass(frozen=True)
class Sides:
    """Every voice that this gives has its sex and source."""

    reader: VoiceReader
    labeller: Labeller
    segmenter: Mixture

    def joined(self, voices: Sequence[Voice]) -> Voice:
        parts = [part for voice in voices for part in voice.parts]
        return self.labeller.labelled(voices[0] if len(voices) == 1 else self.reader.voice(parts))

    def speakers(self, call: Voice) -> list[Voice]:
        """Those of a summed call's two who say enough to be judged, or else one voice with the cause."""
        if call.cause:
            return [call]
        part, ubm = call.parts[0], self.segmenter
        changes = call.cached(
            (fingerprint(ubm), FRONT_END),
            lambda: speaker_changes(ubm, part.features(FRONT_END)).astype(np.float32),
        )
        both = [self.reader.voice([replace(part, turns=turns)]) for turns in turns_of_each(changes) if turns]
        usable = [self.labeller.labelled(voice) for voice in both if not voice.cause]
        return usable or [replace(call, cause="too little speech from either speaker of the call")]

    def common_speakers(
        self, enrolments: Sequence[Sequence[Voice]], score: Callable[[Trials], Doubles]
    ) -> list[Voice]:
        """For each enrolment of summed calls, the person who is in them all, as the system itself judges."""
        calls = list(dict.fromkeys(call for enrolment in enrolments for call in enrolment))
        voices: list[Voice] = []
        places = {}
        for call, speakers in zip(calls, in_threads(self.speakers, calls), strict=True):
            places[call] = [] if speakers[0].cause else list(range(len(voices), len(voices) + len(speakers)))
            voices += speakers
        sides = [[places[call] for call in dict.fromkeys(side) if places[call]] for side in enrolments]
        pairs = sorted({pair for side in sides for two in permutations(side, 2) for pair in product(*two)})
        scores = dict(
            zip(pairs, score(Trials(voices, voices, *np.array(pairs, np.intp).reshape(-1, 2).T)), strict=True)
        )

        def common(side: list[list[int]], enrolment: Sequence[Voice]) -> Voice:
            if len(side) < 2:
                silent = all(call.cause for call in enrolment)
                return replace(enrolment[0], cause=enrolment[0].cause if silent else ONE_CALL)
            members = [place for call in side for place in call]
            likeness = np.array([[scores.get((one, two), 0) for two in members] for one in members])
            kept = most_alike(likeness, [[members.index(place) for place in call] for call in side])
            return self.joined([voices[members[i]] for i in kept])

        return list(in_threads(lambda each: common(*each), zip(sides, enrolments, strict=True)))
