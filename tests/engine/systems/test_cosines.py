from itertools import product

import numpy as np
import pytest

from engine.progress import silent
from engine.systems import cosines
from engine.systems.cosines import Cohort, adaptive_s_norm, normalised_cosines, zt_norm
from engine.systems.recipe import Trials
from engine.systems.voices import Voice

KINDS = list(product("fm", ["mic", "phone"]))
BACKGROUND = [
    Voice((), 10, sex=sex, source=source, speaker=f"{sex}{n}") for sex, source in KINDS for n in range(7)
]
STRANGERS = [
    Voice((), 10, sex=sex, source=source, speaker=f"new{n}") for sex, source in KINDS for n in (0, 1)
]
VECTORS = dict(
    zip(
        BACKGROUND + STRANGERS,
        np.random.default_rng(0).normal(0.3, 1, (36, 2, 500)).astype("f4"),
        strict=True,
    )
)
EVERY_PAIR = Trials(STRANGERS, STRANGERS, *np.indices((8, 8)).reshape(2, -1))


def scores(trials, normaliser=zt_norm):
    cohort = Cohort.fit(BACKGROUND, VECTORS.get, 100, 30)
    return normalised_cosines(trials, VECTORS.get, cohort, normaliser, silent).own


def cosine(first, second):
    a, b = VECTORS[first][1], VECTORS[second][1]
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def standard(score, others):
    return (score - np.mean(others)) / np.std(others)


def impostors(sex, source):
    return [voice for voice in BACKGROUND if (voice.sex, voice.source) == (sex, source)]


def slow_zt(model, test):
    def z(voice):
        others = [other for other in impostors(model.sex, test.source) if other.speaker != voice.speaker]
        return standard(cosine(voice, test), [cosine(voice, other) for other in others])

    return standard(z(model), [z(voice) for voice in impostors(model.sex, model.source)])


def slow_s(model, test):
    closest = sorted(cosine(model, other) for other in impostors(model.sex, test.source))[-5:]
    return standard(cosine(model, test), closest)


@pytest.mark.parametrize(("normaliser", "slow"), [(zt_norm, slow_zt), (adaptive_s_norm(5), slow_s)])
def test_normalised_scores_match_the_definition(normaliser, slow):
    expected = [(slow(a, b) + slow(b, a)) / 2 for a, b in product(STRANGERS, STRANGERS)]
    assert scores(EVERY_PAIR, normaliser)[:, 1] == pytest.approx(expected, rel=0.1, abs=0.1)


def test_the_sides_can_be_swapped():
    matrix = scores(EVERY_PAIR).reshape(8, 8, 2)
    assert matrix == pytest.approx(matrix.transpose(1, 0, 2), abs=1e-9)


def test_a_score_does_not_depend_on_other_trials_or_on_blocks(monkeypatch):
    together = scores(EVERY_PAIR)
    assert scores(EVERY_PAIR.take(np.array([11]))) == pytest.approx(together[[11]], abs=1e-9)
    monkeypatch.setattr(cosines, "VOICES_AT_ONCE", 3)
    assert scores(EVERY_PAIR) == pytest.approx(together, abs=1e-9)
