"""Listeners' answers, while researchers ask the same server for its slowest reports without a pause."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from itertools import cycle

import aiohttp
import numpy as np

from benchmarks.crowd import SimulatedListener, Tally
from benchmarks.figures import Figure
from benchmarks.reports.reader import Reader, reading

LISTENERS, ANSWERS_EACH, SECONDS_BETWEEN = 10, 20, 1.0
SLOW_REQUESTS = ("views/calibration.pdf", "judgements.csv", "views/scores.png", "views/panels.svg")
CROWD = "from benchmarks.crowd.inside import *\n"


def measure() -> Iterator[Figure]:
    with reading("fill(200, 500)", with_worker=True) as reader:
        reader.site.python(f"{CROWD}open_long_study({ANSWERS_EACH + 1}, 0)")
        for researchers in (0, 1, 12):
            links, tally = reader.site.python(f"{CROWD}join({LISTENERS})").split(), Tally()
            statuses = asyncio.run(_side_by_side(reader, links, tally, researchers))
            taken = 1000 * np.array(tally.answer_seconds)
            beside = f"median {np.median(taken):.0f}; {statuses[200]} reports sent, {statuses[429]} put off"
            name = f"Answer beside {researchers} report requests, 95th percentile"
            yield Figure(name, float(np.percentile(taken, 95)), "ms", at_most=100, beside=beside)
            failed = tally.errors.total() + statuses.total() - statuses[200] - statuses[429]
            yield Figure(
                "  failed, lost or doubled", failed + sum(tally.lost_and_doubled(reader.site)), at_most=0
            )


async def _side_by_side(reader: Reader, links: list[str], tally: Tally, researchers: int) -> Counter[int]:
    statuses: Counter[int] = Counter()

    async def listen(link: str) -> None:
        listener = SimulatedListener(reader.site, link, tally)
        async with listener.browser:
            await listener.arrive()
            for _ in range(ANSWERS_EACH):
                await asyncio.sleep(listener.random.uniform(0, 2 * SECONDS_BETWEEN))
                await listener.answer(0)

    async def read(first: int) -> None:
        async with aiohttp.ClientSession(headers={"Cookie": f"sessionid={reader.session}"}) as browser:
            for page in cycle(np.roll(SLOW_REQUESTS, first)):
                async with browser.get(reader.url(page)) as reply:
                    async for _ in reply.content.iter_any():
                        pass
                statuses[reply.status] += 1
                await asyncio.sleep(int(reply.headers.get("Retry-After", 0)))
                if listening.done():
                    return

    listening = asyncio.gather(*map(listen, links))
    await asyncio.gather(listening, *map(read, range(researchers)))
    return statuses
