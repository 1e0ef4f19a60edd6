"""How often 95% intervals hold the truth, and how often equal judges are called different."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from benchmarks.figures import Figure
from benchmarks.statistics.worlds import Design, Judge
from engine.evaluation.arrays import Floats
from engine.evaluation.clusters import Clusters
from engine.evaluation.comparison import compare, compare_cllr, compare_eer
from engine.evaluation.decisions import decide, errors_of
from engine.evaluation.intervals import exact_interval
from engine.evaluation.summary import Summary, summarise

EVALUATIONS = 1000
PEOPLE, MACHINE, STRONG_MACHINE = Judge(1.3, ordinal=True), Judge(2.5), Judge(4.5)

SMALL = Design.drawn("15 trials, no repeats", same=6, different=9)
SMALL_REPEATED = Design.drawn("15 trials, 8 speakers", same=6, different=9, speakers=8)
LARGE = Design.drawn("150 trials, 30 speakers", same=50, different=100, speakers=30)
LONG = Design.drawn("3,750 trials, 40 speakers", same=150, different=3600, speakers=40)
SMALL_CROWD = Design.drawn("15 trials, 40 listeners", same=6, different=9, speakers=20, listeners=40)
EXPERTS = Design.drawn("150 trials, 3 listeners", same=50, different=100, speakers=30, listeners=3)
CROWD = Design.drawn(
    "150 trials, 40 listeners, 30 each", same=50, different=100, speakers=30, listeners=40, each=30
)
CASES = [
    (SMALL, PEOPLE),
    (SMALL, STRONG_MACHINE),
    (SMALL_REPEATED, MACHINE),
    (LARGE, PEOPLE),
    (LARGE, MACHINE),
    (LARGE, STRONG_MACHINE),
    (LONG, MACHINE),
    (SMALL_CROWD, PEOPLE),
    (EXPERTS, PEOPLE),
    (CROWD, PEOPLE),
]


def allowance(evaluations: int) -> float:
    """In percent: how far chance alone may move a rate of 5%, at three standard errors."""
    return 300 * (0.05 * 0.95 / evaluations) ** 0.5


def coverage(evaluations: int = EVALUATIONS) -> Iterator[Figure]:
    for design, judge in CASES:
        yield coverage_of(design, judge, evaluations)


def coverage_of(design: Design, judge: Judge, evaluations: int) -> Figure:
    """The coverage of whichever figure is covered least."""
    random, truth = np.random.default_rng(1), _truth(judge, design)
    is_same = design.is_same[np.nonzero(design.answered)[1]]
    covered, plain, flawless, widths = dict.fromkeys(truth, 0), 0, 0, []
    for _ in range(evaluations):
        scores = judge.answer(design, random)[design.answered]
        found = summarise(decide(scores), scores, is_same, design.row_clusters, llrs=True)
        for name, value in truth.items():
            low, high = found.intervals[name]
            covered[name] += (low is None or low <= value + 1e-9) and (high is None or value <= high + 1e-9)
        naive = exact_interval(found.false_alarms, found.different)
        plain += naive.low <= truth["false_alarm_rate"] <= naive.high
        flawless += found.error_rate == 0
        widths.append([np.ptp(np.array(found.intervals[name], float)) for name in ("error_rate", "eer")])
    worst = min(covered, key=covered.__getitem__)
    error_width, eer_width = 100 * np.mean(widths, axis=0)
    return Figure(
        f"Least coverage: {design.name}, d′ {judge.d_prime}",
        100 * covered[worst] / evaluations,
        "%",
        at_least=round(95 - allowance(evaluations), 1),
        beside=f"{worst}; EER {covered['eer'] / evaluations:.1%}; false alarms as if independent "
        f"{plain / evaluations:.1%}; no errors in {flawless / evaluations:.0%}; "
        f"widths: error {error_width:.1f}, EER {eer_width:.1f} points",
    )


def _truth(judge: Judge, design: Design) -> dict[str, float]:
    """The population's figures, measured on evenly spaced quantiles of its two normal distributions."""
    count = 200_000
    same = (ndtri((np.arange(count) + 0.5) / count) + judge.d_prime / 2) * judge.d_prime
    scores, is_same = judge.on_scale(np.append(same, -same)), np.arange(2 * count) < count
    population = summarise(decide(scores), scores, is_same, Clusters.independent(2 * count), llrs=True)
    return {name: _figure(population, name) for name in population.intervals}


def _figure(summary: Summary, name: str) -> float:
    kind, _, cost = name.partition(".")
    return getattr(summary, kind)[cost] if cost else getattr(summary, kind)


def false_differences(evaluations: int = 2 * EVALUATIONS) -> Iterator[Figure]:
    for design in SMALL, SMALL_REPEATED, LARGE, LONG, SMALL_CROWD, EXPERTS, CROWD:
        yield false_differences_in(design, evaluations)


def false_differences_in(design: Design, evaluations: int) -> Figure:
    """The highest rate among the tests that apply. Each judge has speakers that it alone finds hard."""
    random = np.random.default_rng(2)
    judge = Judge(PEOPLE.d_prime)
    called = np.mean([_tests(design, judge, judge, random) for _ in range(evaluations)], axis=0)
    power = np.mean([_tests(design, judge, MACHINE, random)[0] for _ in range(evaluations // 4)])
    return Figure(
        f"Equal judges called different: {design.name}",
        100 * called.max(),
        "%",
        at_most=5,
        beside=f"26% against 11% error is found in {power:.0%}",
    )


def _tests(design: Design, first: Judge, second: Judge, random: np.random.Generator) -> list[bool]:
    common, key, clusters = design.difficulty(random), design.is_same, design.clusters

    def answers(judge: Judge, design: Design) -> Floats:
        return judge.answer(design, random, (common + design.difficulty(random)) / 2**0.5)

    a, b = answers(first, design), answers(second, design)
    errors_a, errors_b = errors_of(decide(a), key), errors_of(decide(b), key)
    results = [compare(errors_a, errors_b, clusters), compare(errors_a, errors_b, clusters, balance=key)]
    if len(a) == 1:
        results += [compare_eer(a[0], b[0], key, clusters), compare_cllr(a[0], b[0], key, clusters)]
    else:
        machine = answers(second, replace(design, answered=np.ones((1, len(key)), bool)))
        results += [compare(errors_a, errors_of(decide(machine), key), clusters)]
        results += [compare(errors_a, errors_b, clusters, same_listeners=True)]
    return [result.p_value < 0.05 for result in results]
