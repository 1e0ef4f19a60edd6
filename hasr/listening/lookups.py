"""Queries that run for every range of audio. Building their SQL anew took most of each request's time."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from django.db import connection
from django.db.models import Model, QuerySet


class Lookup:
    """A query with one parameter, compiled once. `related` are the models of its select_related, in order."""

    def __init__(self, example: QuerySet[Any], *related: type[Model]) -> None:
        self._query = example.query
        self._models = (example.model, *related)

    @cached_property
    def _compiled(self) -> tuple[str, Any, Any]:
        compiler = self._query.clone().get_compiler(connection.alias)
        sql, _ = compiler.as_sql()
        return sql, compiler, compiler.get_converters([column for column, *_ in compiler.select])

    def rows(self, parameter: int | str) -> Iterator[list[Any]]:
        """One instance of each model for each row."""
        sql, compiler, converters = self._compiled
        with connection.cursor() as cursor:
            cursor.execute(sql, [parameter])
            found = cursor.fetchall()
        for values in map(iter, compiler.apply_converters(found, converters)):
            yield [
                model.from_db(connection.alias, (), list(islice(values, len(model._meta.concrete_fields))))
                for model in self._models
            ]
