"""Background recordings heard again through simulated channels, so that training meets more of them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import soxr

from engine.audio.channels import Condition, apply_condition
from engine.audio.channels.derivation import seed_for
from engine.audio.decoding import Sound, read_sound
from engine.features.frames import Features, Floats, FrontEnd
from engine.systems.voices import Voice

MOST_RECORDINGS = 800  # bounds the time and memory that learning the variation takes
MOST_OF_ONE_SPEAKER = 16

# The voip telephone and traffic noise stay out, so that `benchmarks channels` has a channel never met.
TRAINING_TELEPHONES = ("", "landline", "mobile")
TRAINING_NOISES = ("", "white", "pink")


@dataclass(frozen=True)
class Simulated:
    """A front end under another name in the feature cache, for the copy that `seed` and `seconds` give."""

    front_end: FrontEnd
    seed: int
    seconds: float

    @property
    def rate(self) -> int:
        return self.front_end.rate

    def extract(self, samples: Floats) -> Features:
        return self.front_end.extract(samples)

    def normalise(self, values: Floats) -> Floats:
        return self.front_end.normalise(values)


def through_random_channel(decode: Callable[[int], Sound], seed: int, seconds: float, rate: int) -> Sound:
    """A random stretch of the sound, in a random room, noise, microphone and telephone."""
    random = np.random.default_rng(seed)
    condition = Condition(
        telephone=random.choice(TRAINING_TELEPHONES),
        noise=random.choice(TRAINING_NOISES),
        snr=random.uniform(8, 25),
        room=random.uniform(0.15, 0.6) if random.random() < 0.6 else None,
        microphone=4,
    )
    samples, length = decode(rate).samples, round(seconds * rate)
    first = random.integers(max(1, len(samples) - length))
    heard = apply_condition(Sound(samples[first : first + length], rate), condition, seed)
    return Sound(soxr.resample(heard.samples, heard.rate, rate), rate)


def simulated_copies(
    voice: Voice, front_ends: Sequence[FrontEnd], copies: int, seconds: float, seed: int
) -> Iterator[list[Floats]]:
    """For each copy of a background recording, its vectors by each front end."""
    part = voice.parts[0]
    decode = cache(partial(read_sound, part.recording))
    for copy in range(copies):
        own_seed = seed_for(seed, part.content, copy)
        heard = cache(partial(through_random_channel, decode, own_seed, seconds))
        yield [part.features(Simulated(each, own_seed, seconds), heard).values for each in front_ends]


def most_varied_speakers(voices: Sequence[Voice]) -> list[list[Voice]]:
    """Each speaker's recordings, taking first the speakers with the most sessions."""
    by_speaker = defaultdict(list)
    for voice in voices:
        by_speaker[voice.speaker].append(voice)
    ranked = sorted(by_speaker.values(), key=lambda own: (-len({v.session for v in own}), -len(own)))
    chosen = [own[:: -(-len(own) // MOST_OF_ONE_SPEAKER)] for own in ranked]
    return chosen[: np.searchsorted(np.cumsum([len(own) for own in chosen]), MOST_RECORDINGS, "right")]
