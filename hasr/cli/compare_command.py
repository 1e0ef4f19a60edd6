import argparse
import math
from collections.abc import Iterator
from pathlib import Path

from engine.formats.ids import split_channel
from engine.recording import Pair, Recording
from engine.systems.starters import default_starter
from engine.systems.verdicts import SAME_AUDIO, Verdict
from hasr.cli.results import MODEL_HELP, add_reference_argument, chosen_model, credit
from hasr.folders import cache_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="an audio file; add :A or :B to name a channel")
    parser.add_argument("second", metavar="B")
    parser.add_argument("--model", default=default_starter(), help=f"{MODEL_HELP} (default: %(default)s)")
    parser.add_argument("--summed", action="store_true", help="B is a call with two speakers on one channel")
    add_reference_argument(parser)


def run(options: argparse.Namespace) -> None:
    model = chosen_model(options.model, options.reference)
    if options.summed:
        model = model.with_summed(enrol=False, test=True)
    # A reference is worth keeping for the next comparison; two recordings alone are not.
    cache = cache_folder() if options.reference else None
    [verdict] = model.score([Pair((named(options.first),), named(options.second))], cache=cache)
    print(*lines_of(verdict), credit(options.model, model), sep="\n")


def lines_of(verdict: Verdict) -> Iterator[str]:
    if verdict.cause:
        yield f"No decision ({verdict.cause})"
        return
    if verdict.llr is None:
        yield f"Raw score: {verdict.raw:.4f} (higher is more alike; this is not a likelihood ratio)"
    else:
        yield f"Decision: {'same' if verdict.llr >= 0 else 'different'}"
        yield f"Log likelihood ratio: {verdict.llr:.2f} (natural log)"
        if SAME_AUDIO not in verdict.notes:
            likely, unlikely = ("one speaker", "two") if verdict.llr >= 0 else ("two speakers", "one")
            times = float(f"{math.exp(abs(verdict.llr)):.2g}")
            yield f"These recordings are about {times:,.7g} times as likely from {likely} as from {unlikely}."
    yield from (f"Note: {note}." for note in verdict.notes)
    yield f"Speech used: {verdict.enrol_seconds:.1f} s and {verdict.test_seconds:.1f} s"


def named(text: str) -> Recording:
    file, channel = (text, None) if Path(text).exists() else split_channel(text)
    return Recording(text, Path(file), channel)
