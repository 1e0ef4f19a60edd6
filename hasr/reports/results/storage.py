"""Arrays read from the database, kept on disk so that every process reads each row only once."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from numpy.typing import NDArray

from hasr.trials.models import TrialSet

FORMAT_VERSION = 1
Arrays = dict[str, NDArray[Any]]


def row_blocks(rows: QuerySet[Any, Any]) -> Iterator[list[tuple[Any, ...]]]:
    """The rows of a `values_list` as the driver gives them, which takes a third of the ORM's time."""
    with connection.chunked_cursor() as cursor:
        cursor.execute(*rows.query.sql_with_params())
        while block := cursor.fetchmany(20_000):
            yield block


def recall(root: TrialSet, name: str) -> Arrays:
    """Empty if nothing whole is kept."""
    with suppress(OSError, EOFError, BadZipFile), np.load(_file(root, name)) as stored:
        return dict(stored)
    return {}


def keep(root: TrialSet, name: str, arrays: Arrays) -> None:
    file = _file(root, name)
    with suppress(OSError):  # reports still work on a full disk, only more slowly
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as drafts:
            np.savez(Path(drafts, file.name), allow_pickle=False, **arrays)
            Path(drafts, file.name).replace(file)


def forget(root_pk: int) -> None:
    shutil.rmtree(folder(root_pk), ignore_errors=True)


def folder(root_pk: int) -> Path:
    return settings.CACHE_DIR / "reports" / str(root_pk)


def _file(root: TrialSet, name: str) -> Path:
    # With the time, since a restored or replaced database may give another set the same id.
    return folder(root.pk) / f"{name}-{root.created:%Y%m%d%H%M%S%f}-v{FORMAT_VERSION}.npz"
