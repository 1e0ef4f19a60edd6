import csv

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from engine.errors import InputError
from engine.evaluation.arrays import encode
from engine.evaluation.calibration import fit_logistic
from engine.evaluation.clusters import Clusters, link_speakers
from engine.evaluation.fusion import calibrate_listeners, fuse, speaker_folds
from engine.evaluation.metrics import cllr, min_cllr
from tests.shared import SHARED, needs_shared


def trial_list(random, trials=400, speakers=30):
    is_same = np.arange(trials) % 3 == 0
    enrol = random.integers(0, speakers, trials)
    test = np.where(is_same, enrol, (enrol + random.integers(1, speakers, trials)) % speakers)
    return is_same, Clusters.of(enrol, test)


def test_logistic_regression_equals_scikit_learns():
    random = np.random.default_rng(0)
    is_same = np.arange(600) < 100
    features = random.normal(is_same[:, None] * [1, 2, 0], 1) * [1, 50, 0.01] + 7
    oracle = LogisticRegression(C=np.inf, class_weight="balanced", solver="newton-cholesky", tol=1e-10)
    expected = oracle.fit(features, is_same).decision_function(features)
    np.testing.assert_allclose(fit_logistic(features, is_same, penalty=0)(features), expected, atol=1e-5)


def test_calibration_is_finite_on_separable_scores_and_free_of_units():
    scores, is_same = np.array([1.0, 2, 3, -1, -2, np.nan]), np.arange(6) < 3
    llrs = fit_logistic(scores, is_same)(scores)
    assert np.nanmax(np.abs(llrs)) < 3
    np.testing.assert_allclose(fit_logistic(scores * 1e4 + 5, is_same)(scores * 1e4 + 5), llrs)
    assert fit_logistic(np.full(6, 0.1), is_same)([0.1]) == pytest.approx(0)
    with pytest.raises(InputError, match="both"):
        fit_logistic(scores[:3], is_same[:3])


def test_folds_score_each_trial_once_and_share_no_speaker():
    _, clusters = trial_list(np.random.default_rng(1))
    folds = list(speaker_folds(clusters))
    assert (sum(held_out.astype(int) for _, held_out in folds) == 1).all()
    for masks in folds:
        fitted, scored = ({*clusters.first[mask], *clusters.second[mask]} for mask in masks)
        assert fitted and not fitted & scored


def test_fusion_beats_its_parts_and_never_sees_the_speakers_own_key():
    random = np.random.default_rng(2)
    is_same, clusters = trial_list(random)
    scores = random.normal(is_same * 1.5, 1, (2, len(is_same)))
    scores[0, 5] = np.nan
    fused = fuse(scores, is_same, clusters)
    assert np.flatnonzero(np.isnan(fused)).tolist() == [5]
    assert cllr(fused, is_same) < min(cllr(fuse(one, is_same, clusters), is_same) for one in scores) - 0.05
    own = (clusters.first == 0) | (clusters.second == 0)
    for method in fuse, calibrate_listeners:
        honest, flipped = method(scores, is_same, clusters), method(scores, is_same ^ own, clusters)
        np.testing.assert_allclose(honest[..., own], flipped[..., own], atol=1e-8)


def test_holding_out_does_not_make_useless_ratings_look_useful():
    random = np.random.default_rng(3)
    is_same, clusters = trial_list(random, 3000, 100)
    ratings = random.integers(0, 4, len(is_same)).astype(float)
    assert min_cllr(fuse(ratings, is_same, clusters), is_same) > 0.99
    shares = [is_same[held_out].mean() for _, held_out in speaker_folds(clusters)]
    assert 0.1 < min(shares) < max(shares) < 0.6


def test_too_few_speakers_give_no_llr():
    assert np.isnan(fuse(np.array([1.0, -1]), np.array([True, False]), Clusters.of([0, 0], [0, 1]))).all()


def test_a_listeners_own_map_learns_their_bias():
    random = np.random.default_rng(3)
    is_same, clusters = trial_list(random)
    scores = random.normal(is_same * 2 + np.array([[-2], [0], [2]])).round()
    key = np.tile(is_same, 3)
    own, shared = (calibrate_listeners(scores, is_same, clusters, own=own).ravel() for own in (True, False))
    assert cllr(own, key) < cllr(shared, key) - 0.15


@needs_shared
def test_held_out_cllr_of_real_listeners():
    with (SHARED / "reference/listeners/vandijk2013_sre10_listeners.csv").open() as file:
        rows = list(csv.DictReader(file))
    trials = sorted({(row["mid"], row["tid"], row["target"] == "True") for row in rows})
    enrol, test, is_same = map(np.array, zip(*trials, strict=True))
    trial = np.array([trials.index((row["mid"], row["tid"], row["target"] == "True")) for row in rows])
    listener = encode([row["subj"] for row in rows])
    scores = np.full((40, len(trials)), np.nan)
    scores[listener[::-1], trial[::-1]] = [float(row["score"]) for row in rows[::-1]]  # of repeats, the first
    clusters = Clusters.of(*link_speakers(enrol, test, is_same))
    own, shared = (
        cllr(calibrate_listeners(scores, is_same, clusters, own=own)[listener, trial], is_same[trial])
        for own in (True, False)
    )
    assert shared == pytest.approx(0.804, abs=0.005)
    assert own < 0.81
