import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import chi2
from sklearn.linear_model import LogisticRegression

from engine.evaluation.metrics import cllr
from engine.systems import correction
from engine.systems.calibration import Adjustment, Calibration
from engine.systems.calibration_fitting import Check, fit_adjustment, fit_calibration, held_out_check
from engine.systems.development import Development
from engine.systems.development_trials import Meeting
from engine.systems.home_calibration import fit_home_calibration
from engine.systems.observations import Observations
from engine.systems.regions import Region


def observed(scores, seconds, sources, traits=None):
    traits = np.zeros((len(scores), 2, 1)) if traits is None else traits
    return Observations(scores, scores[:, :1], scores[:, :0], traits, traits[:, :, :1], seconds, sources)


def simulated(count, seed):
    """Two Gaussian streams, one of them useless, whose true log likelihood ratio is known."""
    random = np.random.default_rng(seed)
    seconds, sources = np.exp(random.uniform(1, 4, (count, 2))), random.integers(4, size=count)
    is_same = random.random(count) < 0.3
    separation = np.log(seconds).sum(axis=1) / 2
    shift = np.isin(sources, [1, 2]) * -1.5
    clean = random.normal(size=count) + is_same * separation
    scores = np.column_stack([clean + shift, random.normal(size=count)])
    return observed(scores, seconds, sources), is_same, separation * (clean - separation / 2)


@pytest.fixture(scope="module")
def calibration():
    trials, is_same, _ = simulated(20_000, 0)
    return fit_home_calibration(trials, is_same, 2, sessions=500)


def test_the_true_ratio_is_recovered_in_every_condition(calibration):
    trials, is_same, truth = simulated(20_000, 1)
    llrs = calibration(trials)
    for pair in range(4):
        rows = trials.sources == pair
        assert cllr(llrs[rows], is_same[rows]) == pytest.approx(cllr(truth[rows], is_same[rows]), abs=0.01)
    assert abs(calibration.stream_weights[1]) < 0.05 * calibration.stream_weights[0]


@pytest.mark.parametrize("seconds", [0.2, 10, 10_000])
def test_a_higher_score_is_always_a_higher_ratio_but_never_an_absurd_one(calibration, seconds):
    scores = np.column_stack([np.linspace(-100, 100, 500), np.zeros(500)])
    llrs = calibration(observed(scores, np.full((500, 2), seconds), np.ones(500, int)))
    assert (np.diff(llrs) > 0).all()
    assert np.abs(llrs).max() < 20


def shared_scenes(seed, separation=3.0, count=4000):
    """Half of the trials share a scene that raises every score, and shows in both sides' first trait."""
    random = np.random.default_rng(seed)
    cast = random.integers(1, 60, count) * (random.random(count) < 0.5)
    strength, is_same = np.append(0, random.uniform(0, 4, 59))[cast], random.random(count) < 0.5
    clean = random.normal(size=count) + is_same * separation
    traits = random.normal(0, 0.05, (count, 2, 2)) + strength[:, None, None] * [1, 0]
    trials = observed((clean + 2 * strength)[:, None], random.uniform(10, 30, (count, 2)), 0 * cast, traits)
    meeting = np.where(cast, Meeting.IN_ONE_SCENE, Meeting.AS_RECORDED)
    return Development(trials, is_same, np.ones(count), meeting, cast), separation * (clean - separation / 2)


@pytest.fixture(scope="module")
def corrected():
    return fit_calibration([shared_scenes(0)[0]], [], 1, sessions=300, members=3)


def test_what_both_sides_share_is_not_taken_for_a_shared_speaker(corrected):
    fresh, truth = shared_scenes(1)
    assert cllr(corrected.home(fresh.trials), fresh.is_same) > 1
    assert cllr(corrected(fresh.trials), fresh.is_same) == pytest.approx(cllr(truth, fresh.is_same), abs=0.05)


def test_the_corrected_ratio_rises_with_the_score_and_survives_saving(corrected):
    scores, traits = np.linspace(-50, 50, 200)[:, None], np.tile([2.0, 0], (200, 2, 1))
    trials = observed(scores, np.full((200, 2), 20.0), np.zeros(200, int), traits)
    assert (np.diff(corrected(trials)) > 0).all()
    np.testing.assert_array_equal(Calibration.restore(corrected.arrays())(trials), corrected(trials))


def test_far_from_everything_a_ratio_shrinks_towards_one(corrected):
    traits = np.zeros((4, 2, 2))
    traits[:, 0, 1] = 0, 0.3, 1, 5
    trials = observed(np.full((4, 1), 8.0), np.full((4, 2), 20.0), np.zeros(4, int), traits)
    trust, llrs = corrected.trust(trials), corrected(trials)
    assert trust[0] == 1
    assert (np.diff(trust) < 0).all()
    assert llrs[0] > 4
    assert abs(llrs[-1]) < 0.01


def test_the_gradient_is_that_of_the_loss():
    random = np.random.default_rng(0)
    inner, outer = (
        random.normal(size=(3, correction.HIDDEN)),
        random.normal(size=(correction.HIDDEN + 3, 3)) / 3,
    )
    data = (
        random.normal(size=(20, 3)),
        random.normal(size=(20, 2)),
        random.choice([-1, 1], 20),
        random.random(20),
    )

    def loss(flat):
        first, second = np.split(flat, [inner.size])
        return correction.loss_and_gradients(first.reshape(inner.shape), second.reshape(outer.shape), *data)[
            0
        ]

    _, *gradients = correction.loss_and_gradients(inner, outer, *data)
    assert np.append(*gradients) == pytest.approx(approx_fprime(np.append(inner, outer), loss), abs=1e-4)


def test_a_region_is_the_ellipsoid_of_normal_traits_whatever_their_units():
    random = np.random.default_rng(0)
    seconds, normal = random.uniform(1, 60, 20_000), random.normal(size=(20_000, 3))
    traits = normal * [1, 100, 0.01] + np.log(seconds)[:, None] * [2, -50, 0]
    expected = np.linalg.norm(normal, axis=1) / np.sqrt(chi2.ppf(0.9, 3))
    assert Region.fit(traits, seconds, 0.9).distances(traits, seconds) == pytest.approx(expected, abs=0.05)


def test_the_held_out_check_passes_a_system_that_works_and_fails_one_that_does_not():
    def check(*separations):
        return held_out_check([shared_scenes(n, each, 1500)[0] for n, each in enumerate(separations)], 1, 100)

    assert check(3, 3).passed
    assert not check(0.3, 0.3).passed
    fold, truth = shared_scenes(0)
    assert Check.of(truth, fold).cllr == pytest.approx(cllr(truth, fold.is_same))
    assert not Check.of(truth + 6, fold).passed


def test_an_adjustment_grows_with_the_speakers_and_fades_with_distance():
    fold, truth = shared_scenes(0)
    llrs = (truth + 3) / 2
    oracle = LogisticRegression(C=1e9).fit(llrs[:, None], fold.is_same)
    many, few = (fit_adjustment(llrs, fold, speakers).changes for speakers in (10**7, 4))
    assert many == pytest.approx([oracle.coef_.item() - 1, oracle.intercept_.item()], abs=0.01)
    assert (np.abs(few) < np.abs(many) / 4).all()
    assert Adjustment(many)(llrs, np.zeros(1)) == pytest.approx(llrs)
