import argparse
import sys
from collections import Counter
from pathlib import Path

from engine.errors import InputError
from engine.evaluation.score_lists import KIND_COLUMN
from engine.formats.pairs import read_pairs
from engine.formats.writing import write_scores
from engine.systems.description import describe_threshold
from engine.systems.verdicts import Verdict, counted_note
from hasr.cli.progress_bar import progress_bar
from hasr.cli.results import (
    MODEL_HELP,
    add_reference_argument,
    as_lines,
    check_destination,
    chosen_model,
    credit,
)
from hasr.folders import cache_folder
from hasr.machines.effort import describe_effort, measured_effort


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("--recordings", type=Path, help="without it, the trials name audio files")
    parser.add_argument("--trials", type=Path, required=True)
    parser.add_argument("--out", type=Path, metavar="SCORES", help="standard output if not given")
    parser.add_argument(
        "--threshold",
        choices=["default", "min-dcf"],
        default="default",
        help="decide at a log likelihood ratio of 0, or where the model's development trials cost least",
    )
    parser.add_argument(
        "--summed", choices=["enrol", "test", "both"], help="sides with two speakers on one channel"
    )
    add_reference_argument(parser)
    parser.add_argument(
        "--raw", action="store_true", help="write the system's own scores, before calibration"
    )


def run(options: argparse.Namespace) -> None:
    if options.raw and options.reference:
        raise InputError(
            "--raw gives the system's own scores, which no reference changes: leave one of them out"
        )
    model = chosen_model(options.model, options.reference)
    if options.summed:
        model = model.with_summed(enrol=options.summed != "test", test=options.summed != "enrol")
    trials, pairs = read_pairs(options.trials, options.recordings)
    if options.out:
        check_destination(
            options.out, [options.trials, options.recordings, options.reference, Path(options.model)]
        )
    with progress_bar() as progress, measured_effort() as effort:
        verdicts = model.score(pairs, cache=cache_folder(), progress=progress)

    is_raw = options.raw or not model.calibration
    threshold = None if is_raw else model.thresholds[options.threshold]
    scores = [verdict.raw if is_raw else verdict.llr for verdict in verdicts]
    extra = remark_columns(verdicts) | ({KIND_COLUMN: ["raw"] * len(verdicts)} if is_raw else {})
    write_scores(options.out or sys.stdout, trials, scores, threshold=threshold, extra=extra)

    causes = Counter(verdict.cause for verdict in verdicts if verdict.cause)
    remarks = Counter(note for verdict in verdicts for note in verdict.notes)
    shared = sum(verdict.shared_speaker for verdict in verdicts)
    notes = [f"Scored {len(verdicts) - causes.total():,} of {len(verdicts):,} trials."]
    notes += [f"No decision on {count:,} ({cause})." for cause, count in causes.most_common(10)]
    notes += [counted_note(note, count) for note, count in remarks.items()]
    if shared:
        notes.append(f"{shared:,} trials name a speaker that the model was trained on, which flatters it.")
    if options.out and options.out.is_file():
        description = {"Model": options.model, **model.describe(), "Trials": " ".join(notes)}
        description["Threshold of this run"] = describe_threshold(threshold)
        description |= describe_effort([effort], "Processing")
        beside = options.out.with_name(f"{options.out.name}.description.txt")
        beside.write_text(as_lines(description) + "\n", encoding="utf-8")
        notes.append(f"The system description is in {beside}.")
    print(*notes, credit(options.model, model), sep="\n", file=sys.stderr)


def remark_columns(verdicts: list[Verdict]) -> dict[str, list[str]]:
    """Only those columns that say something about some trial."""
    columns = {
        "cause": [verdict.cause for verdict in verdicts],
        "note": ["; ".join(verdict.notes) for verdict in verdicts],
        "shared_speaker": ["yes" if verdict.shared_speaker else "no" for verdict in verdicts],
    }
    return {name: cells for name, cells in columns.items() if set(cells) - {"", "no"}}
