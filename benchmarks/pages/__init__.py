"""Every page, API route and data command, at the usual size and at ten times each. Part `all` lists each."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.figures import Figure, best_seconds
from benchmarks.site import Site

TRIALS, LISTENERS = 150, 40
SCALE = 10
WORST_SHOWN = 8
TARGET_MS = 300


def measure(parts: list[str]) -> Iterator[Figure]:
    (usual, usual_commands), (large, large_commands) = timings(1), timings(SCALE)
    shown = len(usual) if "all" in parts else WORST_SHOWN

    def beside(name: str) -> str:
        one, ten = usual[name], large[name]
        return (
            f"first {one['first_ms']:.0f}; at {SCALE}x {ten['ms']:.0f}, first {ten['first_ms']:.0f} ms; "
            f"{one['queries']} and {ten['queries']} queries"
        )

    yield Figure("Addresses timed", len(usual))
    pages = sorted(
        (name for name in usual if not usual[name]["is_file"]), key=lambda name: -usual[name]["first_ms"]
    )
    yield Figure(
        "Median page or API route", sorted(usual[name]["ms"] for name in pages)[len(pages) // 2], "ms"
    )
    yield Figure(
        "Slowest, on its first opening", usual[pages[0]]["first_ms"], "ms", at_most=TARGET_MS, beside=pages[0]
    )
    for name in pages[:shown]:
        yield Figure(name, usual[name]["ms"], "ms", at_most=TARGET_MS, beside=beside(name))
    for name in sorted(set(usual) - set(pages), key=lambda name: -usual[name]["ms"])[:shown]:
        yield Figure(f"{name} (a file)", usual[name]["ms"], "ms", beside=beside(name))
    growing = [name for name in usual if large[name]["queries"] > usual[name]["queries"]]
    yield Figure("Addresses whose query count grows", len(growing), at_most=0, beside=" ".join(growing))
    growth = {name: large[name]["first_ms"] / usual[name]["first_ms"] for name in usual}
    steepest = max(growth, key=growth.__getitem__)
    yield Figure(
        f"Steepest growth, for {SCALE**2} times the answers", growth[steepest], "x", None, SCALE**2, steepest
    )
    for name, seconds in usual_commands.items():
        yield Figure(f"hasr {name}", seconds, "s", beside=f"at {SCALE}x {large_commands[name]:.2f} s")


def timings(scale: int) -> tuple[dict[str, Any], dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder, "data"), with_admin=False)
        pages = site.python(
            f"from benchmarks.pages.inside import main; main({TRIALS * scale}, {LISTENERS * scale})"
        )
        scores, backup = Path(folder, "scores.csv"), Path(folder, "backup.zip")
        restored = Site(Path(folder, "restored"), with_admin=False)
        commands = {
            "account": lambda: site.hasr("account", "another"),
            "export": lambda: site.hasr("export", "scores", "Trials", "--out", scores),
            "metrics": lambda: site.hasr("metrics", scores),
            "backup": lambda: site.hasr("backup", backup),
            "restore": lambda: restored.hasr("restore", backup),
            "import": lambda: site.hasr("import", "scores", scores),
        }
        return json.loads(pages), {name: best_seconds(command, 1) for name, command in commands.items()}
