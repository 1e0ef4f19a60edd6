import argparse
import sys
from collections import Counter
from pathlib import Path

from engine.formats.pairs import read_pairs
from engine.formats.writing import write_scores
from engine.systems.catalogue import STARTERS, load_model
from hasr.cli.progress_bar import progress_bar
from hasr.cli.results import as_lines, check_destination, credit
from hasr.folders import cache_folder
from hasr.machines.effort import describe_effort, measured_effort


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=f"a model file, or a starter: {', '.join(STARTERS)}")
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


def run(options: argparse.Namespace) -> None:
    model = load_model(options.model)
    if options.summed:
        model = model.with_summed(enrol=options.summed != "test", test=options.summed != "enrol")
    trials, pairs = read_pairs(options.trials, options.recordings)
    if options.out:
        check_destination(options.out, [options.trials, options.recordings, Path(options.model)])
    with progress_bar() as progress, measured_effort() as effort:
        verdicts = model.score(pairs, cache=cache_folder(), progress=progress)

    causes = Counter(verdict.cause for verdict in verdicts if verdict.cause)
    shared = sum(verdict.shared_speaker for verdict in verdicts)
    extra = {"cause": [verdict.cause for verdict in verdicts]} if causes else {}
    if shared:
        extra["shared_speaker"] = ["yes" if verdict.shared_speaker else "no" for verdict in verdicts]
    llrs = [verdict.llr for verdict in verdicts]
    threshold = model.thresholds[options.threshold]
    write_scores(options.out or sys.stdout, trials, llrs, threshold=threshold, extra=extra)

    notes = [f"Scored {len(verdicts) - causes.total():,} of {len(verdicts):,} trials."]
    notes += [f"No decision on {count:,} ({cause})." for cause, count in causes.most_common(10)]
    if shared:
        notes.append(f"{shared:,} trials name a speaker that the model was trained on, which flatters it.")
    if options.out and options.out.is_file():
        description = {"Model": options.model, **model.describe(), "Trials": " ".join(notes)}
        description["Threshold of this run"] = f"A log likelihood ratio of {threshold:.2f}."
        description |= describe_effort([effort], "Processing")
        beside = options.out.with_name(f"{options.out.name}.description.txt")
        beside.write_text(as_lines(description) + "\n", encoding="utf-8")
        notes.append(f"The system description is in {beside}.")
    print(*notes, credit(options.model, model), sep="\n", file=sys.stderr)
