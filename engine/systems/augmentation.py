"""Background recordings heard again through simulated channels, so that training meets more of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from engine.audio.channels.derivation import seed_for
from engine.audio.channels.scenes import Scene
from engine.features.frames import Floats, FrontEnd
from engine.systems.voices import Voice

MOST_RECORDINGS = 800  # bounds the time and memory that learning the variation takes
MOST_OF_ONE_SPEAKER = 16


def simulated_copies(
    voice: Voice, front_ends: Sequence[FrontEnd], copies: int, seconds: float, seed: int
) -> Iterator[list[Floats]]:
    """For each copy of a background recording, its vectors by each front end."""
    for number in range(copies):
        own_seed = seed_for(seed, voice.parts[0].content, number)
        copy = voice.parts[0].clip(seconds, np.random.default_rng(own_seed).random(), Scene(own_seed))
        decode = copy.decoder()
        yield [copy.features(each, decode).values for each in front_ends]


def most_varied_speakers(voices: Sequence[Voice]) -> list[list[Voice]]:
    """Each speaker's recordings, taking first the speakers with the most sessions."""
    by_speaker = defaultdict(list)
    for voice in voices:
        by_speaker[voice.speaker].append(voice)
    ranked = sorted(by_speaker.values(), key=lambda own: (-len({v.session for v in own}), -len(own)))
    chosen = [own[:: -(-len(own) // MOST_OF_ONE_SPEAKER)] for own in ranked]
    return chosen[: np.searchsorted(np.cumsum([len(own) for own in chosen]), MOST_RECORDINGS, "right")]
