import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from engine.errors import InputError
from engine.gmm.scoring import mean_ratios, stack_models
from engine.recording import Pair, Recording, content_hash
from engine.systems import gmm_ubm, parts, voices
from engine.systems.cache import Cache
from engine.systems.catalogue import load_model
from engine.systems.recipe import Trials
from engine.systems.starters import STARTER_FOLDER
from tests.engine.systems.speakers import RATE, speech, written


def llr(model, enrol, test, **options):
    return model.score([Pair(enrol if isinstance(enrol, tuple) else (enrol,), test)], **options)[0].llr


def test_a_score_is_t_normed_by_the_matching_cohort(model, strangers, cache):
    """The scorer's batching against the definition, one model at a time."""
    reader = voices.VoiceReader(model.recipe.front_ends(), 1.5, Cache(cache))
    first, second = (model.labeller.labelled(reader.voice([reader.part(r)])) for r in strangers[2][:2])
    ubm = model.scorer.ubms[""]

    def t_normed(enrolment, test):
        def raw(shift):
            return mean_ratios(ubm, stack_models([shift]), [test.frames(model.recipe.features)]).item()

        cohort = [raw(member * gmm_ubm.COHORT_STEP) for member in model.scorer.cohorts["m", enrolment.source]]
        return (raw(model.recipe.speaker_model(ubm, enrolment)) - np.mean(cohort)) / np.std(cohort)

    trials = Trials([first], [second], np.array([0]), np.array([0]))
    bilateral = replace(model.scorer, recipe=replace(model.recipe, bilateral=True))
    forward, backward = t_normed(first, second), t_normed(second, first)
    assert model.scorer.scores(trials, lambda *_: None).own.item() == pytest.approx(forward, abs=1e-4)
    assert bilateral.scores(trials, lambda *_: None).own.item() == pytest.approx(
        (forward + backward) / 2, abs=1e-4
    )


def test_a_score_does_not_depend_on_the_other_trials(model, strangers, cache, monkeypatch):
    everyone = [recording for own in strangers for recording in own]
    matrix = model.score_matrix(everyone, everyone, cache=cache)
    monkeypatch.setattr(gmm_ubm, "BATCH", 500)
    monkeypatch.setattr(gmm_ubm, "MODEL_BYTES", 3 * 4 * 16 * 50)
    places = np.random.default_rng(0).integers(12, size=(30, 2))
    verdicts = model.score([Pair((everyone[e],), everyone[t]) for e, t in places], cache=cache)
    assert [verdict.llr for verdict in verdicts] == pytest.approx(matrix[tuple(places.T)], abs=3e-5)
    assert llr(model, everyone[7], everyone[2]) == pytest.approx(matrix[7, 2], abs=3e-5)
    assert model.score([]) == []


def test_labels_are_inferred_and_only_sex_and_source_matter(model, strangers):
    for own in strangers:
        bare = [Recording("other", recording.path) for recording in own]
        assert llr(model, *bare[:2]) == llr(model, *own[:2])
    enrol, test, _ = strangers[0]
    assert llr(model, replace(enrol, speaker="s1", session="x", source="studio"), test) == llr(
        model, enrol, test
    )
    assert llr(model, replace(enrol, sex="m"), test) != llr(model, enrol, test)
    assert llr(model, enrol, replace(test, source=" MIC")) != llr(model, enrol, test)


def test_enrolment_pools_its_recordings_and_passes_over_a_silent_one(model, strangers, tmp_path):
    first, test, second = strangers[0]
    silent = written(tmp_path, "silent", np.zeros(RATE))
    one, other, both, padded = model.score(
        [Pair(e, test) for e in [(first,), (second,), (first, second), (first, silent)]]
    )
    assert both.enrol_seconds == pytest.approx(one.enrol_seconds + other.enrol_seconds)
    assert both.llr > 0
    assert padded == one


def test_a_named_channel_and_an_excerpt_are_what_is_scored(model, strangers, tmp_path):
    left, right = speech(102, 5, 16), speech(100, 5, 16)
    call = written(tmp_path, "call", np.column_stack([left, right]))
    cut = written(tmp_path, "cut", right[2 * RATE : 12 * RATE])
    enrol = strangers[0][0]
    assert llr(model, enrol, replace(call, channel=1, start=2, end=12)) == llr(model, enrol, cut) > 0
    assert llr(model, enrol, replace(call, channel=0)) < 0


def test_no_decision_names_the_side_and_the_cause_and_the_rest_go_on(model, strangers, tmp_path):
    good = strangers[0][0]
    noise = written(tmp_path, "noise", np.random.default_rng(0).normal(0, 0.1, 9 * RATE))
    click, brief = written(tmp_path, "click", np.ones(3) / 2), replace(good, end=0.6)
    verdicts = model.score(
        [Pair((noise,), good), Pair((good,), brief), Pair((click,), noise), Pair((good,), good)]
    )
    assert [verdict.llr is None for verdict in verdicts] == [True, True, True, False]
    assert verdicts[0].cause == "enrolment: no speech, only silence, noise or music"
    assert verdicts[1].cause.startswith("test: too little speech")
    assert np.isnan(model.score_matrix([good, noise], [good])).ravel().tolist() == [False, True]
    assert model.evidence(Pair((good,), noise)).cause.startswith("test: no speech")


def test_training_audio_is_refused_under_any_name_and_shared_speakers_are_flagged(
    model, background, strangers, tmp_path
):
    copy = Recording("innocent", shutil.copy(background[0].path, tmp_path / "copy.wav"), start=1, end=6)
    derived = replace(strangers[1][0], origin=content_hash(background[0].path))
    for recording in (copy, derived):
        with pytest.raises(InputError, match=f"{recording.name}: the model was trained on this audio"):
            llr(model, strangers[0][0], recording)
    known = replace(strangers[0][1], speaker="s3")
    pairs = [
        Pair((strangers[0][0],), known),
        Pair((known,), strangers[0][0]),
        Pair((strangers[0][0],), strangers[0][1]),
    ]
    assert [verdict.shared_speaker for verdict in model.score(pairs)] == [True, True, False]


def test_other_stretches_and_channels_of_a_training_file_are_other_sound(model, background):
    path = background[0].path
    provenance = replace(model.provenance, audio=[(content_hash(path), 0, 2.0, 5.0)])
    asked = [{}, {"start": 4}, {"start": 5}, {"end": 2}, {"channel": 1}]
    assert [provenance.includes(Recording("", path, **each)) for each in asked] == [
        True,
        True,
        False,
        False,
        False,
    ]


def test_every_unreadable_file_is_named(model, strangers, tmp_path):
    (tmp_path / "text.wav").write_text("not sound")
    with pytest.raises(InputError) as refusal:
        llr(model, Recording("a", tmp_path / "text.wav"), Recording("b", tmp_path / "absent.wav"))
    assert [problem.file for problem in refusal.value.problems] == [
        str(tmp_path / f) for f in ("text.wav", "absent.wav")
    ]


def test_evidence_points_to_where_the_speaker_is(model, strangers, tmp_path):
    mixed = written(tmp_path, "mixed", np.concatenate([speech(100, 7, 15), speech(102, 7, 15)]))
    evidence = model.evidence(Pair((strangers[0][0], strangers[0][2]), mixed))
    assert evidence.llr == llr(model, (strangers[0][0], strangers[0][2]), mixed)
    assert {stretch.recording for stretch in evidence.enrol} == {0, 1}
    own, other = (
        [s.llr for s in evidence.test if ((s.start + s.end) / 2 < 15) == early] for early in (True, False)
    )
    assert min(own) > max(other)


def test_the_cache_follows_content_and_survives_damage(model, strangers, tmp_path, monkeypatch):
    enrol, test, cache = strangers[0][0], written(tmp_path, "test", speech(100, 9, 8)), tmp_path / "cache"
    same = llr(model, enrol, test, cache=cache)
    with monkeypatch.context() as patch:
        patch.setattr(parts, "read_sound", None)
        assert (
            llr(model, enrol, Recording("moved", shutil.copy(test.path, tmp_path / "b.wav")), cache=cache)
            == same
        )
    for path in cache.rglob("*.npy"):
        path.write_bytes(path.read_bytes()[:200])
    assert llr(model, enrol, test, cache=cache) == same
    soundfile.write(test.path, speech(102, 9, 9), RATE)
    assert llr(model, enrol, test, cache=cache) < 0 < same


def test_a_file_that_is_not_a_current_model_is_refused(model, tmp_path):
    path = tmp_path / "model"
    model.save(path)
    whole, arrays = path.read_bytes(), dict(np.load(path))
    for content in (b"", b"text", whole[: len(whole) // 2], whole[:900] + bytes(50) + whole[950:]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a model"):
            load_model(path)
    np.savez(tmp_path / "pickled.npz", **arrays | {"sex/classes": np.array([object()])})
    with pytest.raises(InputError, match="not a model"):
        load_model(tmp_path / "pickled.npz")
    np.savez(tmp_path / "later.npz", header=np.frombuffer(json.dumps({"format": 99}).encode(), np.uint8))
    with pytest.raises(InputError, match="format 99"):
        load_model(tmp_path / "later.npz")


def test_starters_are_small_and_say_what_they_are():
    assert sum(path.stat().st_size for path in STARTER_FOLDER.iterdir()) < 25e6
    for name in ("eigenchannel", "uws-smm"):
        starter = load_model(name)
        assert starter.system == name
        assert "read speech" in starter.caveat
        assert "LibriSpeech" in starter.caveat
