"""Database rows as lines of JSON, which either database can read back."""

import base64
import io
import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, models

ROWS_PER_BATCH = 5000
# Migrating fills these again, and nothing refers to them.
REGENERATED_APPS = ("auth", "contenttypes")

Table = type[models.Model]


def tables(apps: Apps) -> list[Table]:
    every = apps.get_models(include_auto_created=True)
    return [
        table for table in every if table._meta.app_label not in REGENERATED_APPS and not table._meta.proxy
    ]


@contextmanager
def snapshot() -> Iterator[None]:
    """One consistent view that blocks no writer. `atomic` would take SQLite's write lock."""
    on_postgres = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if on_postgres else "BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump_rows(table: Table, file: IO[bytes]) -> None:
    """The first line names the fields; each later one is a batch of rows."""
    names = [field.attname for field in table._meta.concrete_fields]
    rows = table._base_manager.order_by("pk").values_list(*names).iterator(ROWS_PER_BATCH)
    for line in itertools.chain([names], iter(lambda: list(itertools.islice(rows, ROWS_PER_BATCH)), [])):
        file.write(json.dumps(line, default=_as_text).encode() + b"\n")


def load_rows(table: Table, file: IO[bytes]) -> None:
    """By plain INSERT, since saving through a model would stamp new dates on old rows."""
    lines = io.TextIOWrapper(file, encoding="ascii")
    by_name = {field.attname: field for field in table._meta.concrete_fields}
    fields = [by_name[name] for name in json.loads(next(lines))]
    quote = connection.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    insert = (
        f"INSERT INTO {quote(table._meta.db_table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    )
    with connection.cursor() as cursor:
        for line in lines:
            batch = [
                [
                    field.get_db_prep_save(field.to_python(value), cursor.db)
                    for field, value in zip(fields, row, strict=True)
                ]
                for row in json.loads(line)
            ]
            cursor.executemany(insert, batch)
        for statement in connection.ops.sequence_reset_sql(no_style(), [table]):
            cursor.execute(statement)


def _as_text(value: Any) -> str:
    """In the forms that each field's `to_python` reads."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
