"""The real trial page in Chromium, at 10 Mbit/s and 40 ms, with a 3- and a 5-minute recording."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.figures import Figure
from benchmarks.site import Site

REPEATS = 5
LINE = {"offline": False, "latency": 40, "downloadThroughput": 10e6 / 8, "uploadThroughput": 10e6 / 8}
PAUSE_MILLISECONDS = 1500  # of listening before each answer


def measure(parts: list[str]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        site = Site(Path(folder))
        filling = f"from benchmarks.listening.study import print_links; print_links({REPEATS + 1})"
        links = json.loads(site.python(filling))
        with site:
            for part in parts or links:
                arguments = ["--disable-background-networking", "--autoplay-policy=no-user-gesture-required"]
                with playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=arguments
                ) as browser:
                    yield from _listen(browser, site.url + links[part], part)


def _listen(browser: Browser, link: str, part: str) -> Iterator[Figure]:
    openings = []
    for _ in range(REPEATS):
        with _first_trial(browser, link) as page:
            openings.append(page.evaluate("firstSound"))
    yield _figure(f"{part}: first sound after opening a trial", openings, 1, "; webMUSHRA 96.7 s")

    with _first_trial(browser, link) as page:
        answers = [_after_a_pause(page, "answerAndHearNext()") for _ in range(REPEATS)]
        yield _figure(f"{part}: next trial's sound after an answer", answers, 0.5)
        if part == "expert":
            yield from _zoom(page)
        page.evaluate("hearEverything()")
        yield _tab_memory(browser, f"{part}: the tab after {REPEATS + 1} trials, the last heard whole")


def _zoom(page: Page) -> Iterator[Figure]:
    def press(*actions: str) -> list[float]:
        return [page.evaluate(f"pressAndSeeSpectrogram('{action}')") for action in actions]

    page.evaluate("drawn()")
    zoomed, whole = [], []
    for _ in range(REPEATS):
        *closer, fitted = press("zoomIn", "zoomIn", "zoomIn", "later", "fit")
        zoomed += closer
        whole.append(fitted)
    yield _figure("expert: spectrogram of all 5 minutes", whole, 0.3)
    yield _figure("expert: spectrogram of a part", zoomed, 0.3)


@contextmanager
def _first_trial(browser: Browser, link: str) -> Iterator[Page]:
    """A new listener, who has fetched nothing of the trial page before."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.add_init_script(path=Path(__file__).with_name("stopwatch.js"))
        devtools = context.new_cdp_session(page)
        # Or the tab would keep a copy of every reply for the developer tools.
        devtools.send("Network.enable", {"maxTotalBufferSize": 1, "maxResourceBufferSize": 1})
        devtools.send("Network.emulateNetworkConditions", LINE)
        page.goto(link)
        page.get_by_role("button", name="Start").click()
        page.wait_for_selector("pair-player")
        yield page


def _after_a_pause(page: Page, expression: str) -> float:
    page.wait_for_timeout(PAUSE_MILLISECONDS)
    return page.evaluate(expression)


def _figure(name: str, seconds: list[float], at_most: float, peer: str = "") -> Figure:
    spread = f"median of {len(seconds)}, {min(seconds):.2f} to {max(seconds):.2f}"
    return Figure(name, median(seconds), "s", at_most=at_most, beside=spread + peer)


def _tab_memory(browser: Browser, name: str) -> Figure:
    """Of the largest renderer. Resident size counts in full the code that all of Chromium shares."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    renderers = [psutil.Process(one["id"]) for one in processes if one["type"] == "renderer"]
    memory = max((renderer.memory_full_info() for renderer in renderers), key=lambda used: used.rss)
    beside = f"resident, of which {memory.uss / 1e6:.0f} MB its own; webMUSHRA 1,750 MB"
    return Figure(name, memory.rss / 1e6, "MB", at_most=250, beside=beside)
