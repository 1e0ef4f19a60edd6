"""Conditions for both sides of a trial to share. The rooms, noises and music are real, and new to HASR."""

from collections.abc import Callable
from functools import cache

import numpy as np
import soundfile
import soxr

from benchmarks.figures import SHARED
from engine.audio.channels import Condition, apply_condition
from engine.audio.channels.condition import unclipped
from engine.audio.channels.effects import convolved
from engine.audio.channels.scenes import RATE, mixed
from engine.audio.decoding import Sound, read_sound
from engine.features.frames import Floats
from engine.recording import Recording

ANNOUNCER = "0036-1.opus"
Change = Callable[[Floats, np.random.Generator], Floats]


@cache
def sound(name: str) -> Floats:
    samples, rate = soundfile.read(SHARED / "sounds" / name, dtype="float32", always_2d=True)
    return soxr.resample(samples[:, 0], rate, RATE)


def behind(name: str, snr: float) -> Change:
    return lambda samples, random: mixed(
        samples, np.resize(np.roll(sound(name), random.integers(10**6)), len(samples)), snr
    )


def in_room(name: str) -> Change:
    return lambda samples, random: convolved(samples, sound(name) / np.linalg.norm(sound(name)))


def mains_buzz(samples: Floats, random: np.random.Generator) -> Floats:
    period = np.arange(RATE // 50) / RATE
    harmonics = sum(np.sin(2 * np.pi * 50 * k * period) / np.sqrt(k) for k in range(1, 60))
    return mixed(samples, np.resize(harmonics, len(samples)), 20)


def clipping(samples: Floats, random: np.random.Generator) -> Floats:
    """A quarter of the samples are flattened."""
    return np.clip(samples / np.quantile(np.abs(samples), 0.75), -1, 1)


def long_pauses(samples: Floats, random: np.random.Generator) -> Floats:
    """Turns of 3 s, each followed by 4 to 10 s of faint noise, as on one side of a call."""
    turns = np.array_split(samples, max(1, len(samples) // (3 * RATE)))
    spaced = np.concatenate([np.pad(turn, (0, int(random.uniform(4, 10) * RATE))) for turn in turns])
    return mixed(spaced, random.standard_normal(len(spaced), np.float32), 35)


def music_intro(samples: Floats, random: np.random.Generator) -> Floats:
    intro = sound("music/vibe-ace.opus")[5 * RATE : 15 * RATE]
    return np.concatenate([intro * (samples.std() / intro.std()), samples])


def announcement(samples: Floats, random: np.random.Generator) -> Floats:
    """Someone else's 5 s of speech come first, as when a call begins with a recorded message."""
    message = Recording("", SHARED / "speech" / "unlike" / "accented" / "audio" / ANNOUNCER, end=5)
    return np.append(read_sound(message, RATE).samples, samples)


def internet_call(samples: Floats, random: np.random.Generator) -> Floats:
    call = apply_condition(Sound(samples, RATE), Condition(telephone="voip"))
    return soxr.resample(call.samples, call.rate, RATE)


CONDITIONS: dict[str, Change] = {
    "mains buzz": mains_buzz,
    "clipping": clipping,
    "living room": in_room("rooms/old-home-living-room.flac"),
    "coffee shop": in_room("rooms/tall-coffee-shop-distant.flac"),
    "long pauses": long_pauses,
    "music intro": music_intro,
    "announcement": announcement,
    "music behind": behind("music/hungarian-dance.opus", 15),
    "washing machine": behind("noise/washing-machine.opus", 10),
    "internet call": internet_call,
}


def under(condition: str, samples: Floats, seed: int) -> Floats:
    """The 16 kHz samples in this condition. The seed picks only the stretch of any noise."""
    return unclipped(CONDITIONS[condition](samples, np.random.default_rng(seed)).astype(np.float32))
