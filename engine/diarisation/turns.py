"""From a call's features to the times at which the speaker changes."""

import numpy as np
from numpy.typing import NDArray

from engine.diarisation.clustering import NOBODY, cluster, segment_statistics
from engine.diarisation.resegmentation import resegment
from engine.diarisation.segmentation import STEP, Indices, Segmenter, llrs_starts
from engine.features.frames import Features, Span
from engine.features.front_ends import Cepstral
from engine.gmm.mixture import Mixture, log_likelihoods

# The whole band and no deltas: within one call, even the handset tells the speakers apart.
FRONT_END = Cepstral("linear", 0, 4000, 23, 0, detector="share", share=0.85)
COMPONENTS = 64
MOST_CLUSTERED = 1000  # segments, about ten minutes of speech; resegmentation labels the rest
PAUSE_SECONDS = 0.1
CHANGE_COST, CHANGE_COST_AT_PAUSE = 20.0, 8.0  # nats


def speaker_changes(
    ubm: Mixture, speech: Features, segmenter: Segmenter = llrs_starts
) -> NDArray[np.float64]:
    """Rising times in seconds. `speech` is normalised `FRONT_END` features, which `ubm` models."""
    frames, starts = speech.values, segmenter(log_likelihoods(ubm, speech.values))
    if len(starts) < 2:
        return np.empty(0)
    segments, chosen = np.split(frames, starts[1:]), slice(None, None, -(-len(starts) // MOST_CLUSTERED))
    speakers = np.full(len(starts), NOBODY, np.int8)
    speakers[chosen] = cluster(*segment_statistics(ubm, segments[chosen]))
    steps = np.arange(0, len(frames), STEP)
    labels = speakers[np.searchsorted(starts, steps, "right") - 1]

    pauses, middles = longest_pauses(speech.times, steps)
    labels = resegment(
        ubm, frames, labels, np.where(pauses > PAUSE_SECONDS, CHANGE_COST_AT_PAUSE, CHANGE_COST)
    )
    return middles[1:][labels[1:] != labels[:-1]]


def longest_pauses(times: NDArray[np.float64], steps: Indices) -> tuple[NDArray[np.float64], ...]:
    """The length and the middle of the longest gap between frames within half a step of each step's start."""
    gaps = np.diff(times, prepend=times[0])
    around = np.clip(steps[:, None] + np.arange(STEP) - STEP // 2, 0, len(times) - 1)
    after = around[np.arange(len(steps)), gaps[around].argmax(axis=1)]
    return gaps[after], times[after] - gaps[after] / 2


def turns_of_each(changes: NDArray[np.floating]) -> list[tuple[Span, ...]]:
    """The spans of whoever speaks first, and of the other. Together they cover the call."""
    edges = [0.0, *changes.tolist(), np.inf]
    return [tuple(zip(edges[first::2], edges[first + 1 :: 2], strict=False)) for first in (0, 1)]
