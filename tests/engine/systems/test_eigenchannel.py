from dataclasses import replace

import numpy as np
import pytest

from engine.audio.channels import Condition
from engine.audio.channels.derivation import derive_recordings
from engine.errors import InputError
from engine.recording import Pair
from engine.systems import augmentation
from engine.systems.catalogue import load_model, train
from engine.systems.voices import Voice

SMALL = {"components": 16, "rank": 6, "copies": 1, "scenes": 8}


@pytest.fixture(scope="module")
def model(background, cache):
    return train("eigenchannel", background, overrides=SMALL, cache=cache)


@pytest.fixture(scope="module")
def sides(strangers):
    return [own[0] for own in strangers], [own[1] for own in strangers]


def test_strangers_are_recognised_across_sources_whichever_side_they_are_on(model, sides, cache):
    llrs = model.score_matrix(*sides, cache=cache)
    assert llrs.argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert np.diag(llrs).mean() > 0 > llrs[~np.eye(4, dtype=bool)].mean()
    assert pytest.approx(llrs, abs=0.05) == model.score_matrix(*sides[::-1], cache=cache).T


def test_a_saved_model_gives_one_trial_alone_the_same_score(model, sides, cache, tmp_path):
    model.save(tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    [verdict] = loaded.score([Pair((sides[0][1],), sides[1][2])])
    assert verdict.llr == pytest.approx(model.score_matrix(*sides, cache=cache)[1, 2], abs=1e-5)
    assert loaded.describe() == model.describe()
    assert loaded.describe()["Channel compensation"].startswith("6 eigenchannels")


def test_an_enrolment_may_join_recordings_from_different_sources(model, strangers, cache):
    enrolment = tuple(strangers[0][:2])
    own, other = model.score([Pair(enrolment, strangers[n][2]) for n in (0, 1)], cache=cache)
    assert own.llr > max(other.llr, 0)


def test_a_copy_of_training_audio_is_refused(model, background, strangers, tmp_path):
    [copy] = derive_recordings(background[:1], Condition(telephone="landline"), tmp_path)
    with pytest.raises(InputError, match="trained on this audio"):
        model.score([Pair((strangers[0][0],), replace(copy, speaker=""))])


def test_a_large_background_gives_up_its_single_session_speakers_first(monkeypatch):
    monkeypatch.setattr(augmentation, "MOST_RECORDINGS", 18)
    sessions = {"once": [0, 0, 0], "twice": [0, 1], "often": range(32)}
    voices = [Voice((), 9, speaker=name, session=str(n)) for name, own in sessions.items() for n in own]
    chosen = augmentation.most_varied_speakers(voices)
    assert [(own[0].speaker, len(own)) for own in chosen] == [("often", 16), ("twice", 2)]
