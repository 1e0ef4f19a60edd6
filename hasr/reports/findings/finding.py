from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.errors import InputError
from hasr.reports.figures.sheet import Drawing
from hasr.reports.results.loading import Results
from hasr.reports.tables import Table


class NothingToShow(Exception):
    """The view does not apply to these results. The message says what it would need."""


@dataclass(frozen=True)
class Finding:
    sentence: str
    table: Table | None = None
    draw: Drawing | None = None
    notes: Sequence[str] = ()  # they go wherever the figure goes


@dataclass(frozen=True)
class View:
    slug: str
    section: str
    title: str
    explanation: str
    compute: Callable[[Results], Finding]
    needs_key: bool = True
    shows_machines: bool = True
    table_first: bool = False  # its numbers matter as much as its figure, so they are not folded away

    def find(self, results: Results) -> Finding:
        """A view that does not apply gives only a sentence."""
        if not len(results.answers):
            return Finding("Nobody has answered these trials yet.")
        if self.needs_key and not len(results.keyed.answers):
            return Finding("This needs a key, and none of the answered trials has one.")
        scope = results.keyed if len(results.keyed.answers) else results
        try:
            if not scope.shown:
                return Finding("None of the chosen judges answered these trials.")
            return self.compute(scope)
        except (NothingToShow, InputError) as reason:
            return Finding(str(reason))
