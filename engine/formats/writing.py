"""Writing trial lists, keys and scores in any known format."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError
from engine.formats.cells import UNKNOWN
from engine.formats.ids import split_channel
from engine.formats.layouts import FORMATS, LAYOUTS, Layout
from engine.formats.problems import quoted
from engine.formats.tables import as_cell, write_table
from engine.formats.trials import TrialList

# What NIST's formats need and a list may not say.
_DEFAULTS = {"train type": "1conv4w", "adaptation": "n", "test type": "1conv4w", "sex": "u"}
_FLAG_COUNTS = {"sre08-key": 8, "sre10-key": 9}


def write_scores(
    target: Any,
    trials: TrialList,
    scores: Sequence[float | None],
    *,
    threshold: float | None = 0,
    extra: dict[str, list[str]] | None = None,
    format: str = "table",
) -> None:
    """Write a system's scores for `trials`, deciding "same" from `threshold` up, if there is one."""
    score = np.array(scores, np.float64)
    decision = None
    if threshold is not None:
        decision = np.where(np.isnan(score), UNKNOWN, score >= threshold).astype(np.int8)
    scored = replace(trials, score=score, decision=decision, conditions=trials.conditions | (extra or {}))
    write_trials(target, scored, format)


def write_trials(target: Any, trials: TrialList, format: str = "table") -> None:
    """Write to a path or a text stream, with as much of what `trials` holds as the format has room for."""
    if format not in FORMATS:
        raise InputError(f"there is no format {quoted(format)}; choose from {', '.join(FORMATS)}")
    if format == "table":
        columns = _table_columns(trials)
        write_table(target, list(columns), zip(*columns.values(), strict=True))
    elif isinstance(target, Path):
        target.write_text(_as_text(trials, format), encoding="utf-8", newline="")
    else:
        target.write(_as_text(trials, format))


def _table_columns(trials: TrialList) -> dict[str, Sequence[object]]:
    columns: dict[str, Sequence[object] | None] = {
        "enrol": trials.enrol,
        "test": trials.test,
        "score": None if trials.score is None else trials.score.tolist(),
        "decision": _words(trials.decision, ("different", "same")),
        "answer": _words(trials.answer, ("different", "same")),
        "scored": _words(trials.scored, ("no", "yes")),
        "judge": trials.judge,
        "trial": trials.trial,
        "enrol_speaker": trials.enrol_speaker,
        "test_speaker": trials.test_speaker,
    }
    present = {name: column for name, column in columns.items() if column is not None}
    for name, cells in trials.conditions.items():
        present[f"{name} (condition)" if name in present else name] = cells
    return present


def _words(labels: NDArray[Any] | None, words: tuple[str, str]) -> list[str] | None:
    return None if labels is None else np.array([*words, ""], object)[labels.astype(np.int8)].tolist()


def _as_text(trials: TrialList, format: str) -> str:
    layout = LAYOUTS[format]
    if trials.judge and len(set(trials.judge)) > 1:
        raise InputError(f"{layout.title} has room for one judge only; write a table")
    if trials.scored is not None and "scored" not in layout.fields and "score" not in layout.fields:
        # Such a key can only say "not scored" by leaving the trial out.
        keyed = trials.answer is not None and "answer" in layout.fields
        trials = trials.take(np.flatnonzero(trials.scored)) if keyed else trials
    fields = layout.fields[:3] if format == "kaldi-scores" else layout.fields
    columns = [_field(trials, name, layout) for name in fields]
    if layout.optional and fields[-1] == "answer" and not any(columns[-1]):
        columns.pop()
    for name, column in zip(fields, columns, strict=False):
        _check_cells(name, column, layout)
    header = list(layout.header[: len(columns)])
    if layout.has_flags:
        flags = {name: cells for name, cells in trials.conditions.items() if set(cells) <= {"Y", "N"}}
        filler = {f"condition {i + 1}": ["N"] * len(trials) for i in range(len(flags), _FLAG_COUNTS[format])}
        flags = dict([*flags.items(), *filler.items()][: _FLAG_COUNTS[format]])
        columns += flags.values()
        header += [re.sub(r"[^\w ]", "_", name) for name in flags if header]
    rows: Any = zip(*columns, strict=True)
    if format == "alize-ndx":
        models: dict[str, list[str]] = {}
        for test, model in rows:
            models.setdefault(test, []).append(model)
        rows = ([test, *names] for test, names in models.items())
    return "".join(layout.separator.join(row) + "\n" for row in [*filter(None, [header]), *rows])


def _field(trials: TrialList, name: str, layout: Layout) -> list[str]:
    empty = [""] * len(trials)
    if name in ("enrol", "test", "side", "test:side"):
        ids = trials.enrol if name == "enrol" else trials.test
        spelt = {text: str(as_cell(_id_field(text, name, layout))) for text in set(ids)}
        return [spelt[text] for text in ids]
    if name in ("answer", "decision"):
        return _words(getattr(trials, name), layout.words) or empty
    if name == "scored":
        return _words(trials.scored, ("N", "Y")) or ["Y"] * len(trials)
    if name == "score":
        return empty if trials.score is None else list(map(repr, trials.score.tolist()))
    given = [cell or _DEFAULTS[name] for cell in trials.conditions.get(name, empty)]
    if name == "sex":
        given = [cell[0].upper() if layout.fields[0] == "sex" else cell[0].lower() for cell in given]
    return given


def _id_field(text: str, name: str, layout: Layout) -> str:
    file, channel = split_channel(text)
    side = chr(ord("a") + (channel or 0))
    if name == "side":
        return side.upper() if layout.fields[-1] == "side" else side
    if name == "test:side":
        return f"{file}:{side.upper()}"
    return file if name == "test" and "side" in layout.fields else text


def _check_cells(name: str, column: list[str], layout: Layout) -> None:
    if "" in column:
        raise InputError(f"{layout.title} needs a {name} for every trial, and some have none; write a table")
    breaks = re.compile(r'^["#]|\s' if layout.separator == " " else rf'^["#]|[\r\n{layout.separator}]')
    if name != "score" and (cell := next(filter(breaks.search, set(column)), None)):
        raise InputError(f"{layout.title} cannot hold the {name} {quoted(cell)}; write a table")
