from dataclasses import replace

import numpy as np
import pytest

from engine.recording import Pair
from engine.systems.catalogue import load_model
from engine.systems.scoring import TrialScorer
from tests.engine.systems.speakers import RATE, speech, written

TURN_SECONDS = 4


@pytest.fixture
def call(tmp_path):
    def between(first, second, session=5):
        """Six turns, starting with `first`."""
        sides = [np.split(speech(speaker, session, 3 * TURN_SECONDS), 3) for speaker in (first, second)]
        samples = np.concatenate([turn for pair in zip(*sides, strict=True) for turn in pair])
        return written(tmp_path, f"{first}-{second}-{session}", samples)

    return between


def test_a_summed_test_finds_the_enrolled_speaker_in_either_seat(model, strangers, call, cache):
    pairs = [Pair((strangers[0][0],), each) for each in (call(100, 102), call(102, 100), call(102, 104))]
    whole = model.score(pairs, cache=cache)
    first, second, absent = model.with_summed(enrol=False, test=True).score(pairs, cache=cache)
    assert min(first.llr, second.llr) > max(absent.llr, whole[0].llr, whole[1].llr)
    assert first.test_seconds == pytest.approx(whole[0].test_seconds / 2, rel=0.2)


def test_a_summed_tests_ratio_is_the_mean_of_its_two_speakers(model, strangers, call, cache, monkeypatch):
    each, outcomes = [], TrialScorer.outcomes
    monkeypatch.setattr(
        TrialScorer, "outcomes", lambda *given: each.append(outcomes(*given)) or each[0].copy()
    )
    [verdict] = model.with_summed(enrol=False, test=True).score(
        [Pair((strangers[0][0],), call(102, 100))], cache=cache
    )
    assert len(each[0]) == 2
    assert np.exp(verdict.llr) == pytest.approx(np.exp(each[0]["llr"]).mean(), rel=1e-4)
    assert verdict.raw == pytest.approx(each[0]["raw"].max(), abs=1e-4)


def test_evidence_lies_in_the_enrolled_speakers_turns(model, strangers, call, cache):
    summed = model.with_summed(enrol=False, test=True)
    stretches = summed.evidence(Pair((strangers[0][0],), call(102, 100)), cache=cache).test
    assert stretches[0].start == pytest.approx(TURN_SECONDS, abs=0.4)


def test_enrolment_keeps_the_speaker_who_is_in_every_call(model, strangers, call, cache):
    calls = call(102, 100, 5), call(100, 101, 6), call(103, 100, 7)
    pairs = [Pair(calls, sessions[0]) for sessions in strangers]
    summed = model.with_summed(enrol=True, test=False)
    common, *partners = summed.score(pairs, cache=cache)
    assert common.llr > 0 > max(partner.llr for partner in partners)
    crowded = summed.score([Pair(calls[1:], strangers[1][0]), pairs[0]], cache=cache)
    assert crowded[1].llr == pytest.approx(common.llr, abs=1e-3)


def test_calls_that_cannot_be_judged_give_no_decision(model, strangers, call, cache, tmp_path):
    silence, one, two = written(tmp_path, "silence", np.zeros(5 * RATE)), call(100, 102), call(100, 101)
    sides = [(one,), (one, replace(one, name="copy")), (one, silence), (silence, silence)]
    pairs = [*(Pair(side, strangers[0][0]) for side in sides), Pair((one, two), silence)]
    verdicts = model.with_summed(enrol=True, test=True).score(pairs, cache=cache)
    assert [verdict.llr for verdict in verdicts] == [None] * 5
    assert [verdict.cause[:20] for verdict in verdicts] == [
        *["enrolment: one summe"] * 3,
        "enrolment: no speech",
        "test: no speech, onl",
    ]
    alone = model.with_summed(enrol=True, test=False).score(pairs[:1], cache=cache)
    assert alone[0].cause == verdicts[0].cause


def test_a_saved_model_splits_calls_alike(model, strangers, call, tmp_path):
    model.with_summed(enrol=False, test=True).save(tmp_path / "model.npz")
    pairs = [Pair((strangers[0][0],), call(100, 102))]
    assert load_model(tmp_path / "model.npz").score(pairs) == model.with_summed(enrol=False, test=True).score(
        pairs
    )
