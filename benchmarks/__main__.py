"""Run one benchmark: a module here whose `measure(parts)` yields figures. Exits 1 on a missed target."""

import argparse
import sys
from importlib import import_module

NAMES = [
    "engine",
    "accuracy",
    "calibration",
    "detector",
    "calls",
    "channels",
    "trials",
    "selection",
    "listening",
    "reports",
    "statistics",
]
NAMES += ["load", "crashes", "workers", "pages"]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("name", choices=NAMES)
parser.add_argument("parts", nargs="*", help="only these parts; docs/benchmarks.md lists them")
options = parser.parse_args()

missed = False
for figure in import_module(f"benchmarks.{options.name}").measure(options.parts):
    print(figure, flush=True)
    missed |= figure.missed
sys.exit(missed)
