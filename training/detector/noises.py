"""Invented noises: hiss, hum, telephone signals, alarms, clicks and knocks."""

import numpy as np
from numpy.random import Generator

from engine.audio.channels.effects import convolved, filtered
from engine.features.frames import RATE, Floats
from training.detector.sources import log_uniform, unit, wander

HERTZ = np.linspace(0, RATE / 2, 129)
CALL_TONES = ((350, 440), (440, 480), (480, 620), (400, 450), (425,), (400,), (1000,), (1100,), (2100,))
KEYPAD = (697, 770, 852, 941), (1209, 1336, 1477, 1633)


def colour(random: Generator, ripple_db: float, slope: float = 0) -> np.ndarray:
    """Return random smooth gains at HERTZ, whose power falls as frequency**-slope."""
    ripples = np.cos(np.pi * np.outer(np.sqrt(HERTZ / HERTZ[-1]), np.arange(1, 11)))
    return 10 ** (ripples @ random.normal(0, ripple_db / 2, 10) / 20) * (HERTZ / 500 + 0.1) ** (-slope / 2)


def hiss(random: Generator, count: int) -> Floats:
    """Return steady noise of any colour."""
    gains = colour(random, random.uniform(0, 7), random.uniform(-0.5, 2.5))
    if random.random() < 0.2:
        low = log_uniform(random, 50, 2000)
        gains *= (low < HERTZ) & (low * log_uniform(random, 2, 30) > HERTZ)
    return filtered(random.standard_normal(count, np.float32), gains)


def swept(random: Generator, samples: Floats) -> Floats:
    """Return the samples with a colour that keeps changing, as through a synthesiser's filter."""
    one, another = (unit(filtered(samples, colour(random, 9, random.uniform(-2, 3)))) for _ in range(2))
    share = 0.5 + 0.5 * np.tanh(2 * wander(random, len(samples), log_uniform(random, 0.5, 8)))
    return (share * one + (1 - share) * another).astype(np.float32)


def gusts(random: Generator, count: int) -> Floats:
    """Return noise whose level wanders, throbs or is switched."""
    match random.integers(3):
        case 0:
            level = np.exp(random.uniform(0.2, 1.2) * wander(random, count, log_uniform(random, 0.5, 12)))
        case 1:
            level = 1 + random.random() * np.sin(np.arange(count) / RATE * log_uniform(random, 3, 200))
        case _:
            level = cadence(random, count) + log_uniform(random, 0.001, 0.3)
    return (hiss(random, count) * level).astype(np.float32)


def periodic(random: Generator, hertz: np.ndarray, slope: float) -> Floats:
    """Return random harmonics of a pitch that is given for each sample."""
    harmonics = np.arange(1, min(1000, max(2, int(3900 / hertz.max()))))
    gains = harmonics**-slope * random.lognormal(0, random.uniform(0, 1), len(harmonics))
    if random.random() < 0.35:
        gains[1::2] *= random.uniform(0, 0.2)
    phases = np.exp(2j * np.pi * random.random(len(gains)) * random.integers(2))
    period = np.fft.irfft(np.r_[0, gains * phases], 8192)
    return unit(period[(np.cumsum(hertz) * (8192 / RATE)).astype(np.intp) & 8191])


def hum(random: Generator, count: int) -> Floats:
    """Return mains hum, buzz or a motor, at times switched on and off."""
    pitch = random.choice([50, 60, 100, 120, 217, log_uniform(random, 25, 400)])
    drift = log_uniform(random, 1e-4, 0.02) * wander(random, count, 1)
    samples = periodic(random, pitch * (1 + drift), random.uniform(0, 2))
    return samples * cadence(random, count) if random.random() < 0.25 else samples


def cadence(random: Generator, count: int) -> Floats:
    """Return a gate that opens and shuts in a fixed rhythm."""
    on, off = log_uniform(random, 0.05, 2), log_uniform(random, 0.04, 2)
    time = (np.arange(count) / RATE + random.uniform(0, on)) % (on + off)
    return np.clip(np.minimum(time, on - time) / log_uniform(random, 2e-4, 0.02), 0, 1).astype(np.float32)


def sines(hertz: list[float], count: int) -> Floats:
    return np.sin(np.outer(hertz, np.arange(count) * (2 * np.pi / RATE)).astype(np.float32)).sum(axis=0)


def tones(random: Generator, count: int) -> Floats:
    """Return a dial, ring, busy or fax tone, or a machine's beeps."""
    hertz: list[float] = list(CALL_TONES[random.integers(len(CALL_TONES))])
    if random.random() < 0.5:
        hertz = [log_uniform(random, 100, 3600) for _ in range(random.integers(1, 4))]
    return sines(hertz, count) * (cadence(random, count) if random.random() < 0.85 else 1)


def dialling(random: Generator, count: int) -> Floats:
    """Return DTMF digits."""
    samples, position = np.zeros(count + RATE, np.float32), 0
    on, off = log_uniform(random, 0.04, 0.3), log_uniform(random, 0.03, 0.4)
    while position < count:
        length = int(on * random.uniform(0.8, 1.3) * RATE)
        samples[position : position + length] = sines([random.choice(row) for row in KEYPAD], length)
        position += length + int(off * random.uniform(0.7, 1.5) * RATE)
    return samples[:count]


def alarm(random: Generator, count: int) -> Floats:
    """Return a siren, a sweep or a warbling ringer."""
    cycle = np.arange(count) / RATE * log_uniform(random, 0.15, 20) % 1
    shape = (np.sin(2 * np.pi * cycle), 2 * cycle - 1, np.sign(cycle - 0.5))[random.integers(3)]
    hertz = log_uniform(random, 450, 2000) * np.exp(random.uniform(0.03, 0.5) * shape)
    return periodic(random, hertz, random.uniform(1, 5)) * (
        cadence(random, count) if random.random() < 0.4 else 1
    )


def knocks(random: Generator, count: int) -> Floats:
    """Return clicks, crackle, typing, footsteps or things being struck."""
    samples = np.zeros(count, np.float32)
    for _ in range(random.integers(1, 4)):
        pulses, number = np.zeros(count, np.float32), 1 + int(count / RATE * log_uniform(random, 0.3, 20))
        regular = np.linspace(0, count - 1, number, dtype=int)
        places = regular if random.random() < 0.25 else random.integers(count, size=number)
        pulses[places] = random.lognormal(0, 0.7, number)
        length = int(log_uniform(random, 0.002, 0.5) * RATE)
        modes = [log_uniform(random, 80, 3800) for _ in range(random.integers(1, 8))]
        ring = sines(modes, length) if random.random() < 0.4 else hiss(random, length)
        samples += unit(convolved(pulses, ring * np.exp(-6 * np.arange(length) / length)))
    return samples


KINDS = (hiss, gusts, gusts, hum, hum, tones, dialling, alarm, knocks, knocks)
