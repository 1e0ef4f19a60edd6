"""Whether ratios hold away from LibriSpeech. Parts are like `corpora:uws-smm`.

`corpora` trains a starter and judges each unlike corpus by a calibration that left that corpus out.
`lists` judges a model that never met those corpora, named as in `benchmarks accuracy`.
`conditions` passes both sides of the evaluation speakers' trials through one condition.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.accuracy import SPEECH, evaluation_pairs, model_for
from benchmarks.calibration.conditions import CONDITIONS, RATE, under
from benchmarks.figures import SHARED, Figure
from engine.audio.channels.derivation import seed_for
from engine.audio.decoding import read_sound
from engine.evaluation.clusters import Clusters
from engine.evaluation.metrics import cllr
from engine.evaluation.resampling import score_intervals
from engine.formats.pairs import read_pairs
from engine.parallel import in_threads
from engine.recording import Pair, Recording
from engine.systems.cache import replacing
from engine.systems.model import Model
from engine.systems.starters import STARTERS
from engine.systems.training import Training
from hasr.folders import cache_folder
from training.starters import CORPORA, starter_training

# The most Cllr on each list, and on average over the lists.
TARGETS: dict[str, dict[str, tuple[float, float | None]]] = {
    "eigenchannel": {"long": (0.5, 0.3), "short": (1.0, 0.8), "shared": (0.6, None)},
    "uws-smm": {"long": (0.7, None), "short": (1.0, None), "shared": (0.9, None)},
    "campplus": {"long": (0.3, 0.15), "short": (0.5, 0.3), "shared": (0.3, None)},
}
SINGLE_WORDS = "arabic", "short"  # its target is 1, and it stays out of the mean
REFERENCES = 28
CONDITION_SECONDS = 60


def measure(parts: list[str]) -> Iterator[Figure]:
    for part in parts or [f"{kind}:{name}" for name in STARTERS for kind in ("corpora", "conditions")]:
        kind, _, name = part.partition(":")
        if kind == "corpora":
            yield from corpus_figures(left_out_in_turn(starter_training(name, SPEECH, SHARED / "sounds")))
        elif kind == "lists":
            yield from corpus_figures([model_for(name)] * len(CORPORA))
        else:
            yield from condition_figures(model_for(f"starter:{name}" if name in STARTERS else name))


def scored(model: Model, pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray, Clusters]:
    """The log ratios, with 0 for no decision, then the answers and the speakers."""
    llrs = np.array([verdict.llr or 0.0 for verdict in model.score(pairs, cache=cache_folder())])
    enrolled, tested = np.array([(pair.enrol[0].speaker, pair.test.speaker) for pair in pairs]).T
    return llrs, enrolled == tested, Clusters.of(enrolled, tested)


def list_figures(label: str, model: Model, pairs: Sequence[Pair], target: float | None) -> list[Figure]:
    llrs, is_same, speakers = scored(model, pairs)
    found = score_intervals(llrs, is_same, speakers)
    beside = (
        f"{found.cllr.low:.2f} to {found.cllr.high:.2f}; EER {found.eer.value:.1%} ({found.eer.low:.1%} to "
        f"{found.eer.high:.1%}); false alarms {np.mean(llrs[~is_same] > 0):.1%}"
    )
    misled = np.mean(llrs[~is_same] > np.log(100)), np.mean(llrs[is_same] < -np.log(100))
    kinds = f"different {misled[0]:.1%}, same {misled[1]:.1%}"
    return [
        Figure(f"{label}: Cllr", found.cllr.value, at_most=target, beside=beside),
        Figure("  misled by over 100", 100 * float(max(misled)), "%", at_most=1, beside=kinds),
    ]


def left_out_in_turn(training: Training) -> list[Model]:
    """For each corpus, the model whose calibration learned from all the others."""
    corpora = training.corpora
    return [replace(training, corpora=[c for c in corpora if c is not left]).model() for left in corpora]


def corpus_figures(models: Sequence[Model]) -> Iterator[Figure]:
    system = models[0].system
    targets = TARGETS.get(system, TARGETS["uws-smm"])
    costs: dict[str, list[float]] = {"long": [], "short": []}
    for corpus, model in zip(CORPORA, models, strict=True):
        folder = SPEECH / "unlike" / corpus
        for length, own in costs.items():
            pairs = read_pairs(folder / f"trials-{length}.csv", folder / "recordings.csv")[1]
            is_words = (corpus, length) == SINGLE_WORDS
            figures = list_figures(
                f"{system} {corpus} {length}", model, pairs, 1 if is_words else targets[length][0]
            )
            yield from figures
            own += [] if is_words else [figures[0].value]
            yield from reference_figures(model, pairs, figures[0].value, is_long=length == "long")
    for length, own in costs.items():
        yield Figure(f"{system} {length}: mean Cllr", float(np.mean(own)), at_most=targets[length][1])


def reference_figures(
    model: Model, pairs: Sequence[Pair], without: float, *, is_long: bool
) -> Iterator[Figure]:
    """The reference is drawn from the list's recordings, and the trials of its speakers stay in."""
    recordings = list(dict.fromkeys(side for pair in pairs for side in (*pair.enrol, pair.test)))
    reference = [recordings[i] for i in np.random.default_rng(0).permutation(len(recordings))[:REFERENCES]]
    llrs, is_same, _ = scored(model.with_reference(reference), pairs)
    yield Figure(f"  with {REFERENCES} references: Cllr", cllr(llrs, is_same), at_most=without)
    if is_long:
        yield Figure("    false alarms", 100 * float(np.mean(llrs[~is_same] > 0)), "%", at_most=10)


def condition_figures(model: Model) -> Iterator[Figure]:
    pairs = evaluation_pairs("mic-mic")
    recordings = list(dict.fromkeys(side for pair in pairs for side in (*pair.enrol, pair.test)))
    copies = dict(zip(recordings, in_threads(in_each_condition, recordings), strict=True))
    target = TARGETS[model.system]["shared"][0] if model.system in TARGETS else None
    for condition in CONDITIONS:
        shared = [Pair((copies[p.enrol[0]][condition],), copies[p.test][condition]) for p in pairs]
        yield from list_figures(f"{model.system} {condition}", model, shared, target)


def in_each_condition(recording: Recording) -> dict[str, Recording]:
    """Copies of the recording's opening, made once and kept in the cache."""
    folder = cache_folder() / "conditions" / recording.name
    paths: dict[str, Path] = {condition: folder / f"{condition}.wav" for condition in CONDITIONS}
    if missing := [condition for condition, path in paths.items() if not path.exists()]:
        samples = read_sound(recording, RATE).samples[: CONDITION_SECONDS * RATE]
        for condition in missing:
            with replacing(paths[condition]) as file:
                soundfile.write(file, under(condition, samples, seed_for(recording.name)), RATE, format="WAV")
    return {condition: replace(recording, path=path, source="") for condition, path in paths.items()}
