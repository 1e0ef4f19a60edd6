"""A system's error on summed calls, beside the same speech on its own side of the line."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice, pairwise
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.accuracy import model_for
from benchmarks.calls.assembling import calls_between, draw_partners, sessions
from benchmarks.figures import Figure
from engine.evaluation.clusters import Clusters
from engine.evaluation.resampling import score_intervals
from engine.features.frames import RATE
from engine.recording import Pair, Recording
from engine.systems.model import Model
from hasr.cli.progress_bar import progress_bar
from hasr.folders import cache_folder

CALLS_ENROLLED = 3


@dataclass(frozen=True)
class SavedCall:
    """Both recordings carry the caller's labels."""

    side: Recording
    summed: Recording
    partner: str


def saved(pairs: Sequence[tuple[Recording, Recording]], folder: Path, seed: int) -> list[SavedCall]:
    calls = []
    for number, ((caller, partner), call) in enumerate(zip(pairs, calls_between(pairs, seed), strict=True)):
        written = []
        for kind, samples in ("side", call.sides[0]), ("summed", call.summed):
            path = folder / f"{seed}-{number}-{kind}.wav"
            soundfile.write(path, samples.clip(-1, 1), RATE)
            written.append(replace(caller, name=path.stem, path=path, start=None, end=None))
        calls.append(SavedCall(written[0], written[1], partner.speaker))
    return calls


def three_excerpts(own: Sequence[Recording]) -> list[Recording]:
    """From as many sessions as there are, without a word twice."""
    chosen = list(islice(cycle(own), CALLS_ENROLLED))
    excerpts = []
    for recording in own[:CALLS_ENROLLED]:
        edges = np.linspace(0, soundfile.info(recording.path).duration, chosen.count(recording) + 1).tolist()
        excerpts += [replace(recording, start=start, end=end) for start, end in pairwise(edges)]
    return excerpts


def measure(side: str, part: str) -> Iterator[Figure]:
    model, phones, random = model_for(part), sessions("evaluation", "phone"), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        tests = saved([(r, draw_partners(r, phones, 1, random)[0]) for r in phones], Path(name), 0)
        yield from (
            three_calls(part, model, tests, Path(name)) if side == "enrol" else one_call(part, model, tests)
        )


def one_call(part: str, model: Model, tests: Sequence[SavedCall]) -> Iterator[Figure]:
    # Someone who is the other speaker of a call is no impostor for it.
    trials = [
        (enrol, test)
        for enrol in sessions("evaluation", "phone")
        for test in tests
        if enrol.sex == test.side.sex and enrol.session != test.side.session and enrol.speaker != test.partner
    ]
    summed = [Pair((enrol,), test.summed) for enrol, test in trials]
    apart = eer(f"{part} 1conv4w-1conv4w", model, [Pair((enrol,), test.side) for enrol, test in trials])
    yield apart
    yield near(apart, eer(f"{part} 1conv4w-1conv2w", model.with_summed(enrol=False, test=True), summed))
    yield eer(f"{part} 1conv4w-1conv2w, not split", model, summed)


def three_calls(part: str, model: Model, tests: Sequence[SavedCall], folder: Path) -> Iterator[Figure]:
    """Each session is held out in turn, and its speaker enrolled on calls made from their others."""
    phones, random = sessions("evaluation", "phone"), np.random.default_rng(1)
    pairs: list[tuple[Recording, Recording]] = []
    for held_out in phones:
        if own := [r for r in phones if r.speaker == held_out.speaker and r != held_out]:
            pairs += zip(
                three_excerpts(own), draw_partners(held_out, phones, CALLS_ENROLLED, random), strict=True
            )
    calls = saved(pairs, folder, 1)
    trials = []
    for first in range(0, len(calls), CALLS_ENROLLED):
        enrol = calls[first : first + CALLS_ENROLLED]
        caller, partners, used = enrol[0].side, {c.partner for c in enrol}, {c.side.session for c in enrol}
        trials += [
            (enrol, test)
            for test in tests
            if test.side.sex == caller.sex
            and test.side.session not in used
            and test.partner != caller.speaker
            and test.side.speaker not in partners
        ]
    sides = [Pair(tuple(call.side for call in enrol), test.side) for enrol, test in trials]
    summed = [Pair(tuple(call.summed for call in enrol), test.summed) for enrol, test in trials]
    apart = eer(f"{part} 3conv4w-1conv4w", model, sides)
    yield apart
    half = [Pair(both.enrol, one.test) for both, one in zip(summed, sides, strict=True)]
    yield near(apart, eer(f"{part} 3conv2w-1conv4w", model.with_summed(enrol=True, test=False), half))
    yield near(apart, eer(f"{part} 3conv2w-1conv2w", model.with_summed(enrol=True, test=True), summed))


def eer(label: str, model: Model, pairs: Sequence[Pair]) -> Figure:
    """A trial without a decision counts as a ratio of 1."""
    with progress_bar() as progress:
        llrs = [verdict.llr or 0.0 for verdict in model.score(pairs, cache=cache_folder(), progress=progress)]
    enrolled, tested = np.array([(pair.enrol[0].speaker, pair.test.speaker) for pair in pairs]).T
    found = score_intervals(llrs, is_same := enrolled == tested, Clusters.of(enrolled, tested))
    beside = (
        f"{100 * found.eer.low:.3g} to {100 * found.eer.high:.3g}; Cllr {found.cllr.value:.3f}; "
        f"{is_same.sum()} same, {(~is_same).sum():,} different"
    )
    return Figure(f"{label}: EER", 100 * found.eer.value, "%", beside=beside)


def near(apart: Figure, summed: Figure) -> Figure:
    return replace(summed, at_most=round(max(1.5 * apart.value, apart.value + 2), 2))
