import itertools
import math

import numpy as np
import pytest

from engine.evaluation.assistance import advice_effect, overlap, referral_curve
from engine.evaluation.decisions import decide, errors_of
from engine.evaluation.panels import error_by_panel_size, panel_mean, panel_vote

NONE = math.nan


def test_vote_and_mean_worked_by_hand():
    scores = np.array([[0.5, 4.5, 1.5, NONE], [0.5, -0.5, -1.5, NONE], [-4.5, NONE, NONE, NONE]])
    np.testing.assert_allclose(panel_vote(decide(scores), scores), [[1, 1, NONE, NONE], [1 / 3, 0, 0, NONE]])
    np.testing.assert_allclose(panel_mean(scores), [[0, 1, NONE, NONE], [-3.5 / 3, 2, 0, NONE]])


def test_error_by_size_equals_trying_every_panel():
    random = np.random.default_rng(0)
    is_same = np.arange(30) < 12
    scores = np.floor(random.normal(np.where(is_same, 1, -1), 2, (6, 30))) + 0.5
    found = error_by_panel_size(decide(scores), scores, is_same)
    assert found.sizes.tolist() == [1, 2, 3, 4, 5, 6]
    for index, size in enumerate(found.sizes):
        panels = [scores[list(members)] for members in itertools.combinations(range(6), size)]
        decisions = [(panel_vote(decide(panel), panel)[0], panel_mean(panel)[0]) for panel in panels]
        expected = np.nan_to_num(errors_of(decisions, is_same), nan=0.5).mean(axis=(0, 2))
        assert (found.vote.value[index], found.mean.value[index]) == pytest.approx(expected, abs=0.003)


def test_every_size_is_measured_on_the_same_trials():
    scores = np.ones((3, 8))
    scores[:, 0] = -1, NONE, NONE
    found = error_by_panel_size(decide(scores), scores, np.ones(8, bool))
    assert (found.trials, found.vote.value.tolist()) == (7, [0, 0, 0])
    nobody = np.full((2, 8), NONE)
    assert len(error_by_panel_size(nobody, nobody, np.ones(8, bool)).sizes) == 0


def test_advice_worked_by_hand():
    before, after, advice = np.array([[0, 0, 1, 1, 1, 0], [1, 0, 0, 1, 1, NONE], [1, 1, 0, 1, NONE, 1]])
    found = advice_effect(before, after, advice, np.ones(6, bool))
    assert (found.answers, found.fixed, found.spoiled) == (5, 1, 1)
    rates = found.fixed_rate, found.spoiled_rate, found.followed_good, found.followed_bad
    assert [rate.value for rate in rates] == [1 / 2, 1 / 3, 1 / 2, 1]


def test_overlap_worked_by_hand():
    found = overlap(np.array([0, 0, 0, 1, NONE]), np.array([0, 1, 1, 1, 0]))
    shares = found.both_right, found.only_first_right, found.only_second_right, found.both_wrong
    assert (found.trials, [share.value for share in shares]) == (4, [0.25, 0.5, 0, 0.25])


def test_referral_sends_the_least_sure_trials_first():
    machine, people = np.array([5, -0.1, NONE, 3, 9]), np.array([1, 0, 0, 0, NONE])
    found = referral_curve(machine, people, np.ones(5, bool))
    assert found.referred.tolist() == [0, 0.25, 0.5, 0.75, 1]
    assert found.error.value.tolist() == [1.5 / 4, 1 / 4, 0, 0, 1 / 4]
    assert found.at_random[[0, -1]].tolist() == [1.5 / 4, 1 / 4]
    assert referral_curve(machine, np.full(5, NONE), np.ones(5, bool)).trials == 0
