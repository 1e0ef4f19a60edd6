"""A recording's description, apart from its samples."""

import datetime
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Recording:
    """One channel of one span of an audio file. Unknown labels are empty."""

    name: str
    path: Path
    channel: int | None = None  # 0 is channel A; None when the user named none
    start: float | None = None  # seconds
    end: float | None = None
    speaker: str = ""
    sex: str = ""  # "f" or "m"
    session: str = ""
    source: str = ""
    date: datetime.date | None = None
    origin: str = ""  # for derived audio, the content hash of the file that it was first made from
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Pair:
    """What a system is asked: is the voice in `test` the one in `enrol`?"""

    enrol: tuple[Recording, ...]
    test: Recording


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
