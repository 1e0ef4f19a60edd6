"""Gathering every problem of an input, so that the user mends them all in one go."""

from collections.abc import Iterator
from contextlib import contextmanager

from engine import limits
from engine.errors import InputError, Problem


class Problems:
    def __init__(self) -> None:
        self._listed: dict[Problem, None] = {}
        self._unlisted = 0

    def add(self, cause: str, file: str = "", row: int | None = None) -> None:
        if len(self._listed) < limits.PROBLEMS_LISTED:
            self._listed[Problem(cause, file, None if row is None else int(row))] = None
        else:
            self._unlisted += 1

    @contextmanager
    def gathering(self, file: str = "") -> Iterator[None]:
        """Note the problems that a step raises, and go on. `file` replaces the name that they give."""
        try:
            yield
        except InputError as error:
            for problem in error.problems:
                self.add(problem.cause, file or problem.file, problem.row)

    def __bool__(self) -> bool:
        return bool(self._listed)

    def listed(self) -> list[Problem]:
        listed = sorted(self._listed, key=lambda problem: (problem.file, problem.row or 0))
        return listed + ([Problem(f"and {self._unlisted:,} more like these")] if self._unlisted else [])

    def raise_any(self) -> None:
        if self:
            raise InputError(self.listed())


def quoted(text: str) -> str:
    """A user's value inside a message, cut short and with control characters made visible."""
    return repr(text if len(text) <= 80 else text[:77] + "...")
