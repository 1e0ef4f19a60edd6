"""Log likelihood ratios of many speaker models to their UBM, over the UBM's best components.

With mean-only adaptation, component c of a model gives a frame exp(z·s - s·s/2) times the UBM's density,
where s is the model's shift and z the frame's distance from the mean, both in deviations. So

    p(x | model) / p(x | UBM) = sum over c of exp(z·s - s·s/2 + log posterior of c),

and the exponent is one matrix product for all the frames that chose c and all the models.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import Floats
from engine.gmm.mixture import Mixture, expanded

BATCH = 16384  # frames aligned at a time: enough for each component's product to be worth making
MODELS_AT_ONCE = 512
ROWS_AT_ONCE = 256  # with the models, this keeps each product in the processor's cache


@dataclass(frozen=True, eq=False)
class Alignment:
    """Each frame once for each of its best components, sorted by component."""

    frame_count: int
    frames: NDArray[np.intp]  # (frames * top,) which frame each row is
    rows: Floats  # (frames * top, dimensions + 2) of [z, 1, log posterior]
    bounds: list[int]  # component c has rows bounds[c] to bounds[c + 1]


def best_components(ubm: Mixture, frames: Floats, top: int) -> tuple[NDArray[np.intp], Floats]:
    """(frames, top) components, best first, and their log posteriors among themselves."""
    top = min(top, ubm.components)
    chosen = np.empty((top, len(frames)), np.intp)
    logs = np.empty((top, len(frames)), np.float32)
    for first in range(0, len(frames), ubm.block):
        block = slice(first, first + ubm.block)
        densities = expanded(frames[block]) @ ubm.projection
        flat, row_starts = densities.ravel(), np.arange(0, densities.size, ubm.components)
        for rank in range(top):  # a few passes of argmax are far quicker than a partial sort
            places = densities.argmax(axis=1, out=chosen[rank, block]) + row_starts
            logs[rank, block] = flat[places]
            flat[places] = -np.inf
    logs -= logs[0].copy()
    logs -= np.log(np.exp(logs).sum(axis=0))
    return chosen.T, logs.T


def align(ubm: Mixture, frames: Floats, top: int) -> Alignment:
    chosen, log_posteriors = best_components(ubm, frames, top)
    components = chosen.ravel().astype(np.uint16)  # numpy sorts 16-bit keys by radix
    order = np.argsort(components, kind="stable")
    components, frame_of_row = components[order], order // chosen.shape[1]
    two_more = ((0, 0), (0, 2))
    rows = np.pad(frames, two_more, constant_values=1).take(frame_of_row, axis=0)
    rows -= np.pad(ubm.means.astype(np.float32), two_more).take(components, axis=0)
    rows /= np.pad(ubm.deviations.astype(np.float32), two_more, constant_values=1).take(components, axis=0)
    rows[:, -1] = log_posteriors.ravel()[order]
    bounds = np.searchsorted(components, np.arange(ubm.components + 1))
    return Alignment(len(frames), frame_of_row, rows, bounds.tolist())


def stack_models(shifts: Sequence[Floats] | Floats) -> Floats:
    """(components, dimensions + 2, models) of [s, -s·s/2, 1], from each model's (components, dimensions)."""
    components, dimensions = shifts[0].shape
    stack = np.ones((components, dimensions + 2, len(shifts)), np.float32)
    for first in range(0, len(shifts), 32):  # enough at a time to fill whole cache lines
        some = np.array(shifts[first : first + 32], np.float32)
        stack[:, :-2, first : first + 32] = some.transpose(1, 2, 0)
        stack[:, -2, first : first + 32] = -0.5 * np.einsum("mcd,mcd->cm", some, some)
    return stack


def frame_bits(alignment: Alignment, stack: Floats) -> Floats:
    """(frames, models) log likelihood ratios, to base 2 because that logarithm is the quickest."""
    ratios = np.zeros((alignment.frame_count, stack.shape[2]), stack.dtype)
    for models, (first, last) in zip(stack, pairwise(alignment.bounds), strict=True):
        for start in range(first, last, ROWS_AT_ONCE):
            rows = slice(start, min(start + ROWS_AT_ONCE, last))
            terms = alignment.rows[rows] @ models
            np.exp(terms, out=terms)
            frames = alignment.frames[rows]
            terms += ratios.take(frames, axis=0)
            ratios[frames] = terms
    return np.log2(ratios, out=ratios)


def frame_ratios(alignment: Alignment, stack: Floats) -> Floats:
    """(frames, models) natural-log likelihood ratios. A freak frame's may be infinite."""
    with np.errstate(over="ignore", divide="ignore"):
        return frame_bits(alignment, stack) * np.log(np.float32(2))


def summed_ratios(alignment: Alignment, stack: Floats, starts: NDArray[np.intp]) -> NDArray[np.float64]:
    """(pieces, models) sums of frame ratios, for the pieces of the frames that begin at `starts`."""
    pieces = list(pairwise([*starts, alignment.frame_count]))
    sums = np.empty((len(pieces), stack.shape[2]))
    for models in np.array_split(np.arange(stack.shape[2]), -(-stack.shape[2] // MODELS_AT_ONCE)):
        some = stack[:, :, models[0] : models[-1] + 1]
        # float32 overflows only on a freak frame, so trying it first is cheaper than guarding every frame.
        for precision in (np.float32, np.float64):
            with np.errstate(all="ignore"):
                bits = frame_bits(alignment, some.astype(precision, copy=False))
                sums[:, models] = [np.ones(end - start, precision) @ bits[start:end] for start, end in pieces]
            if np.isfinite(sums[:, models]).all():
                break
    return np.log(2) * sums


def mean_ratios(ubm: Mixture, stack: Floats, tests: Sequence[Floats], top: int = 5) -> NDArray[np.float64]:
    """(tests, models) mean log likelihood ratios per frame, on one thread. Every test has frames."""
    lengths = np.array([len(test) for test in tests])
    frames, test_of_frame = np.concatenate(tests), np.repeat(np.arange(len(tests)), lengths)
    sums = np.zeros((len(tests), stack.shape[2]))
    batches = max(1, round(len(frames) / BATCH))
    for batch, owners in zip(
        np.array_split(frames, batches), np.array_split(test_of_frame, batches), strict=True
    ):
        present, starts = np.unique(owners, return_index=True)
        sums[present] += summed_ratios(align(ubm, batch, top), stack, starts)
    return sums / lengths[:, None]
