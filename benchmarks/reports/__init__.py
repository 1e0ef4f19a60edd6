"""How soon reports show, on a real server, and what they cost the listeners who share it."""

from collections.abc import Iterator

from benchmarks.figures import Figure
from benchmarks.reports import sharing, timings

PARTS = {
    "dashboard": timings.dashboard,
    "pages": timings.pages,
    "million": timings.million,
    "sharing": sharing.measure,
}


def measure(parts: list[str]) -> Iterator[Figure]:
    for part in parts or PARTS:
        yield from PARTS[part]()
