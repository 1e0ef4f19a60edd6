"""SIGKILL at random moments during answers, imports, training and runs. Parts: sqlite, postgres."""

import asyncio
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from benchmarks.crowd import SimulatedListener, Tally
from benchmarks.figures import Figure
from benchmarks.services import Postgres, Redis
from benchmarks.site import Site

KILLS_A_STACK = 25
SECONDS_BETWEEN_KILLS = (2, 9)
LISTENERS = 10
SECONDS_A_TRIAL = 1
INSIDE = "from benchmarks.crashes.inside import work; "


def measure(parts: list[str]) -> Iterator[Figure]:
    for stack in parts or ["sqlite", "postgres"]:
        with ExitStack() as held:
            folder = Path(held.enter_context(tempfile.TemporaryDirectory()))
            broker, environment = None, {}
            if stack == "postgres":
                broker = held.enter_context(Redis())
                database_url = held.enter_context(Postgres()).new_database_url()
                environment = {"DATABASE_URL": database_url, "REDIS_URL": broker.url}
            with Site(folder / "disturbed", environment) as site:
                site.python("from benchmarks.crowd.inside import open_long_study; open_long_study(600, 0)")
                tally, killer = Tally(), Killer(site, broker)
                disturbed = asyncio.run(work_under_fire(site, tally, killer))
                lost, doubled = tally.lost_and_doubled(site)
            rounds = len(disturbed["results"])
            with Site(folder / "calm") as site:
                calm = json.loads(site.python(f"{INSIDE}work({rounds})"))

        yield Figure(
            f"{stack}: kills", killer.victims.total(), at_least=KILLS_A_STACK, beside=listed(killer.victims)
        )
        yield Figure(
            f"{stack}: kinds of job under way at a kill",
            len(killer.during),
            at_least=3,
            beside=listed(killer.during),
        )
        yield Figure(f"{stack}: jobs that were started again", disturbed["restarted"], at_least=1)
        yield Figure(f"{stack}: jobs stopped after five deaths, and tried again", disturbed["given_up"])
        beside = f"of {len(tally.answer_seconds):,}; {tally.errors.total():,} requests were cut off"
        yield Figure(f"{stack}: acknowledged answers lost", lost, at_most=0, beside=beside)
        yield Figure(f"{stack}: answers doubled", doubled, at_most=0)
        differing = sum(a != b for a, b in zip(disturbed["results"], calm["results"], strict=True))
        beside = f"of {rounds} rounds of import, training and run"
        yield Figure(f"{stack}: results unlike the undisturbed ones", differing, at_most=0, beside=beside)
        beside = f"in {disturbed['looks']:,} looks"
        yield Figure(f"{stack}: half-written things seen", disturbed["partial"], at_most=0, beside=beside)
        yield Figure(f"{stack}: hidden leftovers at the end", disturbed["leftovers"], at_most=0)


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common())


class Killer:
    def __init__(self, site: Site, broker: Redis | None) -> None:
        self.site, self.broker = site, broker
        self.random = random.Random(0)
        self.victims: Counter[str] = Counter()
        self.during: Counter[str] = Counter()

    async def strike(self) -> None:
        await asyncio.sleep(self.random.uniform(*SECONDS_BETWEEN_KILLS))
        victims = ["web server", "workers", "everything", *(["Redis"] if self.broker else [])]
        victim = victims[self.victims.total() % len(victims)]
        self.during[(self.site.folder / "phase").read_text()] += 1
        self.victims[victim] += 1
        if victim == "Redis" and self.broker:
            self.broker.kill()
            await asyncio.sleep(1)
            await asyncio.to_thread(self.broker.start)
            return
        supervisor = psutil.Process(self.site.process.pid)
        for process in [supervisor] * (victim == "everything") + supervisor.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if victim == "everything" or ("worker" in process.cmdline()) == (victim == "workers"):
                    process.kill()
        if victim == "everything":
            self.site.process.wait()
            await asyncio.sleep(1)
            await asyncio.to_thread(self.site.start)


async def work_under_fire(site: Site, tally: Tally, killer: Killer) -> dict:
    links = site.python(f"from benchmarks.crowd.inside import join; join({LISTENERS})").split()
    listeners = [SimulatedListener(site, link, tally) for link in links]
    for listener in listeners:
        await listener.arrive()

    async def keep_answering(listener: SimulatedListener) -> None:
        async with listener.browser:
            while killer.victims.total() < KILLS_A_STACK:
                await listener.judge(SECONDS_A_TRIAL)

    async def keep_killing() -> None:
        while not (site.folder / "phase").exists():
            await asyncio.sleep(0.1)
        for _ in range(KILLS_A_STACK):
            await killer.strike()
        (site.folder / "enough").touch()

    working = asyncio.create_task(asyncio.to_thread(site.python, f"{INSIDE}work()"))
    await asyncio.gather(working, keep_killing(), *map(keep_answering, listeners))
    return json.loads(working.result())
