import shutil
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from django.conf import settings

from hasr.cli.stored import find_stored
from hasr.serving import migrate
from hasr.trials.exporting import EXPORTS, export
from hasr.trials.models import Judge, TrialSet


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "what", choices=EXPORTS, help="trials come without answers; an archive holds the audio"
    )
    parser.add_argument("set", help="by number or name")
    parser.add_argument(
        "--format", help="; ".join(f"{what}: {', '.join(names)}" for what, names in EXPORTS.items())
    )
    parser.add_argument("--judge", help="whose scores, by number or name; by default everyone's")
    parser.add_argument("--out", type=Path, help="by default standard output")


def run(options: Namespace) -> None:
    migrate()
    trial_set = find_stored(TrialSet, options.set)
    judge = find_stored(Judge, options.judge, trial_set.root.judges.all()) if options.judge else None
    # Written apart first, so that a refusal leaves an earlier file as it was.
    with tempfile.TemporaryFile(dir=settings.DATA_DIR) as whole:
        export(whole, trial_set, options.what, options.format or next(iter(EXPORTS[options.what])), judge)
        whole.seek(0)
        with options.out.open("wb") if options.out else nullcontext(sys.stdout.buffer) as target:
            shutil.copyfileobj(whole, target)
