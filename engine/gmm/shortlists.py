"""EM passes that skip far components.

Frames are divided into cells of similar sound. A pass over every component counts how much each takes
from each cell, and later passes try a cell's frames only against its shortlist. Frames of one cell share
the shortlist, so the work is still dense matrix products, only smaller ones.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import Floats
from engine.gmm.mixture import LOG_FLOOR, Mixture, expanded
from engine.gmm.statistics import Statistics
from engine.parallel import in_threads

Cells = NDArray[np.uint8]  # (frames,) the cell of each
Shortlists = NDArray[np.bool_]  # (CELLS, components)
Piece = tuple[Floats, NDArray[np.intp], Cells]  # frames, some of their rows sorted by cell, and those cells

CELLS = 256
NEGLIGIBLE = 0.02  # a component's share of a cell, over its share of all the frames
PIECE = 16384  # frames in one thread's piece of work
DENSITIES_AT_ONCE = 2**18  # few enough to stay in the processor's cache


def cells_of(mixture: Mixture, frames: Floats) -> Cells:
    """Return which of the mixture's first `CELLS` components is the likeliest for each frame.

    Splitting leaves one half of a component in its place, so the first ones are spread over all the data.
    """
    projection = np.ascontiguousarray(mixture.projection[:, :CELLS])
    blocks = np.array_split(frames, len(frames) * CELLS // DENSITIES_AT_ONCE + 1)
    return np.concatenate([(expanded(block) @ projection).argmax(axis=1) for block in blocks]).astype(
        np.uint8
    )


def shortlists_from(counts: NDArray[np.float64]) -> Shortlists:
    """Choose each cell's components from the (CELLS, components) counts of a pass that skipped none.

    Cell g leaves out component c if n[g, c] < NEGLIGIBLE n[g] n[c] / n. Summed over any cells, the right
    side is at most NEGLIGIBLE n[c], so even the rarest component keeps nearly all of its frames. Summed
    over components it is NEGLIGIBLE n[g], which is less than n[g], so no shortlist is empty.
    """
    return counts >= NEGLIGIBLE * np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()


def block_moments(components: Floats, frames: Floats) -> tuple[Floats, float]:
    """Return the posterior-weighted sums of [1, x, x²] and the log likelihood, for rows of `projection.T`."""
    rows = expanded(frames)
    # With a row for each component, every step runs along the frames however short the shortlist is.
    densities = components @ rows.T
    peaks = densities.max(axis=0)
    densities -= peaks
    np.clip(densities, np.float32(LOG_FLOOR), np.float32(0), out=densities)
    np.exp(densities, out=densities)
    sums = np.ones(len(components), np.float32) @ densities
    rows /= sums[:, None]
    return densities @ rows, float((peaks + np.log(sums)).sum(dtype=np.float64))


def piece_moments(
    components: Floats, shortlists: Shortlists, piece: Piece
) -> tuple[NDArray[np.float64], float, dict[int, NDArray[np.float64]]]:
    """Return a piece's (components, 2 dimensions + 1) sums, its log likelihood, and each cell's counts."""
    frames, rows, cells = piece
    total, log_likelihood, counts = np.zeros(components.shape), 0.0, {}
    for start, end in pairwise([0, *(np.flatnonzero(np.diff(cells)) + 1).tolist(), len(cells)]):
        cell = int(cells[start])
        shortlist = np.flatnonzero(shortlists[cell])
        near = components.take(shortlist, axis=0)
        size = min(2048, max(256, DENSITIES_AT_ONCE // len(near)))
        subtotal = np.zeros(near.shape, np.float32)
        for block in np.array_split(rows[start:end], -(-(end - start) // size)):
            moments, likelihood = block_moments(near, frames.take(block, axis=0))
            subtotal += moments
            log_likelihood += likelihood
        total[shortlist] += subtotal
        counts[cell] = np.bincount(shortlist, subtotal[:, 0], len(components)).astype(np.float64)
    return total, log_likelihood, counts


def pieces(slabs: Iterable[tuple[Floats, Cells]]) -> Iterator[Piece]:
    """Yield each slab in pieces that depend on the frames alone, and not on the number of cores."""
    for frames, cells in slabs:
        order = np.argsort(cells, kind="stable")
        for rows in np.array_split(order, -(-len(order) // PIECE)):
            yield frames, rows, cells[rows]


def shortlisted_expectation(
    mixture: Mixture, slabs: Iterable[tuple[Floats, Cells]], shortlists: Shortlists | None = None
) -> tuple[Statistics, NDArray[np.float64]]:
    """Return the statistics of one pass on every core, and their (CELLS, components) counts by cell.

    Each slab is frames with their cells. Without shortlists no component is skipped.
    """
    if shortlists is None:
        shortlists = np.ones((CELLS, mixture.components), bool)
    components = np.ascontiguousarray(mixture.projection.T)
    total, log_likelihood, counts = np.zeros(components.shape), 0.0, np.zeros(shortlists.shape)
    work = partial(piece_moments, components, shortlists)
    for moments, likelihood, counts_by_cell in in_threads(work, pieces(slabs)):
        total += moments
        log_likelihood += likelihood
        for cell, own in counts_by_cell.items():
            counts[cell] += own
    sums, squares = np.hsplit(total[:, 1:], 2)
    return Statistics(total[:, 0], sums, squares, log_likelihood), counts
