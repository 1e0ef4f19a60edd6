"""One large run on one one-core worker and on two, which share PostgreSQL, Redis and the data folder."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.figures import Figure
from benchmarks.services import postgres_and_redis
from benchmarks.site import Site


def measure(parts: list[str]) -> Iterator[Figure]:
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder, postgres_and_redis() as environment:
        site = Site(Path(folder), environment)
        size = site.python("from benchmarks.workers.inside import fill; fill()").strip()
        one, two = (timed_run(site, cores[:count]) for count in (1, 2))
    yield Figure(f"One worker, {size}, nothing cached", one["seconds"], "s", beside=f"{one['parts']} parts")
    yield Figure("Two workers", two["seconds"], "s")
    busy = " and ".join(f"{seconds:.1f}" for seconds in two["busy"])
    yield Figure("Processor time of the one worker", one["busy"][0], "s", beside=f"of the two: {busy} s")
    yield Figure("Two workers against one", one["seconds"] / two["seconds"], "x", at_least=1.7)
    difference = max(abs(a - b) for a, b in zip(one["scores"], two["scores"], strict=True))
    yield Figure("Largest difference between their scores", difference, at_most=0)


def timed_run(site: Site, cores: list[int]) -> dict[str, Any]:
    shutil.rmtree(site.folder / "cache", ignore_errors=True)
    workers = []
    try:
        for core in cores:
            workers.append(site.spawn("worker", "--lane", "long"))
            os.sched_setaffinity(workers[-1].pid, {core})
        pids = [worker.pid for worker in workers]
        return json.loads(site.python(f"from benchmarks.workers.inside import run; run({pids})"))
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
