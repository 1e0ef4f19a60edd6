import numpy as np
import pytest
from scipy.linalg import subspace_angles

from engine.gmm.eigenchannels import Eigenchannels, fit_eigenchannels, principal_rows, within_speaker
from engine.gmm.mixture import Mixture
from engine.gmm.statistics import Statistics

COMPONENTS, DIMENSIONS, RANK = 8, 6, 3


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def ubm(random):
    shape = COMPONENTS, DIMENSIONS
    return Mixture(
        random.dirichlet([5] * COMPONENTS), random.normal(size=shape), random.uniform(0.5, 2, shape)
    )


@pytest.fixture
def channels(random):
    levels = random.integers(-127, 128, (RANK, COMPONENTS, DIMENSIONS), np.int8)
    return Eigenchannels(levels, np.array([0.004, 0.002, 0.001], np.float32))


def heard(ubm, counts, shifts):
    return Statistics(counts, counts[:, None] * (ubm.means + ubm.deviations * shifts), np.empty(0), 0.0)


def compensate(channels, ubm, statistics):
    return channels.compensated(ubm, statistics, channels.channel(ubm, statistics))


def test_compensation_is_a_ridge_regression_weighted_by_counts(ubm, channels, random):
    counts, shifts = random.uniform(0, 9, COMPONENTS), random.normal(size=ubm.means.shape)
    design, roots = channels.directions.reshape(RANK, -1).T, np.sqrt(counts).repeat(DIMENSIONS)
    channel = np.linalg.lstsq(
        np.vstack([design * roots[:, None], np.eye(RANK)]), np.append(shifts.ravel() * roots, [0] * RANK)
    )[0]
    expected = heard(ubm, counts, shifts - (design @ channel).reshape(shifts.shape))
    assert compensate(channels, ubm, heard(ubm, counts, shifts)).sums == pytest.approx(
        expected.sums, abs=1e-4
    )


def test_a_long_recording_is_the_same_through_any_learned_channel(ubm, channels, random):
    counts, speaker = 1e6 * ubm.weights, random.normal(size=ubm.means.shape)
    channel = np.tensordot(random.normal(size=RANK), channels.directions, 1)
    plain, moved = (compensate(channels, ubm, heard(ubm, counts, s)) for s in (speaker, speaker + channel))
    assert moved.sums / counts[:, None] == pytest.approx(plain.sums / counts[:, None], abs=1e-3)


def test_planted_channels_are_recovered_and_speakers_are_not_mistaken_for_them(ubm, channels, random):
    weights, speakers = np.ones(20, np.float32), 100
    differences = [
        within_speaker(
            5 * random.normal(size=ubm.means.shape)
            + np.tensordot(random.normal(size=(len(weights), RANK)), channels.directions, 1),
            weights,
        )
        for _ in range(speakers)
    ]
    fitted = fit_eigenchannels(ubm, differences, speakers * len(weights), RANK, seed=0)
    found, planted = (each.directions.reshape(RANK, -1) for each in (fitted, channels))
    assert subspace_angles(found.T, planted.T).max() < 0.02
    assert np.linalg.norm(found) == pytest.approx(np.linalg.norm(planted), rel=0.07)


def test_principal_rows_match_a_full_decomposition(random):
    rows = (random.normal(size=(80, 200)) * 0.9 ** np.arange(200)).astype(np.float32)
    _, values, vectors = np.linalg.svd(rows)
    assert np.abs(principal_rows(rows, 5, seed=0)) == pytest.approx(
        np.abs(values[:5, None] * vectors[:5]), abs=0.01
    )


@pytest.mark.parametrize(("rank", "expected"), [(0, 0), (50, 4)])
def test_the_rank_may_be_zero_or_more_than_the_data_support(ubm, random, rank, expected):
    fitted = fit_eigenchannels(ubm, [random.normal(size=(4, *ubm.means.shape))], 4, rank, seed=0)
    compensated = compensate(fitted, ubm, heard(ubm, np.ones(COMPONENTS), np.zeros(ubm.means.shape)))
    assert len(fitted.steps) == expected
    assert compensated.sums == pytest.approx(ubm.means)
