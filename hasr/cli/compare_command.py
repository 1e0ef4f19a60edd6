import argparse
import math
from pathlib import Path

from engine.formats.ids import split_channel
from engine.recording import Pair, Recording
from engine.systems.catalogue import DEFAULT_SYSTEM, STARTERS, load_model
from hasr.cli.results import credit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="an audio file; add :A or :B to name a channel")
    parser.add_argument("second", metavar="B")
    parser.add_argument(
        "--model", default=DEFAULT_SYSTEM, help=f"a model file, or a starter: {', '.join(STARTERS)}"
    )
    parser.add_argument("--summed", action="store_true", help="B is a call with two speakers on one channel")


def run(options: argparse.Namespace) -> None:
    model = load_model(options.model)
    if options.summed:
        model = model.with_summed(enrol=False, test=True)
    [verdict] = model.score([Pair((named(options.first),), named(options.second))])
    if verdict.llr is None:
        print(f"No decision ({verdict.cause})")
    else:
        decision = "same" if verdict.llr >= 0 else "different"
        likely, unlikely = ("one speaker", "two") if verdict.llr >= 0 else ("two speakers", "one")
        times = float(f"{math.exp(abs(verdict.llr)):.2g}")
        print(f"Decision: {decision}")
        print(f"Log likelihood ratio: {verdict.llr:.2f} (natural log)")
        print(f"These recordings are about {times:,.7g} times as likely from {likely} as from {unlikely}.")
        print(f"Speech used: {verdict.enrol_seconds:.1f} s and {verdict.test_seconds:.1f} s")
    print(credit(options.model, model))


def named(text: str) -> Recording:
    file, channel = (text, None) if Path(text).exists() else split_channel(text)
    return Recording(text, Path(file), channel)
