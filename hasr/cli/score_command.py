import argparse
import sys
from collections import Counter
from pathlib import Path

from engine.errors import InputError
from engine.formats.pairs import read_pairs
from engine.formats.writing import write_scores
from engine.systems.catalogue import STARTERS, load_model
from engine.systems.model import Model
from hasr.cli.progress_bar import progress_bar
from hasr.folders import cache_folder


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
    with progress_bar() as progress:
        verdicts = model.score(pairs, cache=cache_folder(), progress=progress)

    causes = Counter(verdict.cause for verdict in verdicts if verdict.cause)
    shared = sum(verdict.shared_speaker for verdict in verdicts)
    extra = {"cause": [verdict.cause for verdict in verdicts]} if causes else {}
    if shared:
        extra["shared_speaker"] = ["yes" if verdict.shared_speaker else "no" for verdict in verdicts]
    llrs = [verdict.llr for verdict in verdicts]
    write_scores(
        options.out or sys.stdout, trials, llrs, threshold=model.thresholds[options.threshold], extra=extra
    )

    notes = [f"Scored {len(verdicts) - causes.total():,} of {len(verdicts):,} trials."]
    notes += [f"No decision on {count:,} ({cause})" for cause, count in causes.most_common(10)]
    if shared:
        notes.append(f"{shared:,} trials name a speaker that the model was trained on, which flatters it.")
    print(*notes, credit(options.model, model), sep="\n", file=sys.stderr)


def credit(name: str, model: Model) -> str:
    which = f"the {name} starter" if name in STARTERS else f"{name} ({model.system})"
    return f"Model: {which}. {model.caveat}".rstrip()


def check_destination(out: Path, inputs: list[Path | None]) -> None:
    """Before the work, and not after it."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError("--out must name a file in a folder that exists", str(out))
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise InputError("--out would overwrite one of the inputs", str(out))
