"""One judge's figures as plain values: what `hasr metrics`, the API and the download all report."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.evaluation.arrays import Flags, Floats
from engine.evaluation.clusters import Clusters
from engine.evaluation.decisions import measure_decisions
from engine.evaluation.intervals import Interval
from engine.evaluation.metrics import COSTS, Cost
from engine.evaluation.resampling import score_intervals

Bounds = tuple[float | None, float | None]


@dataclass(frozen=True)
class Summary:
    """Rates are fractions and costs are normalised. An undefined figure or an open bound is null."""

    same: int
    different: int
    misses: int
    false_alarms: int
    undecided: int
    miss_rate: float | None
    false_alarm_rate: float | None
    error_rate: float | None
    balanced_error: float | None
    d_prime: float | None
    criterion: float | None
    eer: float | None
    auc: float | None
    cllr: float | None
    min_cllr: float | None
    min_dcf: dict[str, float | None]
    act_dcf: dict[str, float | None]
    intervals: dict[str, Bounds]  # 95%, under each figure's name; a cost's is like "min_dcf.sre08"


def summarise(
    decisions: Floats,
    scores: Floats,
    is_same: Flags,
    clusters: Clusters,
    costs: Mapping[str, Cost] = COSTS,
    *,
    llrs: bool,
) -> Summary:
    """Cllr and actual DCF are given only if the scores are `llrs`."""
    decided = vars(measure_decisions(decisions, is_same, clusters))
    scored = score_intervals(scores, is_same, clusters, costs)
    if not llrs:
        scored = replace(scored, cllr=Interval(), act_dcf=dict.fromkeys(costs, Interval()))
    counts = {name: int(values[0]) for name, values in decided.items() if isinstance(values, np.ndarray)}
    figures = {name: values[0] for name, values in decided.items() if name not in counts}
    figures |= {name: figure for name, figure in vars(scored).items() if isinstance(figure, Interval)}
    by_cost = {"min_dcf": scored.min_dcf, "act_dcf": scored.act_dcf}
    every = figures | {f"{kind}.{name}": by_cost[kind][name] for kind in by_cost for name in costs}
    fields: dict = counts | {name: finite(figure.value) for name, figure in figures.items()}
    fields |= {kind: {name: finite(by_cost[kind][name].value) for name in costs} for kind in by_cost}
    intervals = {name: (finite(figure.low), finite(figure.high)) for name, figure in every.items()}
    return Summary(**fields, intervals=intervals)


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
