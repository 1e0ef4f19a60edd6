"""A measured figure beside its peer and its target."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None
    beside: str = ""  # the peer's figure, or what else a reader needs

    @property
    def missed(self) -> bool:
        too_low = self.at_least is not None and not self.value >= self.at_least
        too_high = self.at_most is not None and not self.value <= self.at_most
        return too_low or too_high

    def __str__(self) -> str:
        bounds = {">=": self.at_least, "<=": self.at_most}
        target = ", ".join(f"{sign} {bound:g}" for sign, bound in bounds.items() if bound is not None)
        verdict = f"{'MISSED' if self.missed else 'met'} ({target})" if target else ""
        return f"{self.name:<62} {self.value:>9.4g} {self.unit:<6} {verdict:<18} {self.beside}".rstrip()


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The quickest of several runs, which is the one least disturbed by the rest of the machine."""
    timings = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        timings.append(time.perf_counter() - started)
    return min(timings)
