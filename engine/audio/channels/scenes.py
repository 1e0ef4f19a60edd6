"""Random recording situations that several speakers can share: a room, a noise, a codec, a way of speaking.

Each effect draws what the speakers share from `shared`, and what differs between takes from `own`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator

from engine.audio.channels import effects
from engine.audio.channels.condition import TELEPHONES, speech_level, through_telephone, unclipped
from engine.audio.decoding import Sound, read_sound
from engine.features.frames import Floats
from engine.recording import Recording

RATE = 16000
HERTZ = np.fft.rfftfreq(2 * effects.RESPONSE_TAPS, 1 / RATE)
# The voip telephone stays out, so that `benchmarks channels` has a codec that training never met.
TRAINING_TELEPHONES = ("landline", "mobile", "cordless")

Effect = Callable[[Floats, Generator, Generator], Floats]


def mixed(samples: Floats, added: Floats, snr: float) -> Floats:
    gain = speech_level(Sound(samples, RATE)) * 10 ** (-snr / 20) / (added.std() + 1e-12)
    return (samples + gain * added).astype(np.float32)


def uneven_gains(ripple_db: float, random: Generator) -> np.ndarray:
    """A random response at `HERTZ`, from a gentle tilt to narrow resonances."""
    knots = random.choice([4, 12, 40])
    decibels = random.normal(0, ripple_db, knots)
    return 10 ** (np.interp((HERTZ / HERTZ[-1]) ** 0.6, np.linspace(0, 1, knots), decibels) / 20)


def other_vocal_tracts(samples: Floats, shared: Generator, own: Generator) -> Floats:
    """Mostly smaller ones, as children have."""
    return soxr.resample(samples, RATE * shared.choice([0.85, 0.9, 1.1, 1.2, 1.3, 1.4]), RATE)


def few_sounds(samples: Floats, shared: Generator, own: Generator) -> Floats:
    """Keep the syllables that lean one way, as a small vocabulary or another language does."""
    length = RATE // 5
    syllables = samples[: len(samples) // length * length].reshape(-1, length)
    if len(syllables) < 10:
        return samples
    spectra = np.abs(np.fft.rfft(syllables, norm="ortho"))[:, : length // 4] ** 2
    bands = np.log(spectra.reshape(len(syllables), 16, -1).mean(axis=2) + 1e-12)
    shapes = bands - bands.mean(axis=1, keepdims=True)
    leaning = (shapes - shapes.mean(axis=0)) / (shapes.std(axis=0) + 1e-6) @ shared.normal(size=16)
    fade = np.minimum(np.hanning(length) * 40, 1).astype(np.float32)
    return (syllables[leaning >= np.quantile(leaning, shared.uniform(0.4, 0.7))] * fade).ravel()


def room(samples: Floats, shared: Generator, own: Generator) -> Floats:
    """From a close microphone to a distant one. Some frequencies ring on longer than others."""
    seconds = shared.uniform(0.1, 0.8)
    response = np.zeros(round(2 * seconds * RATE), np.float32)
    for length, ripple_db in [(0.3 * seconds, 4), (seconds, 4), (2 * seconds, 8)]:
        tail = effects.room_response(length, RATE, shared)[1:]
        tail = effects.filtered(tail, uneven_gains(ripple_db, shared))
        response[1 : 1 + len(tail)] += tail / np.linalg.norm(tail) * 10 ** shared.uniform(-1, 0)
    response[0] = np.linalg.norm(response) * 10 ** shared.uniform(-0.8, 0.4)
    return effects.convolved(samples, response / np.linalg.norm(response))


def noise(samples: Floats, shared: Generator, own: Generator) -> Floats:
    added = effects.noise(len(samples), RATE, shared.uniform(0, 1.5), shared.choice([0, 0, 3]), own)
    return mixed(samples, effects.filtered(added, uneven_gains(6, shared)), shared.uniform(3, 28))


def buzz(samples: Floats, shared: Generator, own: Generator) -> Floats:
    """The harmonics of the mains, or of a motor."""
    pitch = shared.choice([50, 60, 100, 120, int(shared.integers(70, 400))])
    harmonics = np.arange(pitch, shared.uniform(1000, 7000), pitch).astype(int)
    spectrum = np.zeros(RATE // 2 + 1, complex)
    sizes = harmonics ** -shared.uniform(0, 1.2) * shared.lognormal(0, 0.5, len(harmonics))
    spectrum[harmonics] = sizes * np.exp(2j * np.pi * shared.random(len(harmonics)) * shared.integers(2))
    return mixed(samples, np.resize(np.fft.irfft(spectrum), len(samples)), shared.uniform(8, 30))


def tune(samples: Floats, shared: Generator, own: Generator) -> Floats:
    """A few bars of chords in one key, repeated behind the voice."""
    time = np.arange(int(shared.uniform(0.2, 0.6) * RATE), dtype=np.float32) / RATE
    partials = np.arange(1, 9)[:, None]
    timbre = shared.random((8, 1)) / partials ** shared.uniform(0, 1.5) * np.exp(-shared.uniform(0, 6) * time)
    pitches = shared.uniform(80, 160) * 2 ** (np.array([0, 4, 7, 9, 12, 14, 16, 19, 21, 24, 28, 31]) / 12)
    notes = np.array([(timbre * np.sin(2 * np.pi * f * partials * time)).sum(axis=0) for f in pitches])
    bars = (shared.random((24, len(notes))) ** 8 @ notes).ravel()
    added = np.resize(np.roll(bars, own.integers(len(bars))), len(samples))
    return mixed(samples, added, shared.uniform(10, 28))


def microphone(samples: Floats, shared: Generator, own: Generator) -> Floats:
    """An uneven response, which may lack the bass or the treble altogether."""
    low, high = shared.choice([20, 20, 200, 500]), shared.choice([8000, 8000, 5000, 3500, 2800])
    edges = (HERTZ / low) ** 4 / np.sqrt((1 + (HERTZ / low) ** 8) * (1 + (HERTZ / high) ** 32))
    return effects.filtered(samples, edges * uneven_gains(shared.uniform(2, 8), shared))


def overload(samples: Floats, shared: Generator, own: Generator) -> Floats:
    ceiling = speech_level(Sound(samples, RATE)) * 10 ** shared.uniform(-0.9, 0.3) + 1e-9
    return ceiling * (
        np.clip(samples / ceiling, -1, 1) if shared.random() < 0.7 else np.tanh(samples / ceiling)
    )


def noise_suppression(samples: Floats, shared: Generator, own: Generator) -> Floats:
    """Turn down each frame's weak frequencies, as phones and codecs at low rates do."""
    size = 512
    window = np.sqrt(np.hanning(size + 1)[:-1], dtype=np.float32)
    halves = np.pad(samples, (size // 2, size - len(samples) % (size // 2))).reshape(-1, size // 2)
    spectra = np.fft.rfft(np.hstack([halves[:-1], halves[1:]]) * window, norm="ortho")
    power = spectra.real**2 + spectra.imag**2
    floor = np.quantile(power[::8], shared.uniform(0.3, 0.75), axis=0).astype(np.float32)
    frames = np.fft.irfft(spectra * np.maximum(power / (power + floor + 1e-20), 0.03), norm="ortho") * window
    return (frames[:-1, size // 2 :] + frames[1:, : size // 2]).ravel()[: len(samples)].astype(np.float32)


def telephone(samples: Floats, shared: Generator, own: Generator) -> Floats:
    line = through_telephone(Sound(samples, RATE), TELEPHONES[shared.choice(TRAINING_TELEPHONES)], shared)
    return soxr.resample(line.samples, line.rate, RATE)


@lru_cache(maxsize=64)
def recorded(path: Path) -> Floats:
    return read_sound(Recording(path.name, path, channel=0), RATE).samples


def varied(paths: tuple[Path, ...], random: Generator) -> Floats:
    """One of the files, higher or lower, so that a few stand for many."""
    return soxr.resample(recorded(paths[random.integers(len(paths))]), RATE * random.uniform(0.75, 1.3), RATE)


def real_room(paths: tuple[Path, ...], samples: Floats, shared: Generator, own: Generator) -> Floats:
    response = varied(paths, shared)
    return effects.convolved(samples, response / np.linalg.norm(response))


def real_noise(paths: tuple[Path, ...], samples: Floats, shared: Generator, own: Generator) -> Floats:
    added = varied(paths, shared)
    added = np.resize(np.roll(added, own.integers(len(added))), len(samples))
    return mixed(samples, added, shared.uniform(5, 25))


@dataclass(frozen=True)
class Sounds:
    """Recordings that half of the scenes use in place of their synthetic rooms, noises and tunes."""

    rooms: tuple[Path, ...] = ()  # impulse responses
    noises: tuple[Path, ...] = ()
    music: tuple[Path, ...] = ()

    def replacing(self, effect: Effect) -> Effect:
        paths: dict[Effect, tuple[Path, ...]] = {room: self.rooms, noise: self.noises, tune: self.music}
        return (
            partial(real_room if effect is room else real_noise, own)
            if (own := paths.get(effect))
            else effect
        )


NO_SOUNDS = Sounds()
# Each effect with its chance, in the order that sound meets them.
VOICE_EFFECTS: dict[Effect, float] = {other_vocal_tracts: 0.55, few_sounds: 0.6}
CHANNEL_EFFECTS: dict[Effect, float] = {
    room: 0.3,
    noise: 0.25,
    buzz: 0.13,
    tune: 0.1,
    microphone: 0.25,
    overload: 0.15,
    noise_suppression: 0.1,
    telephone: 0.3,
}


@dataclass(frozen=True)
class Scene:
    """Every take with the same `seed` has the same effects, and its own stretch of any noise."""

    seed: int
    take: int = 0
    changes_voice: bool = False  # then a take must not be set against the same speaker outside the scene
    sounds: Sounds = NO_SOUNDS

    def effects(self) -> list[Effect]:
        chances = (VOICE_EFFECTS if self.changes_voice else {}) | CHANNEL_EFFECTS
        random = np.random.default_rng(self.seed)
        chosen: list[Effect] = []
        while not chosen:
            chosen = [effect for effect, chance in chances.items() if random.random() < chance]
        return [self.sounds.replacing(effect) if random.random() < 0.5 else effect for effect in chosen]

    def heard(self, sound: Sound) -> Sound:
        samples = soxr.resample(sound.samples, sound.rate, RATE)
        for number, effect in enumerate(self.effects()):
            shared, own = (np.random.default_rng([self.seed, number, each]) for each in (0, 1 + self.take))
            samples = effect(samples, shared, own).astype(np.float32)
        return Sound(unclipped(samples), RATE)
