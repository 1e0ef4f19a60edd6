"""Training a mixture by splitting and EM, on more frames than fit in memory."""

import operator
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import IO

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import Floats
from engine.gmm.mixture import Mixture
from engine.gmm.shortlists import CELLS, Cells, cells_of, shortlisted_expectation, shortlists_from
from engine.gmm.statistics import Statistics, accumulate
from engine.parallel import in_threads
from engine.progress import Progress, silent

CHUNK = 8192  # frames in one thread's piece of work
VARIANCE_FLOOR = 0.01  # as a share of the overall variance
GROWTH_FRAMES = 120  # for each component, while the mixture is still being split
GROWTH_ITERATIONS = 4
SLAB = 2**19  # frames in memory at once, to be sorted by cell
SHORTLIST_LIFE = 12  # rounds of EM, after which the components may have moved away from their cells
LEAST_SHORTLISTED = 512 * CELLS  # frames; smaller cells say too little about which components they need


@dataclass(frozen=True)
class FrameFile:
    """Frames on disk. Slices are read and not mapped, so they never add up in memory."""

    file: IO[bytes]
    dimensions: int

    def __len__(self) -> int:
        return self.file.seek(0, os.SEEK_END) // (4 * self.dimensions)

    def __getitem__(self, rows: slice) -> Floats:
        self.file.seek(4 * self.dimensions * rows.start)
        content = self.file.read(4 * self.dimensions * (rows.stop - rows.start))
        return np.frombuffer(content, np.float32).reshape(-1, self.dimensions)


Frames = Floats | FrameFile


@contextmanager
def spilled(
    blocks: Iterable[Floats], dimensions: int, folder: os.PathLike[str] | None = None
) -> Iterator[FrameFile]:
    with tempfile.TemporaryFile(dir=folder) as file:
        for block in blocks:
            file.write(block.astype(np.float32, copy=False).tobytes())
        yield FrameFile(file, dimensions)


def chunks(frames: Frames, size: int = CHUNK) -> Iterator[Floats]:
    return (frames[first : first + size] for first in range(0, len(frames), size))


def slabs(frames: Frames, cells: IO[bytes]) -> Iterator[tuple[Floats, Cells]]:
    """Yield long runs of frames with their cells, from a file that holds a byte for each frame."""
    cells.seek(0)
    for slab in chunks(frames, SLAB):
        yield slab, np.frombuffer(cells.read(len(slab)), np.uint8)


def expectation(mixture: Mixture, frames: Frames) -> Statistics:
    """One pass over the frames, on every core. The sum's order is fixed, so the result is too."""
    return reduce(operator.add, in_threads(partial(accumulate, mixture, squares=True), chunks(frames)))


def maximisation(statistics: Statistics, variance_floor: NDArray[np.float64]) -> Mixture:
    """The likeliest mixture. A component that explains under two frames is dropped."""
    alive = statistics.counts >= min(2, statistics.counts.max())
    counts = statistics.counts[alive]
    means = statistics.sums[alive] / counts[:, None]
    variances = statistics.squares[alive] / counts[:, None] - means**2
    return Mixture(counts / counts.sum(), means, np.maximum(variances, variance_floor))


def split(mixture: Mixture, components: int, random: np.random.Generator) -> Mixture:
    """Grow to `components` by halving the heaviest, and moving the halves apart."""
    while mixture.components < components:
        heaviest = np.argsort(-mixture.weights, kind="stable")[: components - mixture.components]
        step = mixture.deviations[heaviest] * random.choice([-0.2, 0.2], (len(heaviest), mixture.dimensions))
        weights, means = mixture.weights.copy(), mixture.means.copy()
        weights[heaviest] /= 2
        means[heaviest] -= step
        mixture = Mixture(
            np.concatenate([weights, weights[heaviest]]),
            np.concatenate([means, means[heaviest] + 2 * step]),
            np.concatenate([mixture.variances, mixture.variances[heaviest]]),
        )
    return mixture


def exact_rounds(
    mixture: Mixture, frames: Frames, rounds: int, floor: NDArray[np.float64], random: np.random.Generator
) -> Iterator[Mixture]:
    """Yield the mixture after each round of EM. Splitting replaces any component that is dropped."""
    for _ in range(rounds):
        mixture = split(maximisation(expectation(mixture, frames), floor), mixture.components, random)
        yield mixture


def em_rounds(
    mixture: Mixture, frames: Frames, rounds: int, floor: NDArray[np.float64], random: np.random.Generator
) -> Iterator[Mixture]:
    """Do as `exact_rounds` does, but skip far components where there is enough work for that to pay."""
    size = mixture.components
    if rounds < 3 or size <= CELLS or len(frames) < LEAST_SHORTLISTED:
        yield from exact_rounds(mixture, frames, rounds, floor, random)
        return
    with tempfile.TemporaryFile() as cells:
        cells.writelines(some.tobytes() for some in in_threads(partial(cells_of, mixture), chunks(frames)))
        shortlists = None
        for done in range(1, rounds + 1):
            statistics, counts = shortlisted_expectation(mixture, slabs(frames, cells), shortlists)
            mixture = maximisation(statistics, floor)
            # Dropping a component renumbers the others, so the shortlists must then be learned again.
            if mixture.components < size or done % SHORTLIST_LIFE == 0:
                shortlists = None
            elif shortlists is None:
                shortlists = shortlists_from(counts)
            mixture = split(mixture, size, random)
            yield mixture


def train_mixture(
    frames: Frames, components: int, *, iterations: int = 6, seed: int = 0, progress: Progress = silent
) -> Mixture:
    """Double the mixture on a random sample of the frames, then run `iterations` of EM on them all."""
    random = np.random.default_rng(seed)
    share = GROWTH_FRAMES * max(components, 128) / len(frames)
    sample = np.concatenate([chunk[random.random(len(chunk)) < share] for chunk in chunks(frames)])
    sample = sample[random.permutation(len(sample))]
    variance = np.maximum(sample.var(axis=0, dtype=np.float64), 1e-6)
    mixture = Mixture(np.ones(1), sample.mean(axis=0, dtype=np.float64)[None], variance[None])

    floor = VARIANCE_FLOOR * variance
    sizes = [min(2**doubling, components) for doubling in range(1, (components - 1).bit_length() + 1)]
    growth = [
        (size, sample[: GROWTH_FRAMES * max(size, 128)]) for size in sizes for _ in range(GROWTH_ITERATIONS)
    ]
    work = np.cumsum([size * len(part) for size, part in growth] + [components * len(frames)] * iterations)
    shares_done, message = iter(work / work.max(initial=1)), f"Training a mixture of {components} components"
    for size, part in growth:
        mixture = maximisation(expectation(split(mixture, size, random), part), floor)
        progress(next(shares_done), message)
    mixture = split(mixture, components, random)
    for refined in em_rounds(mixture, frames, iterations, floor, random):
        mixture = refined
        progress(next(shares_done), message)
    return mixture
