import csv
import gzip
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr
from sklearn.metrics import roc_auc_score

from engine.errors import InputError
from engine.evaluation import metrics
from engine.evaluation.curves import det_curve, rate_by_range, score_distribution, tippett_curve
from engine.evaluation.metrics import COSTS, Cost, measure_scores
from engine.evaluation.roc import Roc
from tests.shared import SHARED, needs_shared

one_class = st.lists(st.integers(-4, 4).map(float) | st.floats(-20, 20, width=16), min_size=1, max_size=25)


def labelled(same, different):
    return np.array([*same, *different], float), np.arange(len(same) + len(different)) < len(same)


@given(one_class, one_class)
def test_measures_equal_independent_implementations(same, different):
    scores, is_same = labelled(same, different)
    found = measure_scores(scores, is_same)
    expected = tarnon_2_eer_cllr_mincllr(np.array(same), np.array(different))
    assert (found.eer, found.cllr, found.min_cllr) == pytest.approx(expected, abs=1e-5)
    assert found.auc == pytest.approx(roc_auc_score(is_same, scores))
    assert found.min_cllr <= found.cllr + 1e-12


@given(one_class, one_class, st.sampled_from([*COSTS.values(), Cost(1, 1, 0.5), Cost(5, 1, 0.9)]))
def test_costs_equal_a_search_of_every_threshold(same, different, cost):
    def cost_at(threshold):
        miss, false_alarm = np.mean(np.array(same) < threshold), np.mean(np.array(different) >= threshold)
        by_miss, by_false_alarm = cost.miss * cost.prior, cost.false_alarm * (1 - cost.prior)
        return (by_miss * miss + by_false_alarm * false_alarm) / min(by_miss, by_false_alarm)

    trials = labelled(same, different)
    least = min(map(cost_at, [*same, *different, math.inf]))
    assert metrics.min_dcf(*trials, cost) == pytest.approx(least)
    assert cost_at(metrics.min_dcf_threshold(*trials, cost)) == pytest.approx(least)
    assert metrics.act_dcf(*trials, cost) == pytest.approx(cost_at(cost.threshold))


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(-3, 3) | st.just(math.nan), st.booleans()), min_size=1)
)
def test_judges_measured_together_equal_each_alone(rows):
    judge, scores, is_same = (np.array(column) for column in zip(*rows, strict=True))
    roc = Roc.of_groups(scores.astype(float), is_same, judge, 5)
    alone = [measure_scores(scores[judge == j], is_same[judge == j]) for j in range(5)]
    for name in "eer", "auc", "min_cllr":
        np.testing.assert_allclose(getattr(roc, name)(), [getattr(one, name) for one in alone], atol=1e-12)


def test_ties_follow_the_convex_hull():
    assert metrics.eer(*labelled([0, 2], [1])) == pytest.approx(1 / 3)


def test_reversed_scores_show_in_auc_and_not_in_eer():
    found = measure_scores(*labelled([-2, -1], [1, 2]))
    assert (found.eer, found.auc) == (0.5, 0)


@pytest.mark.parametrize("trials", [([], []), ([1, 2], []), ([math.nan], [1])])
def test_one_class_leaves_every_measure_undefined(trials):
    found = measure_scores(*labelled(*trials))
    assert np.isnan([found.eer, found.auc, found.cllr, found.min_cllr, *found.min_dcf.values()]).all()
    assert math.isnan(metrics.equal_counts_threshold(*labelled(*trials)))
    assert len(det_curve(*labelled(*trials))[0]) == 0


def test_equal_counts_is_not_equal_rates():
    scores, is_same = labelled([2.5, 6.5], range(8))
    threshold = metrics.equal_counts_threshold(scores, is_same)
    assert threshold == 6.25
    assert np.sum(scores[is_same] < threshold) == np.sum(scores[~is_same] >= threshold) == 1


@pytest.mark.parametrize("values", [(0, 1, 0.5), (1, 1, 1), (1, math.nan, 0.5), (math.inf, 1, 0.5)])
def test_impossible_costs_are_refused(values):
    with pytest.raises(InputError):
        Cost(*values)


@needs_shared
def test_published_figures_of_a_real_submission():
    with gzip.open(SHARED / "reference/scores/ru.2009.table.gz", "rt") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    found = measure_scores([float(row["score"]) for row in rows], [row["target"] == "TRUE" for row in rows])
    figures = found.act_dcf["sre08"], found.min_dcf["sre08"], found.eer, found.cllr, found.min_cllr
    assert figures == pytest.approx((0.358779, 0.345931, 0.077385, 0.289853, 0.271323), abs=1e-6)


def test_curves_worked_by_hand():
    trials = labelled([0, 2], [0, 1])
    np.testing.assert_equal(det_curve(*trials), [[1, 0.5, 0, 0], [0, 0.5, 0.5, 1]])
    np.testing.assert_equal(tippett_curve(*trials), [[0, 1, 2], [1, 0.5, 0.5], [1, 0.5, 0]])
    np.testing.assert_equal(
        score_distribution(*trials), ([-0.5, 0.5, 1.5, 2.5], [0.5, 0, 0.5], [0.5, 0.5, 0])
    )


def test_ratings_keep_even_bins_when_a_level_went_unused():
    edges, same, different = score_distribution(*labelled([1.5, 2.5], [-3.5]))
    np.testing.assert_equal([same, different], [[0, 0, 0, 0, 0, 0.5, 0.5], [1, 0, 0, 0, 0, 0, 0]])
    assert edges.tolist() == list(range(-4, 4))


def test_a_long_det_curve_is_thinned_and_crosses_at_the_eer():
    random = np.random.default_rng(0)
    trials = labelled(random.normal(2, 1, 5000), random.normal(0, 1, 50_000))
    for hull in False, True:
        false_alarms, misses = det_curve(*trials, hull=hull)
        assert len(misses) < 1200
        assert np.interp(0, misses - false_alarms, misses) == pytest.approx(metrics.eer(*trials), abs=2e-3)


def test_rates_by_range_keep_ties_together_and_skip_unknown_values():
    edges, counts, rates = rate_by_range([1, 0, 0, 1, 1, 1], [1, 1, 1, 5, 9, math.nan], ranges=3)
    assert (edges.tolist(), counts.tolist()) == ([1, 5, 9], [3, 2])
    assert rates.value.tolist() == [1 / 3, 1]
    assert len(rate_by_range([], [])[2]) == 0
