"""A server with simulated results, and a researcher who is signed in to it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

from benchmarks.site import Site

FILLING = "from benchmarks.reports.filling import *\n"


@dataclass(frozen=True)
class Reader:
    site: Site
    session: str
    set_pk: int

    def url(self, page: str = "") -> str:
        return f"{self.site.url}/reports/{self.set_pk}/{page}"

    def fetch(self, page: str = "", *, htmx: bool = True) -> tuple[float, str]:
        """The milliseconds that it took, and the text."""
        headers = {"Cookie": f"sessionid={self.session}"} | ({"HX-Request": "true"} if htmx else {})
        started = time.perf_counter()
        with urlopen(Request(self.url(page), headers=headers)) as response:
            text = response.read().decode(errors="replace")
        return 1000 * (time.perf_counter() - started), text

    def answer_once_more(self) -> None:
        """After this, nothing that the server has drawn can be used again."""
        self.site.python(f"{FILLING}answer_once_more({self.set_pk})")


@contextmanager
def reading(fill: str, *, with_worker: bool = False) -> Iterator[Reader]:
    """`fill` is a call of one of the functions in `filling` that gives a set's id."""
    with TemporaryDirectory() as folder:
        site = Site(Path(folder))
        set_pk, session = site.python(f"{FILLING}print({fill}, admin_session())").split()
        site.start(*[] if with_worker else ["--no-worker"])
        try:
            for _ in range(8):  # until every process has started
                urlopen(site.url).close()
            yield Reader(site, session, int(set_pk))
        finally:
            site.stop()
