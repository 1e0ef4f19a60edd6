"""`hasr metrics`: a score file's errors and costs, with 95% intervals."""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from engine.errors import InputError
from engine.evaluation.metrics import COSTS, Cost
from engine.evaluation.score_lists import ListSummary, summarise_list
from engine.evaluation.summary import Summary
from engine.formats.joining import read_keyed_scores
from engine.formats.layouts import FORMATS
from engine.formats.trials import ROLES, Reading
from hasr.cli.assignments import assignment
from hasr.cli.progress_bar import progress_bar

LABELS = {
    "miss_rate": "Miss rate",
    "false_alarm_rate": "False alarm rate",
    "error_rate": "Error rate",
    "balanced_error": "Balanced error",
    "d_prime": "d-prime",
    "criterion": "Criterion",
    "eer": "EER (convex hull)",
    "auc": "AUC",
    "cllr": "Cllr",
    "min_cllr": "minCllr",
}
PERCENTAGES = {"miss_rate", "false_alarm_rate", "error_rate", "balanced_error", "eer"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scores", type=Path, metavar="SCORES", help="scores or decisions, of one judge or several")
    add("--key", type=Path, metavar="TRIALS", help="the answers, if SCORES lacks them")
    add("--json", action="store_true", help="print one JSON object")
    add("--cost", nargs=3, type=float, metavar=("CMISS", "CFA", "PTAR"), help="also give DCF at these costs")
    add("--raw", action="store_true", help="the scores are not log likelihood ratios: no Cllr or actual DCF")
    add = parser.add_argument_group("if the file is not read as you meant").add_argument
    add("--format", choices=FORMATS, default="", metavar="NAME", help=", ".join(FORMATS))
    add(
        "--column",
        type=assignment,
        action="append",
        default=[],
        metavar="ROLE=HEADING",
        help=", ".join(ROLES),
    )
    add(
        "--keep",
        type=assignment,
        action="append",
        default=[],
        metavar="HEADING=VALUE",
        help="only these rows",
    )
    add(
        "--same",
        action="extend",
        nargs="+",
        default=[],
        metavar="VALUE",
        help="ratings or words that mean same",
    )
    add("--reverse", action="store_true", help="lower scores mean same")


def run(options: argparse.Namespace) -> None:
    columns = dict(options.column)
    if strange := columns.keys() - ROLES.keys():
        raise InputError(f"no column plays the role {min(strange)!r}; choose from {', '.join(ROLES)}")
    keep = {heading: [v for h, v in options.keep if h == heading] for heading, _ in options.keep}
    reading = Reading(options.format, columns, keep, options.same, options.reverse)
    costs = COSTS | ({"own": Cost(*options.cost)} if options.cost else {})
    with progress_bar() as progress:
        rows = read_keyed_scores(options.scores, options.key, reading)
        found = summarise_list(rows, costs, llrs=not options.raw, progress=progress)
    if options.json:
        judges = {name: asdict(summary) for name, summary in found.judges.items()}
        print(json.dumps({**asdict(found.pooled), "judges": judges, "notes": found.notes}, allow_nan=False))
    else:
        print("\n".join(_lines(found)))


def _lines(found: ListSummary) -> Iterator[str]:
    pooled, several = found.pooled, len(found.judges) > 1
    if several:
        yield from _judge_table(found.judges)
        yield f"\nAll {len(found.judges)} judges pooled"
    yield f"{'Misses':<20}{pooled.misses:,} of {pooled.same:,} same-speaker trials"
    yield f"{'False alarms':<20}{pooled.false_alarms:,} of {pooled.different:,} different-speaker trials"
    if pooled.undecided:
        yield f"{'No decision':<20}{pooled.undecided:,}, left out of these"
    yield f"\n{'':<20}{'Value':>9}   95% interval"
    for name, label in LABELS.items():
        yield _figure_line(label, name, getattr(pooled, name), pooled)
    for cost in pooled.min_dcf:
        yield _figure_line(f"Minimum DCF {cost}", f"min_dcf.{cost}", pooled.min_dcf[cost], pooled)
        yield _figure_line(f"Actual DCF {cost}", f"act_dcf.{cost}", pooled.act_dcf[cost], pooled)
    yield ""
    if pooled.cllr is not None:
        yield "Cllr and actual DCF take the scores as natural-log likelihood ratios."
    yield from map(_printable, found.notes)


def _figure_line(label: str, name: str, value: float | None, summary: Summary) -> str:
    low, high = (_shown(name, bound, "no limit") for bound in summary.intervals[name])
    return f"{label:<20}{_shown(name, value):>9}" + ("" if value is None else f"   {low} to {high}")


def _judge_table(judges: dict[str, Summary]) -> Iterator[str]:
    figures = ["eer", "cllr", "min_cllr"]
    table = [
        ["Judge", "Misses", "False alarms", "No decision", "EER", "Cllr", "minCllr", "EER, 95% interval"]
    ]
    for name, one in judges.items():
        counts = f"{one.misses}/{one.same}", f"{one.false_alarms}/{one.different}", str(one.undecided)
        bounds = "" if one.eer is None else " to ".join(_shown("eer", end) for end in one.intervals["eer"])
        table.append([_printable(name), *counts, *(_shown(f, getattr(one, f)) for f in figures), bounds])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for name, *cells in table:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _shown(name: str, value: float | None, otherwise: str = "undefined") -> str:
    if value is None:
        return otherwise
    return f"{value:.2%}" if name in PERCENTAGES else f"{value:.4f}"


def _printable(text: str) -> str:
    """A judge's name must not steer the terminal, nor fail in its encoding."""
    plain = "".join(letter if letter.isprintable() else " " for letter in text)
    return plain.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding)
