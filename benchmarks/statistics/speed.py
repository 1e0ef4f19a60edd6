"""All metrics on 10 million scores beside llreval's three, and the reports' statistics on a large panel."""

from collections.abc import Iterator

import numpy as np
from llreval.quick_eval import scoreslabels_2_eer_cllr_mincllr

from benchmarks.figures import Figure, best_seconds
from benchmarks.statistics.worlds import Design, Judge
from engine.evaluation.agreement import agreement
from engine.evaluation.arrays import Flags, Floats
from engine.evaluation.comparison import compare
from engine.evaluation.decisions import decide, errors_of, measure_decisions
from engine.evaluation.fusion import calibrate_listeners
from engine.evaluation.metrics import measure_scores
from engine.evaluation.panels import error_by_panel_size
from engine.evaluation.resampling import score_intervals
from engine.evaluation.roc import Roc

SCORES = 10_000_000


def measure() -> Iterator[Figure]:
    random = np.random.default_rng(0)
    for same_share in 0.01, 0.5:
        is_same = random.random(SCORES) < same_share
        yield from _beside_llreval(random.normal(np.where(is_same, 4, -4), 8**0.5), is_same)
    yield from _large_panel(random)


def _beside_llreval(scores: Floats, is_same: Flags) -> Iterator[Figure]:
    labels, expected = is_same.astype(int), []
    peer = best_seconds(lambda: expected.append(scoreslabels_2_eer_cllr_mincllr(scores, labels)), 2)
    ours = best_seconds(lambda: measure_scores(scores, is_same))
    found = measure_scores(scores, is_same)
    name = f"All metrics, 10 million scores, {is_same.mean():.0%} same"
    yield Figure(name, peer / ours, "x", at_least=2, beside=f"{ours:.2f} s; llreval {peer:.2f} s")
    gap = np.abs(np.subtract([found.eer, found.cllr, found.min_cllr], expected[0])).max()
    yield Figure("  largest gap to llreval's EER, Cllr and minCllr", gap, at_most=1e-6)


def _large_panel(random: np.random.Generator) -> Iterator[Figure]:
    design = Design.drawn("", same=70, different=130, speakers=40, listeners=500)
    scores = Judge(2, ordinal=True).answer(design, random)
    decisions, errors = decide(scores), errors_of(decide(scores), design.is_same)
    listener, trial = np.indices(scores.shape).reshape(2, -1)
    key, clusters = design.is_same[trial], design.clusters
    pooled, apart = design.row_clusters, clusters[trial]
    works = {
        "Each listener's rates and d′": lambda: measure_decisions(
            decisions.ravel(), key, apart, listener, 500
        ),
        "Each listener's EER": lambda: Roc.of_groups(scores.ravel(), key, listener, 500).eer(),
        "Pooled rates": lambda: measure_decisions(decisions.ravel(), key, pooled),
        "Pooled score intervals": lambda: score_intervals(scores.ravel(), key, pooled),
        "One listener's score intervals": lambda: score_intervals(scores[0], design.is_same, clusters),
        "The group against one judge": lambda: compare(errors, errors[0], clusters),
        "Agreement": lambda: agreement(decisions, clusters),
        "Error by panel size": lambda: error_by_panel_size(decisions, scores, design.is_same, clusters),
        "Each listener's calibration": lambda: calibrate_listeners(scores, design.is_same, clusters),
    }
    for name, work in works.items():
        yield Figure(f"{name}, 200 trials by 500 listeners", 1000 * best_seconds(work), "ms")
