"""Two-speaker calls assembled from real speech.

The parts are `segmentation`, `speed`, `development` (segmentation on background speakers, where settings are
chosen), `test:MODEL` and `enrol:MODEL`. MODEL is anything that the accuracy benchmark takes.
"""

from collections.abc import Iterator

from benchmarks.calls import recognition, segmentation
from benchmarks.figures import Figure

PARTS = {
    "development": segmentation.development,
    "segmentation": segmentation.evaluation,
    "speed": segmentation.speed,
}


def measure(parts: list[str]) -> Iterator[Figure]:
    for part in parts or ["segmentation", "speed", "test:cst", "enrol:cst"]:
        side, _, model = part.partition(":")
        yield from recognition.measure(side, model) if side in ("test", "enrol") else PARTS[part]()
