from dataclasses import replace

import numpy as np
import pytest

from engine.errors import InputError
from engine.recording import Pair
from engine.systems.reference import Impostors, one_vote_a_speaker, weighted_quantiles
from tests.engine.systems.speakers import RATE, recorded, written


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    return [recorded(folder, speaker, 0) for speaker in range(200, 214)]


def test_weighted_quantiles_are_hazens_when_weights_are_equal_and_skip_zeros():
    values, shares = np.random.default_rng(0).normal(size=(3, 20)), (0.25, 0.5, 0.75)
    weights = np.tile(np.arange(20) < 12, (3, 1)) * 0.3
    expected = np.quantile(values[:, :12], shares, axis=1, method="hazen")
    assert weighted_quantiles(values, weights, shares) == pytest.approx(expected)


@pytest.mark.parametrize("shift", [0, 4])
def test_a_speaker_with_many_recordings_gets_one_vote(shift):
    speakers = np.array([0] * 20 + list(range(1, 9)))
    among = (
        np.where(speakers[:, None] == speakers, 7, -5)
        + np.random.default_rng(0).normal(size=(28, 28))
        + shift
    )
    weights = one_vote_a_speaker(among + 4 * np.eye(28), np.log(300))
    assert np.bincount(speakers, weights) == pytest.approx(1)


def test_ratios_fall_where_impostors_score_high_and_barely_move_otherwise():
    llrs, reliance = np.full(3, 2.0), np.ones(3)
    high, low, remote = Impostors(np.array([2, -4, -40]), np.ones(3), reliance).recalibrated(llrs)
    assert high < 0
    assert low == remote == pytest.approx(2, abs=1)
    assert Impostors(np.full(3, 2), np.ones(3), 0 * reliance).recalibrated(llrs) == pytest.approx(llrs)


def test_a_reference_is_heard_but_its_labels_order_and_repeats_are_not(model, strangers, reference, cache):
    pairs = [Pair((strangers[0][0],), own[2]) for own in strangers[:2]]
    alone, referred = (
        model.score(pairs, cache=cache),
        model.with_reference(reference).score(pairs, cache=cache),
    )
    assert referred[0].llr > 0 > referred[1].llr
    assert [v.llr for v in referred] != [v.llr for v in alone]
    assert [v.raw for v in referred] == [v.raw for v in alone]
    relabelled = [replace(r, name="x", speaker="s100", sex="f", source="phone") for r in reference[::-1] * 2]
    assert model.with_reference(relabelled).score(pairs, cache=cache) == referred
    assert model.with_reference(reference).score(pairs[1:], cache=cache)[0].llr == pytest.approx(
        referred[1].llr, abs=1e-3
    )
    assert (
        "against 14 unlabelled recordings"
        in model.with_reference(reference).describe()["Reference recordings"]
    )


@pytest.mark.parametrize("others", [0, 8])
def test_a_reference_full_of_the_trials_own_speaker_does_not_hide_them(
    model, strangers, reference, others, tmp_path
):
    own = [recorded(tmp_path, 100, session) for session in range(10, 26)]
    pairs = [Pair((strangers[0][0],), each[2]) for each in strangers[:2]]
    same, different = model.with_reference(own + reference[:others]).score(pairs)
    assert same.llr > 0 > different.llr


def test_a_reference_with_too_little_speech_is_refused(model, strangers, reference, tmp_path):
    silent = [written(tmp_path, f"silent{n}", np.zeros(n * RATE)) for n in range(1, 6)]
    with pytest.raises(InputError, match="at least 8 different recordings with speech, and this one has 5"):
        model.with_reference(reference[:5] * 2 + silent).score([Pair((strangers[0][0],), strangers[0][1])])
