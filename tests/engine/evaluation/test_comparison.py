import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from engine.evaluation import metrics
from engine.evaluation.agreement import agreement, pairwise_agreement
from engine.evaluation.clusters import Clusters
from engine.evaluation.comparison import compare, compare_cllr, compare_eer, holm

NONE = math.nan


@given(st.integers(0, 20), st.integers(0, 20), st.integers(1, 100))
def test_without_repeats_the_test_is_mcnemars(first_only, second_only, neither):
    first, second = np.repeat([[1, 0, 0], [0, 1, 0]], [first_only, second_only, neither], axis=1)
    found = compare(first, second)
    discordant = first_only + second_only
    assert found.exact
    assert found.p_value == pytest.approx(binomtest(first_only, discordant).pvalue if discordant else 1)
    assert (found.difference.low >= 0 or found.difference.high <= 0) >= (found.p_value < 0.05)
    assert (found.difference.low <= 0 <= found.difference.high) >= (found.p_value >= 0.05)
    mirrored = compare(second, first).difference
    assert (-mirrored.high, -mirrored.low) == pytest.approx((found.difference.low, found.difference.high))


def test_only_shared_trials_are_compared():
    found = compare([1, 1, NONE, 0], [NONE, 0, 1, 0])
    assert (found.trials, found.first, found.second) == (2, 0.5, 0)
    assert not compare([1, NONE], [NONE, 1]).difference.defined
    assert not compare([1, 0], [0, 0], balance=[True, True]).difference.defined


def test_a_gap_that_rests_on_one_speaker_is_not_a_finding():
    speaker = np.repeat(np.arange(10), 12)
    first, second = speaker == 0, np.zeros(120)
    assert compare(first, second).p_value < 0.001
    assert compare(first, second, Clusters.of(speaker)).p_value > 0.3


def test_a_gap_that_rests_on_one_listener_is_not_a_finding():
    group = np.zeros((4, 200))
    group[0] = 1
    assert compare(group.mean(axis=0), np.zeros(200)).p_value < 0.001
    assert compare(group, np.zeros(200)).p_value > 0.2


def test_pairing_listeners_removes_their_differences():
    random = np.random.default_rng(0)
    before = random.random((8, 200)) < np.linspace(0.1, 0.7, 8)[:, None]
    after = before & (random.random(before.shape) < 0.8)
    assert compare(before, after, same_listeners=True).p_value < 0.05 < compare(before, after).p_value


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(-9, 9), st.booleans()), max_size=30))
def test_score_comparisons_are_of_the_measures_themselves(rows):
    first, second, key = np.array([*rows, (0, 1, True), (1, 0, False)], float).T
    for comparison, measure in (compare_eer, metrics.eer), (compare_cllr, metrics.cllr):
        found = comparison(first, second, key == 1)
        assert (found.first, found.second) == pytest.approx((measure(first, key), measure(second, key)))


def test_holm_worked_by_hand():
    np.testing.assert_allclose(holm([0.04, NONE, 0.01, 0.03]), [0.06, NONE, 0.03, 0.06])


def test_kappa_equals_scikit_learns_on_shared_trials():
    random = np.random.default_rng(1)
    decisions = random.choice([0, 1, 1, NONE], (3, 80))
    shared, observed, kappa = pairwise_agreement(decisions)
    first, second = decisions[:2, ~np.isnan(decisions[:2]).any(axis=0)]
    assert (shared[0, 1], observed[0, 1]) == (len(first), np.mean(first == second))
    assert kappa[0, 1] == kappa[1, 0] == pytest.approx(cohen_kappa_score(first, second))


def test_alpha_equals_its_definition_by_pairs():
    decisions = np.random.default_rng(2).choice([0, 1, 1, NONE, NONE], (4, 40))
    units = [unit for unit in (column[~np.isnan(column)] for column in decisions.T) if len(unit) > 1]
    values = np.concatenate(units)
    within = sum(np.sum(unit[:, None] != unit) / (len(unit) - 1) for unit in units)
    found = agreement(decisions)
    assert found.alpha.value == pytest.approx(
        1 - within * (len(values) - 1) / np.sum(values[:, None] != values)
    )
    assert found.alpha.low < found.alpha.value < found.alpha.high
    assert not agreement(np.ones((3, 5))).alpha.defined
    assert agreement(decisions[:1]).trials == 0
