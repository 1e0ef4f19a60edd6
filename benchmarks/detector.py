"""What the speech detector keeps and drops of sound that it was not trained on, and its speed.

The parts are `speech`, `other` and `speed`. `speech:FOLDER` and `other:FOLDER` measure any folder of
clean speech, or of sound with no speech in it. Speech is model-labelled, by an energy rule on clean sound.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.figures import SHARED, Figure, best_seconds
from engine.audio.channels import Condition, apply_condition
from engine.audio.channels.condition import speech_level
from engine.audio.decoding import Sound
from engine.features.frames import RATE, Floats
from engine.features.speech import HOP, speech_spans
from training.detector.noises import periodic
from training.detector.sources import energy_labels, read_middle, sound_files, unit

MUSIC = SHARED / "sounds" / "music"
NOISE = SHARED / "sounds" / "noise" / "washing-machine.opus"
SPEECH = [SHARED / "speech" / "unlike" / "an4", SHARED / "speech" / "evaluation"]
SPEECH_FILES, SPEECH_SECONDS, OTHER_SECONDS = 50, 12, 120
HALF_SECOND = RATE // 2 // HOP  # in hops


def measure(parts: list[str]) -> Iterator[Figure]:
    for part in parts or ["speech", "other", "speed"]:
        kind, _, named = part.partition(":")
        if kind == "speech":
            for folder in [Path(named)] if named else SPEECH:
                yield from speech_figures(folder)
        elif kind == "other":
            for folder in [Path(named)] if named else [MUSIC, NOISE]:
                yield from other_figures(folder)
        elif kind == "speed":
            yield speed()
        else:
            raise SystemExit(f"there is no part called {part!r}; choose from speech, other and speed")


def speech_figures(folder: Path) -> Iterator[Figure]:
    paths = sound_files(folder)
    clips = [read_middle(path, SPEECH_SECONDS) for path in paths[:: max(1, len(paths) // SPEECH_FILES)]]
    labels = [energy_labels(clip) > 0 for clip in clips]
    truth = np.concatenate(labels)
    for name, (change, target) in conditions().items():
        changed = [change(clip, seed) for seed, clip in enumerate(clips)]
        kept = np.concatenate(
            [kept_hops(clip, len(marks)) for clip, marks in zip(changed, labels, strict=True)]
        )
        pauses = f"and {kept[~truth].mean():.0%} of the pauses, margins included"
        yield Figure(
            f"{folder.name}, {name}: speech kept", 100 * kept[truth].mean(), "%", target, beside=pauses
        )
    found = [
        len(speech_spans(clip[first * HOP : (first + HALF_SECOND) * HOP])) > 0
        for clip, marks in zip(clips, labels, strict=True)
        for first in range(0, len(marks) - HALF_SECOND, HALF_SECOND)
        if marks[first : first + HALF_SECOND].all()
    ]
    share = 100 * float(np.mean(found))
    yield Figure(
        f"{folder.name}, 0.5 s with no pause: clips found", share, "%", 95, beside=f"of {len(found)}"
    )


def conditions() -> dict[str, tuple[Callable[[Floats, int], Floats], float]]:
    """Return each way of spoiling a clip, given a seed, and the percentage of speech that must survive it."""
    music = np.concatenate([unit(read_middle(path, 30)) for path in sound_files(MUSIC)])
    noise = read_middle(NOISE, OTHER_SECONDS)
    buzz = periodic(np.random.default_rng(0), np.full(RATE, 50.0), 0.7)
    return {
        "clean": (lambda clip, seed: clip, 95),
        "GSM telephone": (lambda clip, seed: through(clip, Condition(telephone="mobile"), seed), 93),
        "room of 1.2 s": (lambda clip, seed: through(clip, Condition(room=1.2), seed), 90),
        "clipped 16 dB under its level": (lambda clip, seed: np.clip(unit(clip), -0.16, 0.16), 90),
        "music 5 dB down": (lambda clip, seed: over(clip, music, seed), 85),
        "noise 5 dB down": (lambda clip, seed: over(clip, noise, seed), 85),
        "buzz 5 dB down": (lambda clip, seed: over(clip, buzz, seed), 85),
    }


def through(clip: Floats, condition: Condition, seed: int) -> Floats:
    return apply_condition(Sound(clip, RATE), condition, seed).samples


def over(clip: Floats, bed: Floats, seed: int) -> Floats:
    """Add a random part of the bed, 5 dB below the speech."""
    start = np.random.default_rng(seed).integers(len(bed))
    added = unit(bed.take(np.arange(start, start + len(clip)), mode="wrap"))
    return clip + added * speech_level(Sound(clip, RATE)) * 10 ** (-5 / 20)


def kept_hops(samples: Floats, count: int) -> np.ndarray:
    middles = (np.arange(count) + 0.5) * HOP / RATE
    return np.searchsorted(speech_spans(samples).ravel(), middles) % 2 == 1


def other_figures(folder: Path) -> Iterator[Figure]:
    clips = [read_middle(path, OTHER_SECONDS) for path in sound_files(folder)]
    seconds = sum(map(len, clips)) / RATE
    channels = {
        "clean": Condition(),
        "GSM telephone": Condition(telephone="mobile"),
        "room": Condition(room=0.7),
    }
    for name, condition in channels.items():
        spans = [speech_spans(through(clip, condition, seed)) for seed, clip in enumerate(clips)]
        share = 100 * sum(np.diff(each).sum() for each in spans) / seconds
        files = f"in {sum(len(each) > 0 for each in spans)} of {len(clips)} files, {seconds / 60:.0f} min"
        yield Figure(f"{folder.name}, {name}: taken for speech", share, "%", at_most=1, beside=files)


def speed() -> Figure:
    samples = np.resize(read_middle(sound_files(SPEECH[0])[0], 30), 600 * RATE)
    with threadpool_limits(1):
        seconds = best_seconds(lambda: speech_spans(samples), 10)
    return Figure("ten minutes on one core, times real time", 600 / seconds, "x", 8000)
