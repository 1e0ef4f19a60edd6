"""Two-speaker calls, made by dealing two recordings out in turns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from benchmarks.accuracy import SPEECH
from engine.audio.decoding import read_sound
from engine.features.cepstra import log_energy
from engine.features.detection import DECIBEL
from engine.features.frames import HOP, RATE, Floats
from engine.formats.recordings import read_recordings
from engine.parallel import in_threads
from engine.recording import Recording

FRAMES_A_SECOND = RATE // HOP
MEDIAN_TURN, TURN_SPREAD, LONGEST_TURN = 2.5, 0.9, 30  # seconds, log-normal: a sixth are under 1 s
MEAN_GAP, GAP_SPREAD = 0.1, 0.4  # seconds between turns; a negative gap is an overlap
MOST_LEVEL_DIFFERENCE = 6  # dB
CUT_REACH = 25  # frames within which a turn's end moves to the quietest moment
ABOVE_NOISE = 6 * DECIBEL


@dataclass(frozen=True)
class Call:
    sides: Floats  # (2, samples): the two lines apart, each with its own noise while the other person talks
    speaking: NDArray[np.bool_]  # (2, frames of 10 ms)

    @property
    def summed(self) -> Floats:
        return self.sides.sum(axis=0)


class Talker:
    """A recording as 10 ms frames, dealt out from its start."""

    def __init__(self, samples: Floats, gain: float) -> None:
        energy = log_energy(samples)
        self.smooth = uniform_filter1d(energy, 7)
        self.is_speech = self.smooth > np.quantile(self.smooth, 0.05) + ABOVE_NOISE
        frames = samples[: len(energy) * HOP].reshape(-1, HOP)
        self.frames = frames * np.float32(gain / frames[self.is_speech].std())
        self.noise = self.frames[self.smooth <= np.quantile(self.smooth, 0.05)]
        self.used = 0

    def turn(self, length: int) -> slice | None:
        """None when the recording has run out."""
        first = self.used + int(self.is_speech[self.used :].argmax())
        earliest = first + max(length - CUT_REACH, CUT_REACH)
        if earliest + 2 * CUT_REACH >= len(self.frames):
            return None
        self.used = earliest + int(self.smooth[earliest : earliest + 2 * CUT_REACH].argmin())
        return slice(first, self.used)


def assemble(first: Floats, second: Floats, random: np.random.Generator) -> Call:
    """The call ends when either recording runs out. One person may talk about twice as much as the other."""
    gain = 10 ** (random.uniform(-1, 1) * MOST_LEVEL_DIFFERENCE / 40)
    talkers = Talker(first, 0.04 * gain), Talker(second, 0.04 / gain)
    talkative = np.exp(random.uniform(-0.35, 0.35) * np.array([1, -1]))
    who, now, ends, turns = int(random.integers(2)), 0, [0, 0], []
    while True:
        seconds = min(talkative[who] * MEDIAN_TURN * random.lognormal(0, TURN_SPREAD), LONGEST_TURN)
        if not (turn := talkers[who].turn(round(seconds * FRAMES_A_SECOND))):
            break
        start = max(now + round(random.normal(MEAN_GAP, GAP_SPREAD) * FRAMES_A_SECOND), ends[who])
        ends[who] = start + turn.stop - turn.start
        turns.append((who, slice(start, ends[who]), turn))
        who, now = 1 - who, max(ends)
    sides = np.stack([np.resize(talker.noise, (now, HOP)) for talker in talkers])
    speaking = np.zeros((2, now), bool)
    for who, when, turn in turns:
        sides[who, when], speaking[who, when] = talkers[who].frames[turn], talkers[who].is_speech[turn]
    return Call(sides.reshape(2, -1), speaking)


def sessions(folder: str, source: str) -> list[Recording]:
    """The whole recordings of `background` or `evaluation`."""
    recordings = read_recordings(SPEECH / folder / "recordings.csv")
    return [recording for recording in recordings if recording.source == source and not recording.end]


def draw_partners(
    caller: Recording, among: Sequence[Recording], count: int, random: np.random.Generator
) -> list[Recording]:
    """Different people, of the caller's own sex two times in three."""
    partners: list[Recording] = []
    for same_sex in random.random(count) < 2 / 3:
        taken = {recording.speaker for recording in (caller, *partners)}
        free = [r for r in among if r.speaker not in taken and (r.sex == caller.sex) == same_sex]
        partners.append(free[random.integers(len(free))])
    return partners


def calls_between(pairs: Sequence[tuple[Recording, Recording]], seed: int = 0) -> Iterator[Call]:
    def call(number: int) -> Call:
        caller, partner = (read_sound(recording, RATE).samples for recording in pairs[number])
        return assemble(caller, partner, np.random.default_rng([seed, number]))

    return in_threads(call, range(len(pairs)))
