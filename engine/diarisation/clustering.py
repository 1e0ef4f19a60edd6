"""Differential-score clustering: two speaker models grow by the segments that they disagree about most."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import Floats
from engine.gmm.mixture import Mixture
from engine.gmm.statistics import accumulate

Labels = NDArray[np.int8]  # speaker 0 or 1

NOBODY = -1
RELEVANCE = 4.0  # lower than for enrolment, since these models start from seconds of speech
SEED_SHARE = 0.2  # of the segments, for each speaker


def segment_statistics(ubm: Mixture, segments: Sequence[Floats]) -> tuple[Floats, Floats]:
    """(segments, components) counts, and (segments, components, dimensions) sums of standardised offsets."""
    each = [accumulate(ubm, frames) for frames in segments]
    counts, sums = np.stack([one.counts for one in each]), np.stack([one.sums for one in each])
    offsets = (sums - counts[:, :, None] * ubm.means) / ubm.deviations
    return counts.astype(np.float32), offsets.astype(np.float32)


def adapted_scores(counts: Floats, offsets: Floats, members: NDArray[np.bool_]) -> Floats:
    """Each segment's log likelihood ratio for a model adapted to `members`, under the UBM's alignment."""
    flat, weights = offsets.reshape(len(offsets), -1), members.astype(np.float32)
    shifts = (weights @ flat).reshape(offsets.shape[1:]) / (weights @ counts + RELEVANCE)[:, None]
    return flat @ shifts.ravel() - 0.5 * counts @ np.square(shifts).sum(axis=1)


def seeds(counts: Floats, offsets: Floats) -> Labels:
    """The segments at the two ends of the direction in which they differ most. There must be two."""
    vectors = (offsets / np.sqrt(counts + 2)[:, :, None]).reshape(len(offsets), -1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    vectors -= vectors.mean(axis=0)
    order = np.argsort(np.linalg.eigh(vectors @ vectors.T)[1][:, -1])
    labels, size = np.full(len(order), NOBODY, np.int8), max(1, int(SEED_SHARE * len(order)))
    labels[order[:size]], labels[order[-size:]] = 0, 1
    return labels


def cluster(counts: Floats, offsets: Floats) -> Labels:
    """Give the segment with the largest score difference to its model, adapt that model again, and repeat."""
    labels = seeds(counts, offsets)
    scores = [adapted_scores(counts, offsets, labels == speaker) for speaker in (0, 1)]
    spread = np.sqrt(counts.sum(axis=1))  # chance differences grow so with length
    while (labels == NOBODY).any():
        differences = (scores[1] - scores[0]) / spread
        chosen = np.where(labels == NOBODY, np.abs(differences), -1).argmax()
        labels[chosen] = speaker = int(differences[chosen] > 0)
        scores[speaker] = adapted_scores(counts, offsets, labels == speaker)
    return labels
