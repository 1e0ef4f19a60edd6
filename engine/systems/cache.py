"""Arrays kept on disk under a key made from everything that they depend on."""

import hashlib
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, TypeVar

import numpy as np
from numpy.typing import NDArray

from engine.recording import content_hash

Number = TypeVar("Number", bound=np.generic)

VERSION = 3  # raise it whenever the same audio and settings would give other arrays


def key_of(*inputs: object) -> str:
    return hashlib.sha256(repr((VERSION, inputs)).encode()).hexdigest()[:32]


def file_hash(path: Path) -> str:
    """The content hash, worked out again only when the file changes."""
    status = path.stat()
    return _remembered_hash(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=200_000)
def _remembered_hash(path: Path, *state: int) -> str:
    return content_hash(path)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that appears whole or not at all, even when several workers write it at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@dataclass(frozen=True)
class Cache:
    folder: Path

    def path(self, key: str) -> Path:
        return self.folder / "arrays" / key[:2] / f"{key}.npy"

    def get(self, key: str, compute: Callable[[], NDArray[Number]]) -> NDArray[Number]:
        try:
            return np.load(self.path(key))
        except (FileNotFoundError, EOFError, ValueError):  # absent, or cut short by a power failure
            array = compute()
        with replacing(self.path(key)) as file:
            np.save(file, array)
        return array


@contextmanager
def opened_cache(folder: Path | None) -> Iterator[Cache]:
    """Without a folder to keep, a temporary one still stops features from piling up in memory."""
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        yield Cache(folder)
    else:
        with tempfile.TemporaryDirectory(prefix="hasr-") as temporary:
            yield Cache(Path(temporary))
