"""A crowd of listeners while a system trains. Parts: sqlite, postgres, and any numbers of listeners."""

import asyncio
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np
import psutil

from benchmarks.crowd import SimulatedListener, Tally
from benchmarks.figures import Figure
from benchmarks.services import postgres_and_redis
from benchmarks.site import Site

TARGET_LISTENERS = 500
CROWDS = [500, 750, 1000, 1250, 1500, 2000, 3000]
SECONDS_A_TRIAL = 20
TRIALS_EACH = 3
TARGET_MS = 100


def measure(parts: list[str]) -> Iterator[Figure]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    crowds = [int(part) for part in parts if part.isdigit()] or CROWDS
    for stack in [part for part in parts if not part.isdigit()] or ["sqlite", "postgres"]:
        services: AbstractContextManager[dict[str, str]] = nullcontext({})
        if stack == "postgres":
            services = postgres_and_redis()
        with (
            tempfile.TemporaryDirectory() as folder,
            services as environment,
            Site(Path(folder), environment) as site,
        ):
            site.python("from benchmarks.crowd.inside import open_long_study; open_long_study(150, 2)")
            yield from growing_crowds(site, stack, crowds)


def growing_crowds(site: Site, stack: str, crowds: list[int]) -> Iterator[Figure]:
    """Stops after the first crowd that the site cannot carry."""
    for size in crowds:
        links = site.python(f"from benchmarks.crowd.inside import join; join({size})").split()
        site.python("from benchmarks.load.inside import keep_training; keep_training()")
        tally, before = Tally(), processor_seconds(site)
        seconds = asyncio.run(listen(site, links, tally))
        cores = {name: (used - before[name]) / seconds for name, used in processor_seconds(site).items()}
        site.python("from benchmarks.load.inside import check_training; check_training()")

        answers, audio = (1000 * np.array(each) for each in (tally.answer_seconds, tally.audio_seconds))
        name, is_target = f"{stack}, {size} listeners", size == TARGET_LISTENERS
        slow = float(np.percentile(answers, 95))
        beside = f"median {np.median(answers):.0f}, longest {answers.max():.0f}, of {len(answers):,}"
        yield Figure(
            f"{name}: answer, 95th percentile", slow, "ms", None, TARGET_MS if is_target else None, beside
        )
        beside = f"{len(audio):,} requests, {tally.audio_bytes / 1e9:.1f} GB"
        yield Figure(f"{name}: audio, 95th percentile", float(np.percentile(audio, 95)), "ms", beside=beside)
        beside = ", ".join(f"{part} {share:.2f}" for part, share in cores.items())
        yield Figure(f"{name}: cores in use", sum(cores.values()), beside=beside)
        errors, kinds = tally.errors.total(), str(dict(tally.errors) or "")
        yield Figure(f"{name}: errors", errors, at_most=0 if is_target else None, beside=kinds)
        yield Figure(f"{name}: answers lost or doubled", sum(tally.lost_and_doubled(site)), at_most=0)
        if slow > TARGET_MS or errors:
            return


async def listen(site: Site, links: list[str], tally: Tally) -> float:
    """Listeners arrive evenly during one trial's time, and all keep playing until the last has answered."""

    async def take_part(link: str, delay: float) -> None:
        await asyncio.sleep(delay)
        listener = SimulatedListener(site, link, tally)
        async with listener.browser:
            await listener.arrive()
            for _ in range(TRIALS_EACH):
                await listener.judge(SECONDS_A_TRIAL)
            await listener.play(started + SECONDS_A_TRIAL * (TRIALS_EACH + 1))

    started = time.monotonic()
    delays = np.random.default_rng(0).uniform(0, SECONDS_A_TRIAL, len(links))
    await asyncio.gather(*map(take_part, links, delays))
    return time.monotonic() - started


def processor_seconds(site: Site) -> dict[str, float]:
    used = {"server": 0.0, "workers": 0.0, "the crowd itself": time.process_time()}
    for process in psutil.Process(site.process.pid).children(recursive=True):
        used["workers" if "worker" in process.cmdline() else "server"] += sum(process.cpu_times()[:2])
    return used
