"""Labelled scenes: speech, music, noise and pauses, mixed and sent through rooms and telephones."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.random import Generator

from engine.audio.channels import effects
from engine.audio.channels.condition import TELEPHONES
from engine.audio.decoding import Sound
from engine.features.frames import RATE, Floats
from engine.features.speech import HOP, WINDOW, band_powers
from training.detector import noises
from training.detector.music import Instrument, piece
from training.detector.sources import Library, log_uniform, unit, wander

FRAMES = 256
LENGTH = (FRAMES - 1) * HOP + WINDOW


@dataclass
class Material:
    speech: Library
    labels: list[Floats]  # for each clip of speech, a value for each hop
    music: Library
    noise: Library
    rooms: list[Floats]
    instruments: list[Instrument]


def scene(random: Generator, material: Material) -> tuple[Floats, Floats]:
    """Return a random scene's band powers (bands, frames), and 1 for each frame of speech."""
    labels = np.zeros(LENGTH, np.float32)
    if random.random() < 0.55:
        samples, labels = talk(random, material)
        if random.random() < 0.55:
            below = random.uniform(0, 14) if random.random() < 0.6 else random.uniform(15, 35)
            bed = noises.hum(random, LENGTH) if random.random() < 0.12 else other(random, material)
            samples += bed * 10 ** (-below / 20)
        if random.random() < 0.25:
            # Something else takes over, so that being near speech is not enough to pass for it.
            taken = either_end(random)
            samples[taken], labels[taken] = other(random, material)[taken] * log_uniform(random, 0.15, 3), 0
    else:
        samples = other(random, material)
        if random.random() < 0.15:
            samples = noises.swept(random, samples)
        if random.random() < 0.25:
            samples += other(random, material) * log_uniform(random, 0.03, 1)
        if random.random() < 0.25:
            samples[either_end(random)] = 0
    return band_powers(transmitted(random, material, samples)), labels[WINDOW // 2 :: HOP][:FRAMES]


def either_end(random: Generator) -> slice:
    cut = int(random.uniform(0.2, 0.8) * LENGTH)
    return slice(cut) if random.random() < 0.5 else slice(cut, None)


def talk(random: Generator, material: Material) -> tuple[Floats, Floats]:
    """Return speech and pauses, with a power of one while someone speaks, and a label for each sample."""
    samples, labels = np.zeros((2, LENGTH), np.float32)
    position = int(random.choice([0, random.uniform(0, 0.5)]) * LENGTH)
    while position < LENGTH - RATE // 4:
        chosen = material.speech.draw(random)
        clip, marks = material.speech.clips[chosen], material.labels[chosen]
        speed = log_uniform(random, 0.8, 1.25) if random.random() < 0.6 else 1
        wanted = min(LENGTH - position, int(random.uniform(0.4, 10) * RATE))
        heard, start = excerpt(random, clip, wanted, speed)
        hops = ((start + speed * np.arange(len(heard))) / HOP).astype(np.intp)
        active = marks.take(hops, mode="clip")
        if active.any():
            place = slice(position, position + len(heard))
            level = np.sqrt(np.mean(heard[active > 0] ** 2)) + 1e-9
            samples[place], labels[place] = heard * (log_uniform(random, 0.5, 1.5) / level), active
        position += len(heard) + int(log_uniform(random, 0.1, 3) * RATE)
    return samples, labels


def excerpt(random: Generator, clip: Floats, count: int, speed: float) -> tuple[Floats, int]:
    """Return up to `count` samples from anywhere in a clip played at `speed`, and where they began."""
    needed = int(count * speed) + 2
    start = int(random.integers(max(1, len(clip) - needed)))
    heard = clip[start : start + needed]
    return (heard if speed == 1 else soxr.resample(heard, RATE * speed, RATE, "LQ"))[:count], start


def other(random: Generator, material: Material) -> Floats:
    """Return anything but speech, with a power of one."""
    kind = random.random()
    if kind < 0.38:
        return recorded(random, material.music)
    if kind < 0.6:
        return unit(piece(random, LENGTH, material.instruments))
    if kind < 0.77:
        return recorded(random, material.noise)
    return unit(noises.KINDS[random.integers(len(noises.KINDS))](random, LENGTH))


def recorded(random: Generator, library: Library) -> Floats:
    """Return a recording at another pitch and pace. Short ones are repeated, or followed by others."""
    samples, position = np.zeros(LENGTH, np.float32), 0
    chosen, gap = library.draw(random), log_uniform(random, 0.005, 1.5)
    while position < LENGTH:
        heard, _ = excerpt(random, library.clips[chosen], LENGTH - position, log_uniform(random, 0.62, 1.6))
        if len(heard):
            samples[position : position + len(heard)] = unit(heard)
        position += len(heard) + int(random.uniform(0.3, 1) * gap * RATE)
        chosen = library.draw(random) if random.random() < 0.5 else chosen
    return unit(samples)


def transmitted(random: Generator, material: Material, samples: Floats) -> Floats:
    """Return the samples after any of a room, a microphone, clipping, line noise and a codec."""
    if (room := random.random()) < 0.18:
        samples = effects.convolved(samples, material.rooms[random.integers(len(material.rooms))])
    elif room < 0.32:
        response = effects.room_response(log_uniform(random, 0.15, 1.6), RATE, random)
        response[0] *= log_uniform(random, 0.2, 1.5)
        samples = effects.convolved(samples, response)
    if random.random() < 0.15:
        samples = samples * np.exp(0.5 * wander(random, LENGTH, 1))
    if random.random() < 0.4:
        band = random.uniform(100, 450), random.uniform(2600, 3900)
        samples = effects.through_microphone(Sound(samples, RATE), 4, band, random)
    samples = unit(samples)
    if random.random() < 0.12:
        limit = log_uniform(random, 0.08, 2)
        samples = unit(np.clip(samples, -limit, limit))
    if random.random() < 0.7:
        line = noises.hiss if random.random() < 0.8 else noises.hum
        samples += unit(line(random, LENGTH)) * 10 ** (-random.uniform(18, 60) / 20)
    if (codec := random.random()) < 0.2:
        # Opus is rare only because it is slow to encode.
        telephone = TELEPHONES["voip" if codec < 0.012 else "mobile" if codec < 0.12 else "landline"]
        quiet = Sound(samples * log_uniform(random, 0.005, 0.15), RATE)
        samples = effects.through_codec(quiet, telephone.container, telephone.codec, telephone.compression)
    return unit(samples)
