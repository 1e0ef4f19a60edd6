"""A universal background model from background voices, streamed from disk."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.features.frames import Floats
from engine.features.front_ends import Cepstral
from engine.gmm.mixture import Mixture
from engine.gmm.training import spilled, train_mixture
from engine.parallel import in_threads
from engine.progress import Progress
from engine.systems.voices import Voice

LEAST_FRAMES_PER_COMPONENT = 40


def shares(voices: Sequence[Voice], speaker_seconds: float, balance_sources: bool) -> list[float]:
    """How much of each voice to use, so that no talkative speaker, and if asked no source, dominates."""
    spoken: Counter[tuple[str, str]] = Counter()
    for voice in voices:
        spoken.update({(voice.speaker, voice.source): voice.seconds})
    kept = [min(1.0, (speaker_seconds or np.inf) / spoken[voice.speaker, voice.source]) for voice in voices]
    if not balance_sources:
        return kept
    heard: Counter[str] = Counter()
    for voice, share in zip(voices, kept, strict=True):
        heard.update({voice.source: share * voice.seconds})
    return [share * min(heard.values()) / heard[v.source] for v, share in zip(voices, kept, strict=True)]


def train_ubm(
    voices: Sequence[Voice],
    front_end: Cepstral,
    components: int,
    *,
    iterations: int = 6,
    speaker_seconds: float = 60,
    balance_sources: bool = False,
    seed: int,
    progress: Progress,
) -> Mixture:
    """A small background gets fewer components than were asked for, halved until it can support them."""

    def thinned(item: tuple[Voice, float]) -> Floats:
        frames = item[0].frames(front_end)
        return frames[np.linspace(0, len(frames) - 1, int(np.ceil(item[1] * len(frames))), dtype=np.intp)]

    blocks = in_threads(thinned, zip(voices, shares(voices, speaker_seconds, balance_sources), strict=True))
    with spilled(blocks, front_end.dimensions, voices[0].parts[0].cache.folder) as frames:
        while components > 1 and len(frames) < LEAST_FRAMES_PER_COMPONENT * components:
            components //= 2
        return train_mixture(frames, components, iterations=iterations, seed=seed, progress=progress)
