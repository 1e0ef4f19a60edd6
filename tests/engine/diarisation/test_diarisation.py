from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import norm

from benchmarks.calls.segmentation import wrong_frames
from engine.diarisation import turns
from engine.diarisation.clustering import RELEVANCE, adapted_scores, cluster, segment_statistics
from engine.diarisation.common_speaker import most_alike
from engine.diarisation.resegmentation import best_path
from engine.diarisation.segmentation import llrs_starts, score_differences
from engine.features.frames import Features
from engine.features.front_ends import FRONT_ENDS
from engine.features.stretches import features_of_stretches
from engine.gmm.mixture import Mixture
from tests.factories import voiced_samples

RANDOM = np.random.default_rng(0)
UBM = Mixture(np.full(4, 0.25), RANDOM.normal(0, 3, (4, 6)), RANDOM.uniform(0.7, 1.4, (4, 6)))
VOICES = RANDOM.normal(0, 0.6, (2, 4, 6))


def spoken(who, seed=0):
    """A frame for each entry of `who`."""
    random = np.random.default_rng(seed)
    sound = random.integers(4, size=len(who))
    offsets = VOICES[who, sound] + random.standard_normal((len(who), 6))
    return (UBM.means[sound] + UBM.deviations[sound] * offsets).astype(np.float32)


def test_llrs_is_the_difference_of_two_windows_and_peaks_at_a_change():
    scores = np.repeat([-30.0, -33, -29], [500, 300, 455]) + np.random.default_rng(0).normal(0, 0.1, 1255)
    slow = [abs(scores[max(t - 200, 0) : t].mean() - scores[t : t + 200].mean()) for t in range(10, 1255, 10)]
    assert score_differences(scores) == pytest.approx(slow)
    assert score_differences(scores + 7) == pytest.approx(slow)
    assert {0, 500, 800} <= set(llrs_starts(scores).tolist())


def test_adapted_scores_are_likelihood_ratios_under_the_ubms_alignment():
    segments = np.split(spoken(np.repeat([0, 1, 0], 40)), 3)

    def densities(frames, means):
        return norm.logpdf(frames[:, None], means, UBM.deviations).sum(axis=2)

    own = np.concatenate([segments[0], segments[2]])
    shares = softmax(densities(own, UBM.means), axis=1)
    means = (shares.T @ own + RELEVANCE * UBM.means) / (shares.sum(axis=0) + RELEVANCE)[:, None]
    slow = [
        np.sum(
            softmax(densities(each, UBM.means), axis=1)
            * (densities(each, means) - densities(each, UBM.means))
        )
        for each in segments
    ]
    fast = adapted_scores(*segment_statistics(UBM, segments), np.array([True, False, True]))
    assert fast == pytest.approx(slow, rel=1e-3)


@pytest.mark.parametrize("second_speakers_share", [0.5, 0.25])
def test_clustering_recovers_two_speakers(second_speakers_share):
    who = (np.random.default_rng(1).random(60) < second_speakers_share).astype(int)
    labels = cluster(*segment_statistics(UBM, np.split(spoken(np.repeat(who, 50)), 60)))
    assert len(set(labels ^ who)) == 1


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(0, 9)), min_size=1, max_size=8))
def test_the_best_path_is_as_good_as_any(steps):
    evidence, costs = np.array(steps, float).T

    def worth(path):
        return evidence @ path - costs[1:] @ np.abs(np.diff(path))

    assert worth(best_path(evidence, costs)) == max(map(worth, product((0, 1), repeat=len(steps))))


@pytest.mark.parametrize("most_clustered", [1000, 15])
def test_changes_fall_in_the_pauses_between_turns(monkeypatch, most_clustered):
    monkeypatch.setattr(turns, "MOST_CLUSTERED", most_clustered)
    lengths = np.array([403, 257, 611, 88, 342, 519, 230, 460])
    turn = np.repeat(np.arange(8), lengths)
    speech = Features(spoken(turn % 2), np.arange(len(turn)) / 100 + 0.4 * turn)
    changes = turns.speaker_changes(UBM, speech)
    assert changes == pytest.approx(np.cumsum(lengths / 100 + 0.4)[:-1] - 0.2, abs=0.1)
    first, second = (speech.within(spans).times for spans in turns.turns_of_each(changes))
    assert np.array_equal(np.sort(np.append(first, second)), speech.times)


@pytest.mark.parametrize("frames", [0, 1, 11, 95])
def test_next_to_no_speech_is_one_turn(frames):
    speech = Features(spoken(np.zeros(frames, int)), np.arange(frames) / 100)
    assert turns.turns_of_each(turns.speaker_changes(UBM, speech)) == [((0, np.inf),), ()]


@pytest.mark.parametrize("seed", range(5))
def test_the_common_speaker_is_the_best_of_all_groups(seed):
    random, calls = np.random.default_rng(seed), [[0, 1], [2, 3], [4], [5, 6]]
    common = [random.choice(call) for call in calls]
    likeness = random.normal(0, 1, (7, 7))
    likeness[np.ix_(common, common)] += 3
    np.fill_diagonal(likeness, 0)
    best = max(product(*calls), key=lambda group: likeness[np.ix_(group, group)].sum())
    assert most_alike(likeness, calls) == list(best) == common


def test_the_error_count_leaves_out_overlap_and_takes_the_better_naming():
    speaking = np.array([[1, 1, 1, 1, 0, 0, 0, 0], [0, 0, 0, 1, 1, 0, 1, 1]], bool)
    assert (
        wrong_frames(speaking, np.array([0.02])) == wrong_frames(speaking[::-1], np.array([0.02])) == (1, 6)
    )


def test_a_quiet_speaker_keeps_their_speech_and_its_times():
    quiet, loud = (voiced_samples(seed).astype(np.float32) for seed in (1, 2))
    front_end, call = FRONT_ENDS["SET3"], np.concatenate([loud, quiet / 10, loud, quiet / 10])
    found, alone = (
        features_of_stretches(front_end, call, np.array([(2, 4), (6, np.inf)])),
        front_end.extract(np.tile(quiet / 10, 2)),
    )
    np.testing.assert_array_equal(found.values, alone.values)
    assert found.times == pytest.approx(alone.times + np.where(alone.times < 2, 2, 4))
    assert len(front_end.extract(call).within([(2, 4), (6, 8)])) < len(found) / 2
