"""Processor time to score telephone recordings from their audio, with an empty cache."""

import time
from collections.abc import Iterator, Sequence

from benchmarks.accuracy import evaluation_pairs
from benchmarks.figures import Figure
from engine.recording import Pair
from engine.systems.catalogue import load_model

SIDE = 15


def processor_seconds(model: str, pairs: Sequence[Pair]) -> float:
    started = time.process_time()
    load_model(model).score(pairs)
    return time.process_time() - started


def measure(model: str) -> Iterator[Figure]:
    calls = list(dict.fromkeys(pair.test for pair in evaluation_pairs("mic-phone")))
    enrolments, tests = calls[:SIDE], calls[SIDE : 2 * SIDE]
    lists = {
        f"{SIDE} pairs": [Pair((e,), t) for e, t in zip(enrolments, tests, strict=True)],
        f"{SIDE} by {SIDE}": [Pair((e,), t) for e in enrolments for t in tests],
    }
    for name, pairs in lists.items():
        peer, own = (processor_seconds(each, pairs) for each in ("uws-smm", model or "eigenchannel"))
        beside = f"{own:.2f} s against {peer:.2f} s"
        yield Figure(f"{name}: processor time over uws-smm's", own / peer, at_most=1, beside=beside)
