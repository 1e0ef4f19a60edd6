"""The one way to say that input is at fault, shown alike by pages and commands."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    cause: str
    file: str = ""
    row: int | None = None  # as the user's editor numbers it, from 1

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"row {self.row}" if self.row else ""]))
        return f"{place}: {self.cause}" if place else self.cause


class InputError(Exception):
    """Input that the user can correct. Give one cause, or every problem that was found."""

    def __init__(self, problems: str | Iterable[Problem], file: str = "", row: int | None = None) -> None:
        self.problems = [Problem(problems, file, row)] if isinstance(problems, str) else list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))
