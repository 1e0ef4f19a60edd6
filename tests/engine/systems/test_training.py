from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from engine.errors import InputError
from engine.recording import Pair
from engine.systems import training
from engine.systems.catalogue import CONDITIONS, SYSTEMS, load_model, recipe_for, train
from engine.systems.gmm_ubm import GmmScorer, GmmUbm
from engine.systems.ubm import shares
from engine.systems.verdicts import CALIBRATED_ON
from engine.systems.voices import Voice
from tests.engine.systems.speakers import recorded

SMALL = {"components": 16, "scenes": 8}
SYSTEMS_2006 = [name for name in SYSTEMS if name.startswith(("uws", "cst"))]


def matrix(model, strangers, cache=None):
    return model.score_matrix([own[0] for own in strangers], [own[1] for own in strangers], cache=cache)


def tells_speakers_apart(model, strangers, cache):
    llrs = matrix(model, strangers, cache)
    return (llrs.argmax(axis=1) == range(4)).all() and llrs.diagonal().mean() > 0 > np.median(llrs)


@pytest.mark.parametrize("system", SYSTEMS_2006)
def test_each_system_tells_speakers_apart_and_scores_the_same_from_its_file(
    system, background, strangers, cache, tmp_path
):
    overrides = {name: 16 for name in SYSTEMS[system].settings if name.endswith("components")} | {"scenes": 8}
    model = train(system, background, overrides=overrides, cache=cache)
    assert tells_speakers_apart(model, strangers, cache)
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    np.testing.assert_array_equal(matrix(loaded, strangers, cache), matrix(model, strangers, cache))
    assert loaded.describe() == model.describe()
    assert loaded.settings == SYSTEMS[system].settings | overrides
    assert set(loaded.thresholds) == {"default", "min-dcf"}


def test_the_recipes_hold_the_published_numbers():
    def numbers(recipe):
        return (
            recipe.front_end,
            recipe.components,
            recipe.ubm_per_sex,
            recipe.cohort_female,
            recipe.cohort_male,
        )

    assert numbers(recipe_for("uws-smm")) == ("SET3", 512, False, 200, 200)
    assert numbers(recipe_for("uws-alz")) == ("SET3", 2048, True, 100, 100)
    assert numbers(recipe_for("cst")) == ("CST", 1024, True, 368, 248)
    fusion, smm = (recipe_for(s.system, s.overrides) for s in CONDITIONS["10sec4w-10sec4w"].values())
    members = [(m.front_end, m.components, m.bilateral, m.cohort_seconds) for m in fusion.members().values()]
    assert members == [("SET1", 512, True, 10), ("SET2", 512, False, 10), ("SET1", 512, False, 10)]
    assert smm == fusion.members()["SMM SET1"]


def test_every_condition_gives_valid_recipes():
    assert len(CONDITIONS) == 15
    recipes = {
        (c, uws): recipe_for(s.system, s.overrides) for c, row in CONDITIONS.items() for uws, s in row.items()
    }
    assert len(recipes) == 26
    assert all(
        r.summed_test == c.endswith("2w") and r.summed_enrol == ("2w-" in c) for (c, _), r in recipes.items()
    )
    assert recipes["8conv4w-10sec4w", "UWS3"].cohort_recordings == 8


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"gaussians": "8"}, "no setting “gaussians”"),
        ({"components": "0"}, "whole number from 1 to 8192"),
        ({"components": "1.5"}, "whole number"),
        ({"relevance": "nan"}, "must be a number"),
        ({"front_end": "SET9"}, "one of SET1"),
        ({"t_norm": "perhaps"}, "yes or no"),
    ],
)
def test_a_bad_setting_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        recipe_for("uws-smm", overrides)


def test_settings_are_read_as_people_type_them():
    assert recipe_for("uws-smm", {"Front-End": " set1", "t_norm": "No"}) == GmmUbm(
        front_end="SET1", t_norm=False
    )


def test_the_seed_and_not_the_order_of_rows_decides_the_model(model, background, strangers):
    shuffled = train("uws-smm", background[::-1] + background[:2], overrides=SMALL)
    np.testing.assert_array_equal(matrix(shuffled, strangers), matrix(model, strangers))


def test_a_model_is_cached_by_its_audio_labels_and_settings(model, background, cache, monkeypatch):
    monkeypatch.setattr(training, "fit_system", lambda *_: None)
    assert train(
        "uws-smm", background, overrides=SMALL | {"summed_test": "yes"}, cache=cache
    ).recipe.summed_test
    relabelled = [replace(background[0], speaker="new"), *background[1:]]
    for recordings, options in [
        (relabelled, {}),
        (background, {"seed": 1}),
        (background, {"overrides": {"top": 3}}),
    ]:
        with pytest.raises(AttributeError, match="NoneType"):
            train("uws-smm", recordings, **{"overrides": SMALL, "cache": cache} | options)


def test_calibration_trials_use_unfitted_speakers_and_other_sessions(background, cache, monkeypatch):
    fitted, scored = [], []
    fit, scores = GmmUbm.fit, GmmScorer.scores
    monkeypatch.setattr(
        GmmUbm, "fit", lambda self, voices, *rest: fitted.append(voices) or fit(self, voices, *rest)
    )
    monkeypatch.setattr(
        GmmScorer, "scores", lambda self, t, *rest: scored.append(t) or scores(self, t, *rest)
    )
    settings = {
        "cohort_female": 6,
        "cohort_seconds": 4,
        "cohort_recordings": 2,
        "components": 8192,
        "scenes": 8,
    }
    model = train("uws-smm", background, overrides=settings | {"speaker_seconds": 0.3}, cache=cache)
    assert len(scored) == 2
    for voices, trials in zip(fitted, scored, strict=False):
        assert not {v.speaker for v in voices} & {v.speaker for v in [*trials.enrolments, *trials.tests]}
        sides = [
            (trials.enrolments[e], trials.tests[t]) for e, t in zip(trials.enrol, trials.test, strict=True)
        ]
        assert not any((a.speaker, a.session) == (b.speaker, b.session) for a, b in sides)
    sizes = {group: len(cohort) for group, cohort in model.scorer.cohorts.items()}
    assert sizes == {("f", "mic"): 6, ("f", "phone"): 6, ("m", "mic"): 10, ("m", "phone"): 10}
    assert model.describe()["Background model"].startswith("16 ")  # all that so little speech supports


def test_balancing_gives_each_source_the_same_amount():
    spoken = [("a", "mic", 100), ("a", "mic", 300), ("b", "mic", 20), ("c", "phone", 40)]
    voices = [Voice((), seconds, speaker=speaker, source=source) for speaker, source, seconds in spoken]
    assert np.multiply(shares(voices, 60, False), [100, 300, 20, 40]) == pytest.approx([15, 45, 20, 40])
    assert np.multiply(shares(voices, 60, True), [100, 300, 20, 40]) == pytest.approx([7.5, 22.5, 10, 40])


def test_a_background_without_sex_or_sessions_has_them_worked_out(background, strangers, cache):
    model = train(
        "uws-alz", [replace(r, sex="", session="") for r in background], overrides=SMALL, cache=cache
    )
    assert "(10 female, 10 male)" in model.describe()["Training data"]
    assert "8 background speakers in 16 sessions" in model.describe()["Calibration"]  # mic and phone are one
    assert "does not name every session" in model.caveat
    assert tells_speakers_apart(model, strangers, cache)


def test_eight_speakers_and_one_source_are_enough(background, strangers, cache):
    few = [replace(r, source="") for r in background if r.source == "mic" and int(r.speaker[1:]) < 8]
    assert set(Counter(r.speaker for r in few).values()) == {2}
    model = train("cst", few, overrides=SMALL, cache=cache)
    assert "sexes pooled" in model.describe()["Training data"]
    llrs = matrix(model, strangers, cache)
    assert llrs.diagonal().mean() > llrs.mean()


def test_a_calibration_that_fails_on_held_out_speakers_leaves_raw_scores(
    background, strangers, cache, tmp_path
):
    # Half of the returning speakers have swapped their second sessions with a neighbour.
    swapped = {"s0": "s4", "s4": "s0", "s1": "s5", "s5": "s1"}
    muddled = [
        replace(r, speaker=swapped.get(r.speaker, r.speaker)) if r.session == "1" else r for r in background
    ]
    train("uws-smm", muddled, overrides=SMALL, cache=cache).save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert "calibration failed on held-out speakers" in model.caveat
    same, different = model.score([Pair((strangers[0][0],), own[2]) for own in strangers[:2]], cache=cache)
    assert (same.llr, same.cause, model.thresholds) == (None, "", {})
    assert same.score > different.score


def test_other_corpora_calibrate_a_model_without_becoming_its_training_audio(background, cache, tmp_path):
    one_sitting = [replace(recorded(tmp_path, s, n), session="x") for s in range(300, 306) for n in (0, 1)]
    model = train("uws-smm", background, overrides=SMALL, corpora=[one_sitting], cache=cache)
    assert "6 speakers from elsewhere" in model.describe()["Calibration"]
    assert model.score([Pair((one_sitting[0],), one_sitting[1])], cache=cache)[0].notes == (CALIBRATED_ON,)
    with pytest.raises(InputError, match="at least 4 speakers with two files each"):
        train("uws-smm", background, overrides=SMALL, corpora=[one_sitting[::2]], cache=cache)


def test_a_change_of_source_is_not_learned_as_a_change_of_speaker(background, strangers, cache):
    apart = [r for r in background if r.source == ("mic", "phone")[int(r.speaker[1:]) // 2 % 2]]
    model = train("uws-smm", apart, overrides=SMALL, cache=cache)
    assert "no speaker recorded through both" in model.caveat
    assert matrix(model, strangers, cache).diagonal().min() > 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rs: [], "add a speaker column"),
        (lambda rs: [replace(r, speaker="") for r in rs], "add a speaker column"),
        (lambda rs: [r for r in rs if r.session == "0"], "two or more sessions, and this background has 0"),
        (lambda rs: rs[:20], "5 speakers are too few"),
        (lambda rs: [replace(r, end=0.5) for r in rs[:4]], "none of the background recordings"),
    ],
)
def test_a_background_that_cannot_work_is_refused_with_the_cause(change, message, background, cache):
    with pytest.raises(InputError, match=message):
        train("uws-smm", change(background), overrides=SMALL, cache=cache)
