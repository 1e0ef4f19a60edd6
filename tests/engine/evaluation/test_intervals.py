import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm

from engine.evaluation.clusters import Clusters, link_speakers
from engine.evaluation.decisions import measure_decisions
from engine.evaluation.intervals import exact_interval, rate_interval, rate_intervals
from engine.evaluation.resampling import score_intervals


def width(interval):
    return interval.high - interval.low


@given(st.lists(st.booleans(), min_size=1, max_size=60))
def test_without_repeats_a_rate_has_the_exact_interval(events):
    count = len(events)
    expected = tuple(binomtest(sum(events), count).proportion_ci())
    strangers = Clusters.of(np.arange(count), np.arange(count) + count, listener=np.arange(count))
    for found in exact_interval(sum(events), count), rate_interval(events), rate_interval(events, strangers):
        assert (found.low, found.high) == pytest.approx(expected, abs=1e-8)


def test_repeating_each_speakers_trial_adds_no_certainty():
    for events in [1, 1, *[0] * 13], [0] * 15:
        once = rate_interval(events)
        copied = rate_interval(np.repeat(events, 40), Clusters.of(np.repeat(np.arange(15), 40)))
        assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_listeners_who_differ_widen_a_pooled_rate():
    listener, trial = np.indices((6, 100)).reshape(2, -1)
    events = listener < 2
    assert width(rate_interval(events, Clusters.of(trial))) < 0.1
    assert width(rate_interval(events, Clusters.of(trial, listener=listener))) > 0.6


def test_a_speaker_counts_on_either_side_of_a_trial():
    enrol, test = np.triu_indices(20, 1)
    events = (enrol == 10) | (test == 10)
    assert width(rate_interval(events, Clusters.of(enrol, test))) > 3 * width(rate_interval(events))


def test_groups_measured_together_equal_each_alone():
    random = np.random.default_rng(1)
    enrol, test, listener, group = random.integers(0, [[9], [9], [5], [4]], (4, 300))
    events = np.where(random.random(300) < 0.1, np.nan, random.random(300) < enrol / 9)
    clusters = Clusters.of(enrol, test, listener)
    together = rate_intervals(events, group, 5, clusters)
    for g in range(4):
        assert vars(together[g]) == pytest.approx(
            vars(rate_interval(events[group == g], clusters[group == g]))
        )
    assert not together[4].defined


def test_same_speaker_trials_link_recordings_into_speakers():
    enrol, test = link_speakers(["a", "b", "a"], ["b", "c", "d"], [True, True, False])
    assert enrol[0] == enrol[1] == enrol[2] == test[0] == test[1] != test[2]


def test_decisions_worked_by_hand():
    found = measure_decisions([1, 1, 1, 0, 0, 0, math.nan], [1, 1, 1, 1, 0, 0, 0])
    counts = found.same, found.different, found.misses, found.false_alarms, found.undecided
    assert np.ravel(counts).tolist() == [4, 2, 1, 0, 1]
    assert found.balanced_error[0].value == 0.125
    assert found.d_prime[0].value == pytest.approx(norm.ppf(0.75) - norm.ppf(0.5 / 2))
    assert found.criterion[0].value == pytest.approx(0)
    assert found.d_prime[0].high == math.inf
    assert not measure_decisions([1, 0], [1, 1]).d_prime[0].defined


def test_score_intervals_match_the_normal_theory_of_a_large_sample():
    random = np.random.default_rng(2)
    is_same = np.arange(8000) < 4000
    llrs = random.normal(np.where(is_same, 2, -2), 2)
    found = score_intervals(llrs, is_same)
    rate = norm.cdf(-1)
    assert found.eer.low < rate < found.eer.high
    assert width(found.eer) == pytest.approx(2 * 1.96 * math.sqrt(rate * (1 - rate) / 8000), rel=0.2)
    losses = np.log2(1 + np.exp(np.where(is_same, -llrs, llrs)))
    assert width(found.cllr) == pytest.approx(2 * 1.96 * losses.std() / math.sqrt(8000), rel=0.2)
    assert found == score_intervals(llrs, is_same)


def test_a_perfect_score_on_fifteen_trials_leaves_room_for_error():
    is_same = np.arange(15) < 6
    found = score_intervals(np.where(is_same, 9, -9), is_same)
    assert found.eer.value == found.eer.low == 0
    assert found.eer.high > 0.2
    assert found.auc.low < 0.8
    assert found.cllr.high > 0.3


def test_copies_of_trials_do_not_narrow_score_intervals():
    is_same = np.arange(40) < 20
    scores = np.random.default_rng(3).normal(is_same * 1.5)
    once = score_intervals(scores, is_same)
    copies = np.tile(np.arange(40), 25)
    assert width(score_intervals(scores[copies], is_same[copies], Clusters.of(copies)).eer) == pytest.approx(
        width(once.eer), rel=1e-3
    )
    assert not score_intervals(scores[is_same], is_same[is_same]).eer.defined
