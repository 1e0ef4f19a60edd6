"""Times to show reports. Each follows a new answer, so that no figure comes from a cache."""

import re
import shutil
import time
from collections.abc import Iterator
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.figures import Figure
from benchmarks.reports.reader import Reader, reading

SECTIONS = ("", "measures/", "together/")


def dashboard() -> Iterator[Figure]:
    with reading("fill(200, 500)") as reader, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.context.add_cookies([{"name": "sessionid", "value": reader.session, "url": reader.site.url}])
        page.goto(f"{reader.site.url}/reports/")
        shown, whole = [], []
        for _ in range(6):
            started = time.perf_counter()
            page.goto(reader.url())
            page.locator("#listeners svg").wait_for()
            page.evaluate("new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))")
            shown.append(time.perf_counter() - started)
            page.locator(".pending").last.wait_for(state="detached")
            whole.append(time.perf_counter() - started)
            reader.answer_once_more()
    yield Figure("Dashboard in Chromium, 200 by 500: first visit ever", shown[0], "s", at_most=1)
    yield Figure("  just after a new answer, median of 5", median(shown[1:]), "s", at_most=1)
    yield Figure("  until its slower views have followed", median(whole[1:]), "s")


def pages() -> Iterator[Figure]:
    with reading("fill(150, 40)") as reader:
        links = re.findall(r'href="/reports/\d+/((?:trials|judges)/[^"]+)"', reader.fetch()[1])
        named = dict(zip(("Overview", "Measures", "People with machines"), SECTIONS, strict=True))
        named |= {"A trial": links[0], "A judge": links[-1], "One view": "views/scores/"}
        named["Every judgement as CSV"] = "judgements.csv"
        rounds = []
        for _ in range(5):
            reader.answer_once_more()
            rounds.append([reader.fetch(page, htmx=False)[0] for page in named.values()])
        for name, taken in zip(named, zip(*rounds, strict=True), strict=True):
            yield Figure(f"{name}, 150 by 40", median(taken), "ms", at_most=300)
        yield from _following(reader, "150 by 40")


def million() -> Iterator[Figure]:
    with reading("fill_by_machine(1_000_000)") as reader:
        frame = min(reader.fetch(htmx=False)[0] for _ in range(3))
        yield Figure("A million trials: the page's frame", frame, "ms", at_most=300)
        yield Figure("  its lead sentence, first visit ever", reader.fetch()[0], "ms")
        yield from _following(reader, "a million trials")


def _following(reader: Reader, size: str) -> Iterator[Figure]:
    """The views that load after their page."""
    sections = "".join(reader.fetch(section)[1] for section in SECTIONS)
    slugs = re.findall(r'pending" id="([\w-]+)"', sections)
    taken = {slug: reader.fetch(f"views/{slug}/?fragment")[0] for slug in slugs}
    slowest = max(taken, key=taken.__getitem__)
    yield Figure(f"Views that follow their page, {size}: median", median(taken.values()), "ms")
    yield Figure("  the slowest", taken[slowest], "ms", beside=slowest)
