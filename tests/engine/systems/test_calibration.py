import numpy as np
import pytest

from engine.evaluation.metrics import cllr
from engine.systems.calibration import Circumstances, fit_calibration


def simulated(count, seed):
    """Two Gaussian streams, one of them useless, whose true log likelihood ratio is known."""
    random = np.random.default_rng(seed)
    circumstances = Circumstances(np.exp(random.uniform(1, 4, (count, 2))), random.integers(4, size=count))
    is_same = random.random(count) < 0.3
    separation = np.log(circumstances.seconds).sum(axis=1) / 2
    shift = np.isin(circumstances.sources, [1, 2]) * -1.5
    clean = random.normal(size=count) + is_same * separation
    scores = np.column_stack([clean + shift, random.normal(size=count)])
    return scores, circumstances, is_same, separation * (clean - separation / 2)


@pytest.fixture(scope="module")
def calibration():
    scores, circumstances, is_same, _ = simulated(20_000, 0)
    return fit_calibration(scores, circumstances, is_same, 2, sessions=500)


def test_the_true_ratio_is_recovered_in_every_condition(calibration):
    scores, circumstances, is_same, truth = simulated(20_000, 1)
    llrs = calibration(scores, circumstances)
    for pair in range(4):
        rows = circumstances.sources == pair
        assert cllr(llrs[rows], is_same[rows]) == pytest.approx(cllr(truth[rows], is_same[rows]), abs=0.01)
    assert abs(calibration.stream_weights[1]) < 0.05 * calibration.stream_weights[0]


@pytest.mark.parametrize("seconds", [0.2, 10, 10_000])
def test_a_higher_score_is_always_a_higher_ratio_but_never_an_absurd_one(calibration, seconds):
    scores = np.column_stack([np.linspace(-100, 100, 500), np.zeros(500)])
    llrs = calibration(scores, Circumstances(np.full((500, 2), seconds), np.ones(500, int)))
    assert (np.diff(llrs) > 0).all()
    assert np.abs(llrs).max() < 20
