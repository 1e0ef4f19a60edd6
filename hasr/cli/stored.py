"""Naming stored things on the command line."""

from typing import Any

from django.db.models import Model, QuerySet

from engine.errors import InputError
from engine.formats.problems import quoted


def find_stored(model: type[Model], wanted: str, among: QuerySet[Any] | None = None) -> Any:
    """By number or by name."""
    rows = model._default_manager.all() if among is None else among
    found = (wanted.isdecimal() and rows.filter(pk=wanted)) or rows.filter(name=wanted)
    if len(found) != 1:
        listed = "; ".join(f"{each.pk} “{each}”" for each in (found or rows).order_by("-pk")[:20]) or "none"
        how_many = "More than one" if found else "No"
        raise InputError(
            f"{how_many} {model._meta.verbose_name} is called {quoted(wanted)}. There are: {listed}."
        )
    return found[0]
