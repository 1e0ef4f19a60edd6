from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from scipy.signal import butter, lfilter, sosfilt
from scipy.stats import norm

from engine.features import detection
from engine.features.cepstra import log_energy
from engine.features.front_ends import FRONT_ENDS, Detector
from engine.features.survey import Survey, why_not_speech
from tests.engine.systems.speakers import speech

RANDOM = np.random.default_rng(0)
ENERGY = np.concatenate([RANDOM.normal(-12, 0.5, 1200), RANDOM.normal(-5, 1, 800)]).astype(np.float32)
TIME = np.arange(15 * 8000) / 8000
NOISE = RANDOM.normal(0, 0.05, len(TIME))
HUM = 0.05 * sum(np.sin(2 * np.pi * 100 * k * TIME) / k for k in range(1, 15)) + 0.05 * NOISE
GATE = np.sin(2 * np.pi * 1.5 * TIME) > 0


def plain_em(energy, count):
    x = ((energy - energy.mean()) / energy.std()).astype(float)[:, None]
    weights, means, variances = np.full(count, 1 / count), np.linspace(-2, 2, count), np.ones(count)
    for _ in range(10):
        shares = weights * norm.pdf(x, means, np.sqrt(variances))
        shares /= shares.sum(axis=1, keepdims=True)
        weights, means = shares.mean(axis=0), (shares * x).sum(axis=0) / shares.sum(axis=0)
        variances = np.clip((shares * (x - means) ** 2).sum(axis=0) / shares.sum(axis=0), 0.5, 10)
    return weights[-1], energy.mean() + energy.std() * means[-1], energy.std() * np.sqrt(variances[-1])


@pytest.mark.parametrize("count", [2, 3])
def test_the_energy_mixture_agrees_with_plain_em(count):
    np.testing.assert_allclose(detection.loudest_gaussian(ENERGY, count), plain_em(ENERGY, count), atol=1e-4)


def test_each_rule_keeps_what_it_says():
    _, mean, deviation = plain_em(ENERGY, 2)
    np.testing.assert_array_equal(detection.by_mean_and_deviation(ENERGY), mean - 0.25 * deviation < ENERGY)
    kept = detection.by_weight(ENERGY)
    assert kept.mean() == pytest.approx(plain_em(ENERGY, 3)[0], abs=1e-3)
    assert ENERGY[kept].min() > ENERGY[~kept].max()


@pytest.mark.parametrize("detect", [detection.by_weight, detection.by_mean_and_deviation])
def test_digital_silence_does_not_move_the_threshold(detect):
    padded = np.concatenate([ENERGY, log_energy(np.zeros(400_000, np.float32))])
    np.testing.assert_array_equal(np.flatnonzero(detect(padded)), np.flatnonzero(detect(ENERGY)))


@pytest.mark.parametrize("hertz", [80, 125, 200, 320])
def test_pitch_is_found_and_noise_has_none(hertz):
    buzz = sum(np.sin(2 * np.pi * hertz * k * TIME[:4000]) / k for k in range(1, 10))
    samples = np.concatenate([0.1 * buzz, NOISE[:4000]]).astype(np.float32)
    strength, found = detection.pitch(detection.power_spectra(detection.pitch_frames(samples)[5:45]))
    assert strength == pytest.approx(1, abs=0.1)
    assert found == pytest.approx(hertz, rel=0.02)
    kept = detection.by_pitch_strength(samples, log_energy(samples))
    assert kept[2:47].all()
    assert not kept[53:].any()


@pytest.mark.parametrize(
    "sound",
    [
        0 * NOISE,
        0 * NOISE + 0.3,
        NOISE,
        np.r_[0 * NOISE, NOISE],
        NOISE * (GATE + 0.03),
        lfilter([0.1], [1, -0.995], NOISE) * (GATE + 0.05),
        sosfilt(butter(4, 300, fs=8000, output="sos"), NOISE) * (GATE + 0.03),
        0.3 * np.sin(2 * np.pi * 440 * TIME),
        0.3 * np.sin(2 * np.pi * 440 * TIME) * GATE + 0.3 * NOISE,
        0.2 * (np.sin(2 * np.pi * 697 * TIME) + np.sin(2 * np.pi * 1209 * TIME)) * GATE + 0.02 * NOISE,
        HUM * (1.2 + np.sin(2 * TIME)),
    ],
    ids=[
        "silence",
        "offset",
        "hiss",
        "late hiss",
        "bursts",
        "gusts",
        "rumble",
        "tone",
        "beeps",
        "dialling",
        "hum",
    ],
)
def test_sound_without_speech_is_named_as_such(sound):
    assert why_not_speech(Survey().extract(sound.astype(np.float32)).values, 1.5).startswith("no speech")


def test_speech_passes_even_when_faint_or_noisy_but_not_when_brief():
    samples = speech(3, 0, 15)
    for sound in (samples, samples / 100, samples + 6 * samples.std() * NOISE.astype(np.float32)):
        assert why_not_speech(Survey().extract(sound).values, 1.5) == ""
    assert why_not_speech(Survey().extract(samples[:8000]).values, 1.5).startswith("too little speech")


@pytest.mark.parametrize("detector", get_args(Detector))
def test_a_few_words_in_a_long_hum_are_not_drowned_by_it(detector):
    samples = (np.tile(HUM, 4) / 8).astype(np.float32)
    samples[80_000:112_000] += speech(3, 0, 4)
    features = replace(FRONT_ENDS["CST"], detector=detector).extract(samples)
    assert features.within([(10, 14)]).seconds > 0.5
    assert len(features.within([(8.9, 15.1)])) == len(features)
