"""A universal background model from background voices, streamed from disk."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import Floats
from engine.features.front_ends import Cepstral
from engine.gmm.mixture import Mixture
from engine.gmm.training import spilled, train_mixture
from engine.parallel import in_threads
from engine.progress import Progress
from engine.systems.cache import key_of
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

    def fit() -> NDArray[np.float64]:
        blocks = in_threads(thinned, zip(voices, kept, strict=True))
        with spilled(blocks, front_end.dimensions, cache.folder) as frames:
            size = components
            while size > 1 and len(frames) < LEAST_FRAMES_PER_COMPONENT * size:
                size //= 2
            ubm = train_mixture(frames, size, iterations=iterations, seed=seed, progress=progress)
        return np.column_stack([ubm.weights, ubm.means, ubm.variances])

    # Systems that differ only after this point share the result, and an interrupted training resumes.
    cache, kept = voices[0].parts[0].cache, shares(voices, speaker_seconds, balance_sources)
    table = cache.get(
        key_of([voice.parts for voice in voices], kept, front_end, components, iterations, seed), fit
    )
    return Mixture(table[:, 0], *np.hsplit(table[:, 1:], 2))


def fingerprint(ubm: Mixture) -> str:
    return hashlib.sha256(ubm.projection.data).hexdigest()
