"""The inner loops: cepstra, speech detection, EM and scoring."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.mixture import GaussianMixture

from benchmarks.engine import kaldi
from benchmarks.engine.material import SET3, Material
from benchmarks.figures import Figure, best_seconds
from engine.audio.decoding import read_sound
from engine.features.cepstra import FILTERS, log_energy, transforms
from engine.features.frames import HOP, RATE, WINDOW, Floats
from engine.features.front_ends import FRONT_ENDS, Cepstral
from engine.features.survey import SURVEY
from engine.gmm.adaptation import adapt
from engine.gmm.mixture import Mixture
from engine.gmm.scoring import BATCH, mean_ratios, stack_models
from engine.gmm.statistics import accumulate
from engine.gmm.training import expectation, train_mixture
from engine.parallel import core_count, in_threads
from engine.recording import Recording

EM_FRAMES = 360_000
EM_TARGETS = {512: 6, 2048: 5}
MODELS = TESTS = 500
TEST_FRAMES = 2000  # 20 s
TOP = 5
PEER_MODELS = 6  # Kaldi takes the same time for each model, so a few stand for all


@cache
def product_rate() -> float:
    """This machine's float32 operations a second, in large matrix products on every core."""
    matrix = np.random.default_rng(0).random((2048, 2048), np.float32)
    count = 2 * core_count()
    return count * 2 * 2048**3 / best_seconds(lambda: list(in_threads(matrix.__matmul__, [matrix] * count)))


def against_peers(
    name: str, ours: float, peers: dict[str, float], target: float, operations: float
) -> Iterator[Figure]:
    times = ", ".join(f"{who} {seconds:.3g} s" for who, seconds in ({"HASR": ours} | peers).items())
    yield Figure(name, min(peers.values()) / ours, "x", at_least=target, beside=times)
    rate = product_rate()
    yield Figure(
        "  share of the matrix-product rate",
        100 * operations / ours / rate,
        "%",
        beside=f"of {rate / 1e9:.0f} GFLOP/s",
    )


def cepstra_figures(material: Material) -> Iterator[Figure]:
    """Both sides read WAV files and make 19 cepstra, energy, deltas and double deltas."""
    front_end = replace(SET3, scale="mel", double_deltas=19, energy=True)

    def extract(path: Path) -> int:
        samples = read_sound(Recording("", path), RATE).samples
        return len(front_end.vectors(samples, log_energy(samples)))

    for core in range(core_count()):
        lines = [f"{path.stem} {path.name}\n" for path in material.hour[core :: core_count()]]
        (material.folder / f"wav.{core}.scp").write_text("".join(lines))
    theirs = kaldi.seconds(
        material.folder,
        "compute-mfcc-feats --sample-frequency=8000 --frame-length=20 --dither=0 --window-type=hamming "
        "--preemphasis-coefficient=0.95 --num-mel-bins=24 --num-ceps=20 --low-freq=300 --high-freq=3400 "
        "scp:wav.{core}.scp ark:- | add-deltas ark:- ark:/dev/null",
        repeats=3,
    )
    ours = best_seconds(lambda: list(in_threads(extract, material.hour)), 5)
    bins = transforms("mel", 300, 3400, 19)[0].shape[1]
    operations = 3600 * RATE / HOP * 2 * (bins * (WINDOW + FILTERS) + FILTERS * 19)
    yield from against_peers("Cepstra and deltas, 1 h", ours, {"Kaldi": theirs}, 2.5, operations)


def detection_figures(material: Material) -> Iterator[Figure]:
    def detect(front_end: Cepstral, samples: Floats) -> object:
        return front_end.detect(samples, log_energy(samples))

    works: dict[str, Callable[[Floats], object]] = {
        f"Speech detection, {FRONT_ENDS[name].detector}": partial(detect, FRONT_ENDS[name])
        for name in ("SET1", "SET3", "CST")
    }
    works["The check for speech, with sex and source profiles"] = SURVEY.extract
    hour = material.sounds[: len(material.hour)]
    for name, work in works.items():
        seconds = best_seconds(lambda work=work: list(in_threads(work, hour)))  # type: ignore[misc]
        yield Figure(f"{name}, 1 h", seconds, "s", beside=f"{3600 / seconds:,.0f} times real time")


def scikit_learn_pass(mixture: Mixture, frames: Floats) -> Callable[[], object]:
    """Its E step and the three sums, in float32 chunks on a thread for each core."""
    peer = GaussianMixture(mixture.components, covariance_type="diag")
    peer.weights_, peer.means_ = mixture.weights.astype(np.float32), mixture.means.astype(np.float32)
    peer.precisions_cholesky_ = (1 / mixture.deviations).astype(np.float32)

    def sums(chunk: Floats) -> Floats:
        return peer.predict_proba(chunk).T @ np.hstack([np.ones_like(chunk[:, :1]), chunk, chunk * chunk])

    return lambda: sum(in_threads(sums, np.array_split(frames, len(frames) * mixture.components // 2**19)))


def em_figures(material: Material) -> Iterator[Figure]:
    frames = material.frames[:EM_FRAMES]
    kaldi.write_features(material.folder, "em", np.split(frames, 20))
    for components, target in EM_TARGETS.items():
        mixture = train_mixture(frames, components, iterations=1)
        kaldi.write_mixture(material.folder / "em.mdl", mixture)
        peers = {
            "Kaldi": kaldi.seconds(
                material.folder, "gmm-global-acc-stats em.mdl ark:em.{core}.ark /dev/null", 1
            ),
            "scikit-learn": best_seconds(scikit_learn_pass(mixture, frames), 1),
        }
        ours = best_seconds(partial(expectation, mixture, frames))
        operations = 4 * EM_FRAMES * mixture.projection.size
        yield from against_peers(f"One EM pass, {components:,} components", ours, peers, target, operations)


def scoring_figures(material: Material) -> Iterator[Figure]:
    frames = material.frames
    ubm = train_mixture(frames[:EM_FRAMES], 512, iterations=2)
    tests = np.split(frames[: TESTS * TEST_FRAMES], TESTS)
    enrolments = np.split(frames[-MODELS * TEST_FRAMES :], MODELS)
    shifts = list(in_threads(lambda enrolment: adapt(ubm, accumulate(ubm, enrolment)), enrolments))

    def score() -> object:
        stack, size = stack_models(shifts), BATCH // TEST_FRAMES
        batches = [tests[first : first + size] for first in range(0, TESTS, size)]
        return list(in_threads(partial(mean_ratios, ubm, stack, top=TOP), batches))

    folder = material.folder
    kaldi.write_features(folder, "tests", tests)
    kaldi.write_mixture(folder / "ubm.mdl", ubm)
    for number, shift in enumerate(shifts[:PEER_MODELS]):
        kaldi.write_mixture(folder / f"{number}.mdl", replace(ubm, means=ubm.means + shift * ubm.deviations))
    selecting = kaldi.seconds(
        folder, f"gmm-gselect --n={TOP} ubm.mdl ark:tests.{{core}}.ark ark:top.{{core}}.ark", 1
    )
    a_few = kaldi.seconds(
        folder,
        f"for model in $(seq 0 {PEER_MODELS - 1}); do gmm-global-get-frame-likes --average=true "
        "--gselect=ark,s,cs:top.{core}.ark $model.mdl ark:tests.{core}.ark ark:/dev/null; done",
    )
    peers = {f"Kaldi (from {PEER_MODELS} models)": selecting + a_few * (MODELS + 1) / PEER_MODELS}
    operations = 2 * TESTS * TEST_FRAMES * (ubm.projection.size + TOP * MODELS * (ubm.dimensions + 2))
    yield from against_peers(
        f"{MODELS} models by {TESTS} tests of 20 s", best_seconds(score), peers, 100, operations
    )
