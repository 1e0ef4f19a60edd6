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
    def gathering(self) -> Iterator[None]:
        """Note the problems that a step raises, and go on to the next step."""
        try:
            yield
        except InputError as error:
            for problem in error.problems:
                self.add(problem.cause, problem.file, problem.row)

    def raise_any(self) -> None:
        if self._listed:
            listed = sorted(self._listed, key=lambda problem: (problem.file, problem.row or 0))
            more = [Problem(f"and {self._unlisted:,} more problems")] if self._unlisted else []
            raise InputError(listed + more)


def quoted(text: str) -> str:
    """A user's value inside a message, cut short and with control characters made visible."""
    return repr(text if len(text) <= 80 else text[:77] + "...")
