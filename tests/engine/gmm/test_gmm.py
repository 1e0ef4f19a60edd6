from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from engine import parallel
from engine.gmm import scoring
from engine.gmm.adaptation import adapt
from engine.gmm.mixture import Mixture, log_likelihoods
from engine.gmm.scoring import mean_ratios, stack_models
from engine.gmm.statistics import accumulate
from engine.gmm.training import expectation, maximisation, spilled, train_mixture

RANDOM = np.random.default_rng(0)
UBM = Mixture(
    RANDOM.dirichlet(np.full(24, 5)), RANDOM.normal(size=(24, 10)), RANDOM.uniform(0.3, 1, (24, 10))
)
FRAMES = RANDOM.normal(size=(9000, 10)).astype(np.float32)
SHIFTS = RANDOM.normal(0, 0.3, (7, 24, 10)).astype(np.float32)


def plain_log_densities(mixture, frames):
    return np.log(mixture.weights) + norm.logpdf(frames[:, None], mixture.means, mixture.deviations).sum(
        axis=2
    )


def plain_score(shift, frames, top):
    background = plain_log_densities(UBM, frames)
    speaker = plain_log_densities(replace(UBM, means=UBM.means + shift * UBM.deviations), frames)
    best = np.argsort(-background, axis=1)[:, :top]
    ours, theirs = (logsumexp(np.take_along_axis(d, best, 1), axis=1) for d in (speaker, background))
    return np.mean(ours - theirs)


def test_likelihoods_agree_with_float64():
    expected = logsumexp(plain_log_densities(UBM, FRAMES), axis=1)
    np.testing.assert_allclose(log_likelihoods(UBM, FRAMES), expected, atol=1e-4)
    assert accumulate(UBM, FRAMES).log_likelihood == pytest.approx(expected.sum(), rel=1e-6)


@pytest.mark.filterwarnings("ignore:Best performing initialization did not converge")
def test_an_em_step_agrees_with_scikit_learn():
    start = {"weights_init": UBM.weights, "means_init": UBM.means, "precisions_init": 1 / UBM.variances}
    peer = GaussianMixture(24, covariance_type="diag", max_iter=1, reg_covar=0, init_params="random", **start)
    peer.fit(FRAMES.astype(float))
    ours = maximisation(expectation(UBM, FRAMES), np.zeros(10))
    np.testing.assert_allclose(ours.weights, peer.weights_, atol=1e-6)
    np.testing.assert_allclose(ours.means, peer.means_, atol=1e-4)
    np.testing.assert_allclose(ours.variances, peer.covariances_, atol=1e-4)


def test_likelihood_never_falls():
    mixture, likelihoods = UBM, []
    for _ in range(8):
        statistics = expectation(mixture, FRAMES)
        likelihoods.append(statistics.log_likelihood)
        mixture = maximisation(statistics, np.zeros(10))
    assert (np.diff(likelihoods) > 0).all()


def test_known_parameters_are_recovered():
    random, means = np.random.default_rng(1), np.array([[-4.0, -3], [-2, -1], [4, 4]])
    frames = means[random.choice(3, 20_000, p=[0.5, 0.3, 0.2])] + random.normal(0, 0.5, (20_000, 2))
    mixture = train_mixture(frames.astype(np.float32), 3, iterations=40)
    order = np.argsort(mixture.means[:, 0])
    np.testing.assert_allclose(mixture.means[order], means, atol=0.03)
    np.testing.assert_allclose(mixture.weights[order], [0.5, 0.3, 0.2], atol=0.01)
    np.testing.assert_allclose(mixture.deviations, 0.5, atol=0.02)


def test_training_is_the_same_from_disk_and_on_any_number_of_cores(monkeypatch):
    in_memory = train_mixture(FRAMES, 12, seed=4)
    monkeypatch.setattr(parallel, "core_count", lambda: 1)
    with spilled(np.array_split(FRAMES, 7), 10) as frames:
        np.testing.assert_array_equal(train_mixture(frames, 12, seed=4).means, in_memory.means)
    assert not np.array_equal(train_mixture(FRAMES, 12, seed=5).means, in_memory.means)


def test_identical_frames_do_not_collapse_the_mixture():
    mixture = train_mixture(np.concatenate([FRAMES[:200], np.zeros((800, 10), np.float32)]), 16)
    assert mixture.components == 16
    assert np.isfinite(log_likelihoods(mixture, FRAMES)).all()


def test_map_moves_each_mean_by_its_share_of_the_data():
    densities = plain_log_densities(UBM, FRAMES[:300])
    posteriors = np.exp(densities - logsumexp(densities, axis=1, keepdims=True))
    counts = posteriors.sum(axis=0)[:, None]
    weight = counts / (counts + 14)
    expected = weight * (posteriors.T @ FRAMES[:300]) / counts + (1 - weight) * UBM.means
    shift = adapt(UBM, accumulate(UBM, FRAMES[:100]) + accumulate(UBM, FRAMES[100:300]))
    np.testing.assert_allclose(UBM.means + shift * UBM.deviations, expected, atol=1e-5)
    assert not adapt(UBM, accumulate(UBM, FRAMES[:0])).any()


@pytest.mark.parametrize("top", [1, 5, 24, 99])
def test_scores_agree_with_float64_however_the_work_is_cut(top, monkeypatch):
    for name, size in {"BATCH": 300, "MODELS_AT_ONCE": 3, "ROWS_AT_ONCE": 16}.items():
        monkeypatch.setattr(scoring, name, size)
    tests = [FRAMES[:1], FRAMES[1:700], FRAMES[700:760]]
    expected = [[plain_score(shift, test, top) for shift in SHIFTS] for test in tests]
    np.testing.assert_allclose(mean_ratios(UBM, stack_models(SHIFTS), tests, top), expected, atol=1e-5)


def test_the_ubm_scores_zero_against_itself():
    assert mean_ratios(UBM, stack_models(0 * SHIFTS), [FRAMES]) == pytest.approx(0, abs=1e-6)


def test_a_freak_frame_does_not_overflow():
    test = np.concatenate([FRAMES[:50], np.full((1, 10), 100, np.float32)])
    expected = [plain_score(shift, test, 5) for shift in SHIFTS]
    np.testing.assert_allclose(mean_ratios(UBM, stack_models(SHIFTS), [test])[0], expected, atol=1e-4)
