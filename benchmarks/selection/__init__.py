"""Choosing 15 in 150 from 2,000 recordings whose features exist. A part is their length in seconds."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.site import Site


def measure(parts: list[str]) -> Iterator[Figure]:
    seconds = float(parts[0]) if parts else 20
    with tempfile.TemporaryDirectory() as folder:
        code = f"from benchmarks.selection.inside import choose; choose({seconds})"
        found = json.loads(Site(Path(folder)).python(code))
    name = f"Choose 150 trials from 2,000 recordings of {seconds:g} s"
    yield Figure(name, found["choosing"], "s", at_most=180, beside="each against all of its sex")
    yield Figure("Processor time for it", found["busy"], "s")
    yield Figure("Drop a candidate and find the next", 1000 * found["dropping"], "ms", at_most=300)
