"""The speed of the metrics, and whether intervals and tests keep their promises in simulation."""

from collections.abc import Iterator

from benchmarks.figures import Figure
from benchmarks.statistics import simulations, speed

PARTS = {
    "speed": speed.measure,
    "coverage": simulations.coverage,
    "differences": simulations.false_differences,
}


def measure(parts: list[str]) -> Iterator[Figure]:
    for part in parts or PARTS:
        yield from PARTS[part]()
