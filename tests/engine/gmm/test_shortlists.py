from dataclasses import replace

import numpy as np
import pytest

from engine import parallel
from engine.gmm import shortlists, training
from engine.gmm.mixture import log_likelihoods
from engine.gmm.shortlists import NEGLIGIBLE, cells_of, shortlisted_expectation, shortlists_from
from engine.gmm.training import em_rounds, exact_rounds, expectation, spilled, train_mixture

COMPONENTS = 320
FLOOR = np.full(12, 0.01)


def sounds(count, seed):
    """Like speech, these frames lie near a curved surface, and have no clusters that are apart."""
    random, bends = np.random.default_rng(seed), np.random.default_rng(0).normal(size=(4, 12))
    return (np.sin(random.normal(size=(count, 4)) @ bends) + random.normal(0, 0.3, (count, 12))).astype("f")


FRAMES, HELD_OUT = sounds(60_000, 1), sounds(20_000, 2)


@pytest.fixture(autouse=True)
def small_slabs(monkeypatch):
    monkeypatch.setattr(training, "LEAST_SHORTLISTED", 0)
    monkeypatch.setattr(training, "SLAB", 25_000)
    monkeypatch.setattr(shortlists, "PIECE", 5000)


@pytest.fixture
def skipping(monkeypatch):
    """For each pass by cells, whether it had shortlists."""
    passes = []

    def noted(mixture, slabs, lists):
        passes.append(lists is not None)
        return shortlisted_expectation(mixture, slabs, lists)

    monkeypatch.setattr(training, "shortlisted_expectation", noted)
    return passes


@pytest.fixture(scope="module")
def start():
    return train_mixture(FRAMES, COMPONENTS, iterations=0)


def test_a_pass_that_skips_nothing_is_the_exact_pass(start):
    cells = cells_of(start, FRAMES)
    slabs = [(FRAMES[:1], cells[:1]), (FRAMES[1:], cells[1:])]
    (ours, counts), exact = shortlisted_expectation(start, slabs), expectation(start, FRAMES)
    for name in ("counts", "sums", "squares"):
        np.testing.assert_allclose(getattr(ours, name), getattr(exact, name), rtol=1e-5, atol=1e-3)
    assert ours.log_likelihood == pytest.approx(exact.log_likelihood, rel=1e-6)
    np.testing.assert_allclose(counts.sum(axis=1), np.bincount(cells, minlength=256), rtol=1e-5)


def test_shortlists_skip_most_components_and_keep_the_statistics(start):
    slabs = [(FRAMES, cells_of(start, FRAMES))]
    exact, counts = shortlisted_expectation(start, slabs)
    lists = shortlists_from(counts)
    ours, _ = shortlisted_expectation(start, slabs, lists)
    assert lists.mean() < 0.3
    assert ((counts * ~lists).sum(axis=0) < NEGLIGIBLE * exact.counts).all()
    assert 0 < (exact.log_likelihood - ours.log_likelihood) / len(FRAMES) < 1e-3
    np.testing.assert_allclose(ours.counts, exact.counts, rtol=2e-3)
    for name in ("sums", "squares"):
        mine, theirs = (getattr(one, name) / one.counts[:, None] for one in (ours, exact))
        np.testing.assert_allclose(mine, theirs, atol=3e-3)


def test_a_mixture_trained_with_shortlists_fits_unseen_frames_as_well(start, skipping):
    *_, exact = exact_rounds(start, FRAMES, 12, FLOOR, np.random.default_rng(0))
    ours = train_mixture(FRAMES, COMPONENTS, iterations=12)
    before, mine, theirs = (log_likelihoods(one, HELD_OUT).mean(dtype=float) for one in (start, ours, exact))
    assert skipping == [False] + [True] * 11
    assert theirs - before > 0.05
    assert mine == pytest.approx(theirs, abs=1e-3)


def test_shortlisted_training_is_the_same_from_disk_and_on_any_number_of_cores(start, monkeypatch):
    monkeypatch.setattr(parallel, "core_count", lambda: 3)
    *_, in_memory = em_rounds(start, FRAMES, 3, FLOOR, np.random.default_rng(0))
    monkeypatch.setattr(parallel, "core_count", lambda: 1)
    with spilled(np.array_split(FRAMES, 7), 12) as frames:
        *_, from_disk = em_rounds(start, frames, 3, FLOOR, np.random.default_rng(0))
    np.testing.assert_equal(from_disk.arrays(), in_memory.arrays())


def test_shortlists_are_learned_again_when_a_component_is_dropped_and_when_they_are_old(
    start, skipping, monkeypatch
):
    monkeypatch.setattr(training, "SHORTLIST_LIFE", 4)
    stray = replace(start, means=np.vstack([start.means[:1] + 100, start.means[1:]]))
    mixtures = list(em_rounds(stray, FRAMES, 6, FLOOR, np.random.default_rng(0)))
    assert skipping == [False, False, True, True, False, True]
    assert [one.components for one in mixtures] == [COMPONENTS] * 6
