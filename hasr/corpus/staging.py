"""Writing many rows without holding up listeners, whose answers wait for SQLite's one writer."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db import connection, models
from django.db.transaction import atomic

from hasr.corpus.models import Imported

_SHORTEST_SECONDS, _LONGEST_SECONDS = 0.03, 0.25
_PAUSE_SECONDS = 0.02  # a waiting SQLite writer looks again at about this interval


@dataclass(frozen=True)
class Staging:
    """How something is written: hidden, in short transactions, and revealed when it is whole.

    With a token it stays hidden, so that several things can be revealed together.
    """

    token: str = ""
    transaction: Callable[[], AbstractContextManager[Any]] = atomic

    def begin(self, thing: Imported) -> None:
        thing.ready, thing.staged_by = False, self.token
        with self.transaction():
            thing.save()

    def finish(self, thing: Imported) -> None:
        if not self.token:
            thing.ready = True
            with self.transaction():
                thing.save(update_fields=["ready"])

    def in_batches(self, items: Iterable[Any], write: Callable[[list[Any]], object]) -> None:
        remaining, size, allowed = iter(items), 500, _SHORTEST_SECONDS
        shares_one_lock = connection.vendor == "sqlite" and not connection.in_atomic_block
        while batch := list(islice(remaining, size)):
            with self.transaction():
                started = time.perf_counter()
                write(batch)
                seconds = time.perf_counter() - started
            if shares_one_lock and len(batch) == size:
                # Each commit rewrites much of an index, so batches grow for as long as nobody waits.
                allowed *= 0.5 if _others_wrote_in_a_pause() else 1.3
                allowed = min(max(allowed, _SHORTEST_SECONDS), _LONGEST_SECONDS)
                size = max(500, round(size * min(2, allowed / seconds)))
            else:
                size = 20_000

    def insert(
        self, model: type[models.Model], fields: Sequence[str], rows: Iterable[tuple[Any, ...]]
    ) -> None:
        """Insert values that are ready for the database, without making an object of each row."""
        quote = connection.ops.quote_name
        target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, fields))})"

        def write(batch: list[tuple[Any, ...]]) -> None:
            with connection.cursor() as cursor, connection.wrap_database_errors:
                if connection.vendor == "postgresql":
                    with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                        for row in batch:
                            copy.write_row(row)
                else:
                    cursor.executemany(
                        f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})", batch
                    )

        self.in_batches(rows, write)

    def delete(self, rows: models.QuerySet[Any]) -> None:
        everything = rows.model._base_manager
        self.in_batches(
            list(rows.values_list("pk", flat=True)),
            lambda pks: everything.filter(pk__in=pks).only("pk").delete(),
        )


def _others_wrote_in_a_pause() -> bool:
    with connection.cursor() as cursor:
        before = cursor.execute("PRAGMA data_version").fetchone()
        time.sleep(_PAUSE_SECONDS)
        return cursor.execute("PRAGMA data_version").fetchone() != before


AT_ONCE = Staging()
