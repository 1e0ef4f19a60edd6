"""Progress on standard error, so that standard output holds only results."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from engine.progress import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    layout = "{percentage:3.0f}% |{bar:24}| {elapsed} {desc}"
    seconds_between = 0.2 if sys.stderr.isatty() else 10
    with tqdm(
        total=1, bar_format=layout, delay=1, mininterval=seconds_between, miniters=0, leave=False
    ) as bar:

        def show(fraction: float, message: str) -> None:
            bar.set_description_str(message, refresh=False)
            bar.update(min(fraction, 1) - bar.n)

        yield show
