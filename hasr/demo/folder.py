"""The demo's own data folder, beside the real one. Free of Django, which is started only afterwards."""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.errors import InputError
from engine.folders import data_folder

REAL_SERVICES = ("DATABASE_URL", "REDIS_URL", "HASR_URL")


def links_file() -> Path:
    """Written last, so a folder without it was never shown to anyone."""
    return data_folder() / "links.json"


@contextmanager
def enter_demo_folder(speech_table: Path | None, fresh: bool) -> Iterator[None]:
    """Point this process and its children away from the real installation. Each corpus has its own demo."""
    for name in REAL_SERVICES:
        if os.environ.pop(name, ""):
            print(f"The demo ignores {name}, which is for hasr serve.", file=sys.stderr)
    kind = f"speech-{hashlib.sha256(bytes(speech_table)).hexdigest()[:8]}" if speech_table else "synthetic"
    folder = Path(f"{data_folder().resolve()}-demo") / kind
    os.environ["HASR_DATA"] = str(folder)
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError("This demo is already running. Stop it first.") from None
        if folder.exists() and (fresh or not links_file().exists()):
            shutil.rmtree(folder)
        yield
