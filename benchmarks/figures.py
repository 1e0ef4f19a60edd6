"""A measured figure beside its peer and its target."""

import time
from collections.abc import Callable, Mapping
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


def race(contenders: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """Return each contender's quickest time. They take turns, so a busy spell falls on all of them alike."""
    rounds = [{who: best_seconds(work, 1) for who, work in contenders.items()} for _ in range(repeats)]
    return {who: min(seconds[who] for seconds in rounds) for who in contenders}


def speed_up(name: str, seconds: Mapping[str, float], peer: str, target: float) -> Figure:
    """Return how many times as fast as `peer` HASR was in a race, beside every contender's time."""
    times = ", ".join(f"{who} {taken:.3g} s" for who, taken in seconds.items())
    return Figure(name, seconds[peer] / seconds["HASR"], "x", at_least=target, beside=times)
