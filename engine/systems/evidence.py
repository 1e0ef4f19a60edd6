"""Where in each recording a score comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.features.frames import FrontEnd, Span
from engine.systems.voices import Voice

WINDOW_SECONDS = 5.0
MOST_WINDOWS = 120  # a long recording gets longer windows
LEAST_WINDOW_SPEECH = 0.3


@dataclass(frozen=True)
class Stretch:
    start: float  # seconds into the recording, or into its excerpt if it is one
    end: float
    llr: float  # of this stretch alone against the other side; they do not add up to the whole
    recording: int = 0  # which of the side's recordings


@dataclass(frozen=True)
class Evidence:
    llr: float | None  # of the whole trial
    cause: str  # why there is no decision
    enrol: list[Stretch]
    test: list[Stretch]


def windows(voice: Voice, front_ends: Sequence[FrontEnd]) -> list[tuple[Voice, Span]]:
    """The voice in consecutive pieces, without those that hold next to no speech."""
    pieces = []
    for part in voice.parts:
        streams = [part.features(front_end) for front_end in front_ends]
        first, last = streams[0].times[0] - streams[0].step / 2, streams[0].times[-1] + streams[0].step / 2
        count = int(np.clip(round((last - first) / WINDOW_SECONDS), 1, MOST_WINDOWS))
        edges = np.linspace(max(first, 0), last, count + 1)
        seconds = np.array(
            [np.diff(np.searchsorted(stream.times, edges)) * stream.step for stream in streams]
        )
        for i in np.flatnonzero(seconds.min(axis=0) >= LEAST_WINDOW_SPEECH):
            span = float(edges[i]), float(edges[i + 1])
            pieces.append((replace(voice, parts=(replace(part, focus=span),), seconds=seconds[0, i]), span))
    return pieces
