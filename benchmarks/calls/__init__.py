"""Two-speaker calls assembled from real speech.

The parts are `segmentation`, `speed`, `development` (segmentation on background speakers, where settings are
chosen), and any model that the accuracy benchmark takes, for its error on summed tests and enrolments.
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
    for part in parts or ["segmentation", "speed", "cst"]:
        yield from PARTS[part]() if part in PARTS else recognition.measure(part)
