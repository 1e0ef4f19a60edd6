"""The starters on real speech: a small version of `benchmarks calibration`."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfilt

from benchmarks.calibration import conditions
from engine.audio.channels import Condition, apply_condition
from engine.audio.decoding import Sound, read_sound
from engine.errors import InputError
from engine.evaluation.metrics import cllr
from engine.formats.recordings import read_recordings
from engine.recording import Pair, Recording
from engine.systems.catalogue import load_model, train
from engine.systems.starters import STARTERS, default_starter, install_campplus
from engine.systems.verdicts import CALIBRATED_ON, FAR, SAME_AUDIO, SHARED_AUDIO
from tests.campplus import campplus_file, needs_campplus
from tests.engine.systems.networks import tiny_network
from tests.engine.systems.speakers import recorded
from tests.shared import SHARED, needs_shared

pytestmark = [needs_shared, needs_campplus]
RATE = conditions.RATE
MOST_CLLR = {"campplus": 0.3, "eigenchannel": 0.6, "uws-smm": 0.9}


@pytest.fixture(scope="module")
def starters(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HASR_DATA", str(tmp_path_factory.mktemp("data")))
        install_campplus(campplus_file())
        return {name: load_model(name) for name in STARTERS}


def first_speakers(table, count, sex="m"):
    """Two whole recordings of each."""
    found = {}
    for each in read_recordings(SHARED / "speech" / table / "recordings.csv"):
        if each.sex in (sex, "") and each.start is None and each.source != "phone":
            found.setdefault(each.speaker, []).append(each)
    return [each for own in [own for own in found.values() if len(own) > 1][:count] for each in own[:2]]


@pytest.fixture(scope="module")
def voices():
    """30 s of two sessions each of six men."""
    return {each: read_sound(replace(each, end=30), RATE).samples for each in first_speakers("evaluation", 6)}


def written(folder, name, samples, **labels):
    soundfile.write(folder / f"{name}.wav", samples, RATE)
    return Recording(name, folder / f"{name}.wav", **labels)


def judged(model, recordings, cache):
    pairs = [Pair((first,), second) for first, second in combinations(recordings, 2)]
    verdicts = model.score(pairs, cache=cache)
    is_same = np.array([pair.enrol[0].speaker == pair.test.speaker for pair in pairs])
    return np.array([verdict.llr or 0 for verdict in verdicts]), is_same, verdicts


@pytest.mark.parametrize("condition", ["mains buzz", "clipping", "long pauses", "music intro"])
def test_a_shared_condition_is_not_taken_for_a_shared_speaker(starters, voices, condition, cache, tmp_path):
    recordings = [
        written(tmp_path, each.name, conditions.under(condition, samples, seed), speaker=each.speaker)
        for seed, (each, samples) in enumerate(voices.items())
    ]
    for name, model in starters.items():
        llrs, is_same, _ = judged(model, recordings, cache)
        assert cllr(llrs, is_same) < MOST_CLLR[name], name
        assert llrs[~is_same].max() < np.log(100), name


@pytest.mark.parametrize("corpus", ["an4", "children"])
def test_ratios_hold_on_other_corpora_whose_part_in_calibration_is_named(starters, corpus, cache):
    recordings = first_speakers(f"unlike/{corpus}", 7)
    for name, model in starters.items():
        llrs, is_same, verdicts = judged(model, recordings, cache)
        assert cllr(llrs, is_same) < MOST_CLLR[name], name
        assert np.sum(llrs[~is_same] > np.log(100)) <= 1, name  # of 84, where a true ratio allows 1 in 100
        assert all(CALIBRATED_ON in verdict.notes for verdict in verdicts)


def test_only_unlike_speech_lies_far_from_a_starter(starters, cache):
    alike = [replace(each, end=20) for each in first_speakers("evaluation", 3)]
    for model in starters.values():
        assert not model.lies_far_from(alike, cache=cache)
        assert model.lies_far_from(first_speakers("unlike/arabic", 3), cache=cache)


def test_music_gets_no_decision(starters):
    first, second = (
        Recording(n, SHARED / "sounds/music" / f"{n}.opus") for n in ("vibe-ace", "hungarian-dance")
    )
    for model in starters.values():
        [verdict] = model.score([Pair((first,), second)])
        assert (verdict.llr, verdict.cause.count("no speech")) == (None, 2)


def test_a_side_that_is_mostly_line_noise_scores_as_its_speech_alone(starters, voices, cache, tmp_path):
    (enrol, _), (_, samples) = list(voices.items())[:2]
    line = np.random.default_rng(0).normal(0, 0.001, 10 * len(samples))
    alone = written(tmp_path, "alone", samples + line[: len(samples)])
    padded = written(tmp_path, "padded", np.pad(samples, (0, 9 * len(samples))) + line)
    for model in starters.values():
        first, second = model.score(
            [Pair((replace(enrol, end=30),), test) for test in (alone, padded)], cache=cache
        )
        assert second.llr == pytest.approx(first.llr, abs=0.4)


def test_the_same_audio_is_named_even_when_cut_and_sent_down_a_line(starters, voices, tmp_path):
    (first, samples), (second, _) = list(voices.items())[:2]
    first, second = replace(first, end=30), replace(second, end=30)
    line = apply_condition(Sound(samples[70_001:300_000], RATE), Condition(telephone="mobile"))
    soundfile.write(tmp_path / "line.wav", line.samples, line.rate)
    tests = [first, Recording("line", tmp_path / "line.wav"), replace(first, start=30, end=60), second]
    verdicts = starters["eigenchannel"].score([Pair((first,), test) for test in tests])
    assert [SAME_AUDIO in verdict.notes for verdict in verdicts] == [True, True, False, False]


def test_an_announcement_on_both_sides_is_left_out(starters, voices, cache, tmp_path):
    *speakers, (_, announcement) = voices.items()
    recordings = [
        written(
            tmp_path,
            each.name,
            np.append(announcement[: 5 * RATE], samples[: 12 * RATE]),
            speaker=each.speaker,
        )
        for each, samples in speakers[:6]
    ]
    for name, model in starters.items():
        llrs, is_same, verdicts = judged(model, recordings, cache)
        assert cllr(llrs, is_same) < MOST_CLLR[name], name
        assert {verdict.notes for verdict in verdicts if verdict.llr > 0} == {(SHARED_AUDIO,)}


def test_speech_without_its_upper_half_gets_a_weak_ratio_and_the_reason(starters, voices, tmp_path):
    steep = butter(12, 1200, fs=RATE, output="sos")
    recordings = [
        written(tmp_path, r.name, sosfilt(steep, samples)) for r, samples in list(voices.items())[:4:2]
    ]
    for name in ("eigenchannel", "uws-smm"):
        [verdict] = starters[name].score([Pair((recordings[0],), recordings[1])])
        assert verdict.notes == (FAR,)
        assert verdict.llr < np.log(10)


def test_campplus_scores_half_a_second(starters, tmp_path):
    clips = []
    for each in first_speakers("evaluation", 20) + first_speakers("evaluation", 20, "f"):
        halves = read_sound(replace(each, end=15), RATE).samples[: 14 * RATE].reshape(-1, RATE // 2)
        clips.append(written(tmp_path, each.name, halves[halves.std(axis=1).argmax()], speaker=each.speaker))
    llrs, is_same, verdicts = judged(starters["campplus"], clips, None)
    assert not any(verdict.cause for verdict in verdicts)
    assert cllr(llrs, is_same) < 0.8


def test_a_small_background_adjusts_the_starter_only_on_speech_like_it(starters, voices, background, cache):
    adapted, starter = train("eigenchannel", background, cache=cache), starters["eigenchannel"]
    assert "this is the starter, adjusted to it" in adapted.caveat
    assert adapted.trained_on(background[0])
    invented = [recorded(cache, speaker, session) for speaker in range(100, 112, 2) for session in (0, 1)]
    for recordings, least_gain in [(invented, 0), ([replace(each, end=30) for each in voices], -0.01)]:
        before, after = (cllr(*judged(model, recordings, cache)[:2]) for model in (starter, adapted))
        assert after < before - least_gain


def test_a_background_that_the_starter_was_trained_on_leaves_it_as_it_is(starters, voices, cache):
    men = [replace(each, end=10) for each in first_speakers("background", 16)]
    adapted, recordings = train("eigenchannel", men, cache=cache), [replace(each, end=30) for each in voices]
    assert "this is the starter, unchanged" in adapted.caveat
    assert judged(adapted, recordings, cache)[2] == judged(starters["eigenchannel"], recordings, cache)[2]
    with pytest.raises(InputError, match="adapt_starter=no"):
        train("eigenchannel", men, corpora=[men], cache=cache)


def test_campplus_is_the_default_only_once_the_right_network_is_there(monkeypatch, tmp_path):
    monkeypatch.setenv("HASR_DATA", str(tmp_path))
    with pytest.raises(InputError, match="hasr get campplus"):
        load_model("campplus")
    with pytest.raises(InputError):
        install_campplus(tiny_network(tmp_path / "other.onnx", "feature"))
    assert default_starter() == "eigenchannel"
    install_campplus(campplus_file())
    assert default_starter() == "campplus"
