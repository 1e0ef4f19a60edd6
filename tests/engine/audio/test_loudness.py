import numpy as np
import pytest

from engine.audio.decoding import Sound
from engine.audio.loudness import CEILING, LOUDNESS_LUFS, match_loudness
from tests.factories import voiced_samples


def matched(samples, rate=8000):
    return match_loudness(Sound(np.asarray(samples, np.float32), rate)).samples


def test_a_tone_gets_the_level_that_the_standard_gives():
    # BS.1770: a full-scale 997 Hz sine in one channel reads -3.01 LUFS.
    tone = 0.7 * np.sin(2 * np.pi * 997 * np.arange(96_000) / 48_000)
    assert 20 * np.log10(matched(tone, 48_000).max()) - 3.01 == pytest.approx(LOUDNESS_LUFS, abs=0.1)


@pytest.mark.parametrize(("gain", "offset"), [(1e-5, 0), (2**31, 0), (1, 0.3)])
def test_the_original_level_leaves_no_trace(gain, offset):
    speech = voiced_samples(1)
    assert np.allclose(matched(gain * speech + offset), matched(speech), atol=1e-5)


def test_a_click_is_limited_and_the_rest_keeps_its_level():
    speech = 0.05 * voiced_samples(1, seconds=20)
    clicked = speech.copy()
    clicked[100] = 0.3
    result = matched(clicked)
    assert np.abs(result).max() == pytest.approx(CEILING, abs=1e-5)
    assert result[400:].std() == pytest.approx(matched(speech)[400:].std(), rel=0.02)


@pytest.mark.parametrize("samples", [np.zeros(8000), [0.5], [0.5, -0.5], voiced_samples(1, seconds=0.1)])
def test_silence_and_scraps_stay_playable(samples):
    result = matched(samples)
    assert len(result) == len(samples)
    assert np.abs(result).max() <= CEILING
