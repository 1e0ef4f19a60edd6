"""The rounds of EM that end a UBM's training, from the same mixture and frames for every contender."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.mixture import GaussianMixture

from benchmarks.engine import kaldi
from benchmarks.engine.material import Material
from benchmarks.figures import Figure, race, speed_up
from engine.features.frames import Floats
from engine.gmm.mixture import Mixture, log_likelihoods
from engine.gmm.statistics import Statistics
from engine.gmm.training import VARIANCE_FLOOR, em_rounds, maximisation, train_mixture
from engine.parallel import in_threads

FRAMES = 360_000
ROUNDS = {512: 12, 2048: 6}  # by components, as in uws-smm and uws-alz
REPEATS = 3
KALDI_SHORTLISTS = {2048: 30}  # components a frame; at 512 Kaldi is quicker with them all


def hasr_rounds(start: Mixture, frames: Floats, rounds: int, floor: NDArray[np.float64]) -> Mixture:
    """Finding the cells and learning their shortlists are part of the rounds."""
    return list(em_rounds(start, frames, rounds, floor, np.random.default_rng(0)))[-1]


def scikit_learn_pass(mixture: Mixture, frames: Floats) -> Statistics:
    """Return the sums of its posteriors, made in float32 chunks on a thread for each core."""
    peer = GaussianMixture(mixture.components, covariance_type="diag")
    peer.weights_, peer.means_ = mixture.weights.astype(np.float32), mixture.means.astype(np.float32)
    peer.precisions_cholesky_ = (1 / mixture.deviations).astype(np.float32)

    def sums(chunk: Floats) -> Floats:
        return peer.predict_proba(chunk).T @ np.hstack([np.ones_like(chunk[:, :1]), chunk, chunk * chunk])

    chunks = np.array_split(frames, len(frames) * mixture.components // 2**20)  # its quickest size
    total = np.zeros(mixture.projection.T.shape)
    for some in in_threads(sums, chunks):
        total += some
    first, second = np.hsplit(total[:, 1:], 2)
    return Statistics(total[:, 0], first, second, np.nan)


def scikit_learn_rounds(mixture: Mixture, frames: Floats, rounds: int, floor: NDArray[np.float64]) -> Mixture:
    for _ in range(rounds):
        mixture = maximisation(scikit_learn_pass(mixture, frames), floor)
    return mixture


def kaldi_rounds(folder: Path, rounds: int, shortlist: int | None) -> None:
    """With a shortlist, Kaldi chooses each frame's best components once and keeps them for every round."""
    if shortlist:
        kaldi.run(folder, f"gmm-gselect --n={shortlist} em-0.mdl ark:em.$CORE.ark ark:best.$CORE.ark")
    options = "--gselect=ark,s,cs:best.$CORE.ark" if shortlist else ""
    for done in range(rounds):
        kaldi.run(folder, f"gmm-global-acc-stats {options} em-{done}.mdl ark:em.$CORE.ark em.$CORE.acc")
        update = f"gmm-global-est --remove-low-count-gaussians=false em-{done}.mdl - em-{done + 1}.mdl"
        kaldi.run(folder, f"gmm-global-sum-accs - em.*.acc | {update}", processes=1)


def race_figures(folder: Path, frames: Floats, held_out: Floats, components: int) -> Iterator[Figure]:
    start, rounds = train_mixture(frames, components, iterations=0), ROUNDS[components]
    floor = VARIANCE_FLOOR * frames.var(axis=0, dtype=np.float64)
    kaldi.write_mixture(folder / "em-0.mdl", start)
    ours: list[Mixture] = []
    exact: list[Mixture] = []
    contenders: dict[str, Callable[[], object]] = {
        "HASR": lambda: ours.append(hasr_rounds(start, frames, rounds, floor)),
        "scikit-learn": lambda: exact.append(scikit_learn_rounds(start, frames, rounds, floor)),
        "Kaldi": partial(kaldi_rounds, folder, rounds, KALDI_SHORTLISTS.get(components)),
    }
    each = {who: seconds / rounds for who, seconds in race(contenders, REPEATS).items()}
    name = f"EM pass, mean of {rounds}, {components:,} components, against scikit-learn"
    yield speed_up(name, each, "scikit-learn", 4)
    mine, theirs = (float(log_likelihoods(one[0], held_out).mean(dtype=np.float64)) for one in (ours, exact))
    beside = f"HASR {mine:.4f}, scikit-learn {theirs:.4f}"
    yield Figure("  held-out log likelihood lost, a frame", theirs - mine, "nats", beside=beside)


def em_figures(material: Material) -> Iterator[Figure]:
    kaldi.require()
    frames, held_out = material.frames[:FRAMES], material.frames[-FRAMES:]
    kaldi.write_features(material.folder, "em", np.split(frames, 20))
    # Until glibc has freed a block this large it returns smaller ones to the system, and scikit-learn
    # would spend half its time on page faults for its temporary arrays.
    np.ones(31 * 2**20, np.uint8)
    for components in ROUNDS:
        yield from race_figures(material.folder, frames, held_out, components)
