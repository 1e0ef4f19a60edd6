"""Folders of sound, decoded to 8 kHz, and the energy rule that labels clean speech."""

import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from scipy.ndimage import binary_closing, binary_opening

from engine.features.frames import RATE, Floats
from engine.features.speech import HOP, band_powers

SUFFIXES = {".flac", ".mp3", ".ogg", ".opus", ".wav"}
# Tones filed among spoken prompts, voices among effects, likely songs, and second copies of the same words.
MISFILED = re.compile(
    r"beep\.|2tone|monkeys|silence|confbridge-(join|leave)\.|_desc|player_damage|-phone\.wav"
    r"|drascula/audio/track(2|29|31)\."
)


@dataclass
class Library:
    """Groups of clips. A group is drawn by the root of its length, so that small ones are heard too."""

    groups: list[list[Floats]]

    def __post_init__(self) -> None:
        lengths = [np.array([len(clip) for clip in group]) for group in self.groups]
        shares = [np.sqrt(each.sum() * each) / np.sqrt(each).sum() for each in lengths]
        self.clips = [clip for group in self.groups for clip in group]
        self.bounds = np.cumsum(np.concatenate(shares))

    def draw(self, random: Generator) -> int:
        """Return the position of a random clip."""
        return int(np.searchsorted(self.bounds, random.uniform(0, self.bounds[-1])))


def read_folder(folder: Path, seconds: float, cache: Path) -> list[Floats]:
    """Return the middle `seconds` of every sound under a folder, or of one file."""
    paths = sound_files(folder.resolve())
    if not paths:
        raise SystemExit(f"there is no sound in {folder}")
    kept = cache / f"{sha256(f'{paths} {seconds}'.encode()).hexdigest()[:16]}.npz"
    if not kept.exists():
        clips = [read_middle(path, seconds) for path in paths]
        np.savez(kept, *(clip for clip in clips if len(clip) > RATE // 20 and clip.any()))
    with np.load(kept) as stored:
        return list(stored.values())


def sound_files(folder: Path) -> list[Path]:
    """Return the usable sounds under a folder, in a fixed order. A file stands for itself."""
    paths = [folder] if folder.is_file() else sorted(folder.rglob("*"))
    sounds = [path for path in paths if path.suffix in SUFFIXES and path.is_file()]
    return [path for path in sounds if not MISFILED.search(path.as_posix())]


def read_middle(path: Path, seconds: float) -> Floats:
    """Return the middle `seconds` of a file in mono at 8 kHz."""
    with soundfile.SoundFile(path) as file:
        count = round(seconds * file.samplerate)
        file.seek(max(0, file.frames - count) // 2)
        samples = file.read(count, "float32", always_2d=True)
        mono = samples @ np.full(file.channels, 1 / file.channels, np.float32)
        return soxr.resample(mono, file.samplerate, RATE)


def energy_labels(samples: Floats) -> Floats:
    """Return 1 for each hop of clean speech that stands out, in low or high bands, and 0 for the rest."""
    powers = band_powers(np.pad(samples, (48, 48 + HOP), "reflect"))
    peak = np.quantile(powers[3:].sum(axis=0), 0.97)
    active = np.zeros(powers.shape[1], bool)
    # Fricatives are weak, but so is the noise up where they are.
    for bands, depth in (slice(3, 48), 10**-3.2), (slice(48, None), 10**-3.7):
        power = powers[bands].sum(axis=0)
        # A tightly cut word has no pause to measure the noise in, hence the ceiling.
        active |= power > np.clip(8 * np.quantile(power, 0.08), depth * peak, 0.02 * peak)
    active = binary_opening(np.pad(active, 8), np.ones(2))
    active = binary_opening(binary_closing(active, np.ones(7)), np.ones(5))
    return active[8:-8].astype(np.float32)


def unit(samples: np.ndarray) -> Floats:
    """Scale to a power of one, and leave silence as it is."""
    samples = samples.astype(np.float32)
    return samples / np.float32(np.sqrt(samples @ samples / len(samples)) + 1e-12)


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** random.random())


def wander(random: Generator, count: int, per_second: float) -> Floats:
    """Return a line through standard normal values, of which there are `per_second`."""
    knots = random.standard_normal(int(count / RATE * per_second) + 2)
    return np.interp(np.arange(count) * (per_second / RATE), np.arange(len(knots)), knots).astype(np.float32)
