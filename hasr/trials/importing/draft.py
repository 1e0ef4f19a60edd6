"""An import that has been read but not stored."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError, Problem
from engine.formats.files import AudioFiles
from engine.formats.layouts import FORMATS
from engine.formats.problems import Problems, quoted
from engine.formats.survey import Survey, survey
from engine.formats.tables import Table
from engine.formats.trials import Reading, TrialList, arrange, interpret
from engine.progress import Progress
from hasr.accounts.models import User
from hasr.corpus.models import Collection
from hasr.corpus.staging import Staging
from hasr.trials.importing.choices import DOUBTS, Choices
from hasr.trials.models import TrialSet

_ROWS_SHOWN = 5
_FEW_VALUES = 12


@dataclass(frozen=True)
class Plan:
    write: Callable[[Staging, Progress], TrialSet | Collection]
    conclude: Callable[[User | None], object] = lambda user: None  # in the transaction that reveals it


class Draft:
    """`names` are the files to look through for tables; by default, all under the root."""

    def __init__(
        self,
        files: AudioFiles,
        choices: Choices,
        trial_set: TrialSet | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        self.files, self.choices, self.trial_set, self._names = files, choices, trial_set, names
        self.problems = Problems()
        self.doubts: dict[str, Problems] = defaultdict(Problems)
        self.facts: dict[str, str] = {}
        self.tables: dict[str, dict[str, Any]] = {}  # "list" and "recordings": the ones that can be corrected
        self.automatic: dict[str, Any] = {}  # what was worked out, by the name of the choice
        self.multichannel = False
        self.shows_key = False

    @cached_property
    def survey(self) -> Survey:
        return survey(self.files.root, self.files.everything if self._names is None else self._names)

    def path(self, name: str) -> Path:
        if self.files.confined and name not in self.files.everything:
            raise InputError(f"{quoted(name)} is not among the uploaded files")
        return self.files.root / name

    def one_of(self, candidates: Sequence[str], what: str) -> str:
        if len(candidates) != 1:
            listed = ", ".join(map(quoted, candidates[:10]))
            raise InputError(f"Choose which is the {what}: {listed}." if listed else f"There is no {what}.")
        return candidates[0]

    def read_list(self, name: str, *, scores: bool = False, reading: Reading | None = None) -> TrialList:
        """The main list, read with the user's corrections and shown; or, given `reading`, a further one."""
        main = self.choices.reading
        path = self.path(name)
        found = arrange(path, reading or main, scores=scores, file=self.files.name(path))
        if reading is None:
            self.automatic |= {"table": name, "format": found.format}
            self.show("list", found.table, found.roles, FORMATS[found.format])
        self.shows_key |= "answer" in found.roles
        trials = interpret(found, reading or main, self.problems)
        if reading is None and main.keep:
            kept = "; ".join(f"{heading} is {' or '.join(values)}" for heading, values in main.keep.items())
            self.facts["Rows kept"] = f"those where {kept}"
        return trials

    def show(self, slot: str, table: Table, roles: Mapping[str, str], format: str) -> None:
        role_of = {heading: role for role, heading in roles.items()}
        few = {h: cells for h, cells in table.columns.items() if len(set(cells[:2000])) <= _FEW_VALUES}
        values = {heading: Counter(cells) for heading, cells in few.items()}
        self.tables[slot] = {
            "file": table.file,
            "description": f"{format}, as {table.description}; {len(table):,} rows",
            "columns": [(heading, role_of.get(heading, "")) for heading in table.columns],
            "rows": [
                [int(row), *(cells[i][:100] for cells in table.columns.values())]
                for i, row in enumerate(table.rows[:_ROWS_SHOWN])
            ],
            "values": [
                (h, sorted(counts.items())) for h, counts in values.items() if len(counts) <= _FEW_VALUES
            ],
        }

    def count_answers(self, answers: NDArray[np.int8] | None) -> None:
        if answers is None:
            self.facts["Key"] = "none; it can be uploaded later"
        else:
            unscored, different, same = np.bincount(answers + 1, minlength=3)
            self.facts["Key"] = f"{same:,} same, {different:,} different, {unscored:,} not scored"

    def unused_tables(self) -> set[str]:
        used = [self.automatic.get("table"), self.automatic.get("key"), *self.automatic.get("corpora", ())]
        return {*self.survey.lists, *self.survey.corpora}.difference(used)

    def obstacles(self) -> list[Problem]:
        """What stops the import: every problem, and every doubt that the user has not accepted."""
        return self.problems.listed() + [
            problem for kind in self.open_doubts() for problem in self.doubts[kind].listed()
        ]

    def open_doubts(self) -> list[str]:
        return [kind for kind in DOUBTS if self.doubts[kind] and kind not in self.choices.accept]

    def preview(self) -> dict[str, Any]:
        """All that the user is shown, as JSON."""
        doubts = [(kind, *DOUBTS[kind]) for kind in DOUBTS if self.doubts[kind]]
        return {
            "facts": list(self.facts.items()),
            "tables": self.tables,
            "automatic": self.automatic,
            "survey": asdict(self.survey),
            "has_audio": self.files.confined and bool(self.files.audio),
            "multichannel": self.multichannel,
            "shows_key": self.shows_key,
            "problems": [asdict(problem) for problem in self.problems.listed()],
            "doubts": [
                {
                    "kind": kind,
                    "title": title,
                    "consent": consent,
                    "problems": [*map(asdict, self.doubts[kind].listed())],
                }
                for kind, title, consent in doubts
            ],
        }
