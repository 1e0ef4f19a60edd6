"""Simulated listeners, who make the trial page's requests and remember what was acknowledged."""

import asyncio
import json
import random
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from benchmarks.site import Site

SECONDS_A_RANGE = 5
WAV_HEADER_BYTES = 44
FAILURES = (aiohttp.ClientError, TimeoutError)


@dataclass
class Tally:
    answer_seconds: list[float] = field(default_factory=list)
    audio_seconds: list[float] = field(default_factory=list)
    audio_bytes: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    acknowledged: dict[str, list[float]] = field(default_factory=dict)  # each listener's scores, in order

    def lost_and_doubled(self, site: Site) -> tuple[int, int]:
        """Against the judgements in the database. One that differs from what was sent counts as lost."""
        stored = json.loads(site.python("from benchmarks.crowd.inside import scores; scores()"))
        lost = doubled = 0
        for link, sent in self.acknowledged.items():
            lost += len(sent) - sum(a == b for a, b in zip(sent, stored[link], strict=False))
            doubled += max(0, len(stored[link]) - len(sent))
        return lost, doubled


class SimulatedListener:
    def __init__(self, site: Site, link: str, tally: Tally) -> None:
        self.link, self.tally = link, tally
        self.random = random.Random(link)
        self.scores = tally.acknowledged.setdefault(link, [])
        self.browser = aiohttp.ClientSession(
            site.url, cookie_jar=aiohttp.CookieJar(unsafe=True), timeout=aiohttp.ClientTimeout(15)
        )

    async def arrive(self) -> None:
        async with self.browser.get(self.link, raise_for_status=True) as page:
            await page.read()
            self.home = page.url.path
        self.token = next(cookie.value for cookie in self.browser.cookie_jar if cookie.key == "csrftoken")
        async with self.browser.get(f"{self.home}state/", raise_for_status=True) as reply:
            self.trial: dict[str, Any] = (await reply.json())["trial"]

    async def judge(self, seconds: float) -> None:
        await self.play(time.monotonic() + seconds)
        await self.answer(seconds)

    async def play(self, until: float) -> None:
        """Both sides at once, which is twice what a person does."""
        await asyncio.gather(*(self._play_side(url, until) for url in self.trial["audio"]))
        await asyncio.sleep(until - time.monotonic())

    async def _play_side(self, url: str, until: float) -> None:
        waveform, opening = await self._fetch(f"{url}?view=waveform"), await self._fetch(url, "0-")
        if not waveform or not opening:
            return
        size = int.from_bytes(opening[:WAV_HEADER_BYTES][-4:], "little")
        step = round(size / json.loads(waveform)["seconds"] * SECONDS_A_RANGE)
        while time.monotonic() + SECONDS_A_RANGE < until + 0.5:
            start = self.random.randrange(size - step)
            await self._fetch(url, f"{start}-{start + step - 1}")
            await asyncio.sleep(min(SECONDS_A_RANGE, until - time.monotonic()))

    async def _fetch(self, url: str, byte_range: str = "") -> bytes:
        started = time.perf_counter()
        headers = {"Range": f"bytes={byte_range}"} if byte_range else {}
        try:
            async with self.browser.get(url, headers=headers, raise_for_status=True) as reply:
                content = await reply.read()
        except FAILURES as error:
            self._note(error)
            return b""
        self.tally.audio_seconds.append(time.perf_counter() - started)
        self.tally.audio_bytes += len(content)
        return content

    async def answer(self, seconds: float) -> None:
        """Like the page, it sends the same answer until the server replies."""
        sign, confidence = self.random.choice((-1, 1)), self.random.randint(1, 5)
        fields = {
            "csrfmiddlewaretoken": self.token,
            "turn": self.trial["turn"],
            "decision": "same" if sign > 0 else "different",
            "confidence": str(confidence),
            "heard": json.dumps([[[0, seconds]]] * 2),
        }
        started = time.perf_counter()
        while True:
            try:
                async with self.browser.post(f"{self.home}answer/", data=fields) as reply:
                    if reply.status < 500:
                        self.trial = (await reply.json())["trial"]
                        break
                    reply.raise_for_status()
            except FAILURES as error:
                self._note(error)
                await asyncio.sleep(0.5)
        self.tally.answer_seconds.append(time.perf_counter() - started)
        self.scores.append(sign * (confidence - 0.5))

    def _note(self, error: Exception) -> None:
        self.tally.errors[str(getattr(error, "status", type(error).__name__))] += 1
