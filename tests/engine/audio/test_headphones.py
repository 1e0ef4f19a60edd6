import io
from collections import Counter

import numpy as np
import pyloudnorm
import pytest
import soundfile
from scipy.signal import csd

from engine.audio import headphones
from engine.audio.loudness import LOUDNESS_LUFS


def noises(seed, index):
    samples, rate = soundfile.read(io.BytesIO(headphones.round_wav(seed, index)))
    return [samples[round(1.5 * number * rate) :][:rate] for number in range(3)]


@pytest.mark.parametrize("index", range(headphones.ROUNDS))
def test_only_the_target_differs_between_the_ears_and_only_in_its_band(index):
    for number, noise in enumerate(noises(7, index), 1):
        if number != headphones.targets(7)[index]:
            assert np.array_equal(noise[:, 0], noise[:, 1])
            continue
        hertz, cross = csd(*noise.T, fs=headphones.RATE, nperseg=8820)
        assert hertz[cross.real < 0] == pytest.approx(np.arange(565, 640, 5), abs=0.1)


def test_level_gives_nothing_away():
    meter = pyloudnorm.Meter(headphones.RATE)
    ears = [ear for noise in noises(3, 0) for ear in noise.T]
    assert np.ptp([20 * np.log10(ear.std()) for ear in ears]) < 0.05
    assert meter.integrated_loudness(ears[0]) == pytest.approx(LOUDNESS_LUFS, abs=0.5)


def test_targets_are_even_and_sounds_repeat_from_their_seed():
    counts = Counter(target for seed in range(500) for target in headphones.targets(seed))
    assert sorted(counts) == [1, 2, 3]
    assert min(counts.values()) > 900
    assert headphones.round_wav(1, 0) == headphones.round_wav(1, 0) != headphones.round_wav(2, 0)


def test_the_volume_check_is_as_loud_as_the_recordings():
    samples, rate = soundfile.read(io.BytesIO(headphones.volume_wav()))
    assert pyloudnorm.Meter(rate).integrated_loudness(samples) == pytest.approx(LOUDNESS_LUFS, abs=0.1)
