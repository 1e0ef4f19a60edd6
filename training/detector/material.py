"""Everything that scenes are made of, read from folders or derived from what was read."""

import warnings
from pathlib import Path

import numpy as np
from numpy.random import Generator

from engine.features.frames import RATE, Floats
from training.detector import voices
from training.detector.music import read_instruments
from training.detector.scenes import Material
from training.detector.sources import Library, energy_labels, read_folder, unit

# The most that is read of one file. Many speakers and many pieces teach more than long ones.
SPEECH_SECONDS, MUSIC_SECONDS, NOISE_SECONDS, ROOM_SECONDS = 15, 90, 100, 100


def gather(
    random: Generator,
    speech: list[Path],
    music: list[Path],
    noise: list[Path],
    rooms: Path,
    font: Path,
    cache: Path,
) -> Material:
    """Read each folder as one group of clips, and add synthetic and altered speech."""
    groups = [read_folder(folder, SPEECH_SECONDS, cache) for folder in speech]
    real = Library(groups.copy())
    voices.seed_praat(int(random.integers(2**31)))
    groups.append([voices.espeak(random) for _ in range(80)])
    groups.append([voices.formant_speech(random) for _ in range(40)])
    groups.append([voices.murmur(random) for _ in range(20)])
    with warnings.catch_warnings(action="ignore"):  # Praat remarks on clips with nothing voiced in them
        groups.append([voices.repitched(random, long_clip(random, real)) for _ in range(200)])
    labels = [energy_labels(clip) for group in groups for clip in group]
    # Whispering flattens the levels that the energy rule needs, so the original's labels are used.
    originals = [long_clip(random, real) for _ in range(200)]
    groups.append([voices.whispered(random, clip) for clip in originals])
    labels += [energy_labels(clip) for clip in originals]
    return Material(
        Library(groups),
        labels,
        Library([read_folder(folder, MUSIC_SECONDS, cache) for folder in music]),
        Library([read_folder(folder, NOISE_SECONDS, cache) for folder in noise]),
        [from_direct_sound(response) for response in read_folder(rooms, ROOM_SECONDS, cache)],
        read_instruments(font),
    )


def long_clip(random: Generator, library: Library) -> Floats:
    """Return between one and five seconds of a random clip."""
    while len(clip := library.clips[library.draw(random)]) < RATE:
        pass
    return unit(clip[: 5 * RATE])


def from_direct_sound(response: Floats) -> Floats:
    """Drop a room's delay, which would put the words later than their labels."""
    first = int(np.argmax(np.abs(response) > 0.3 * np.abs(response).max()))
    return response[max(0, first - 8) :][: 2 * RATE]
