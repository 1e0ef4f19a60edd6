import numpy as np
import pytest
import soxr

from engine.audio.decoding import Sound
from engine.audio.quality import Quality, measure_quality

RATE = 16000


def bursts(snr_db=30):
    """Ten seconds, of which every other one is loud."""
    generator = np.random.default_rng(0)
    loud = np.repeat(np.arange(10) % 2, RATE) * generator.normal(0, 0.1, 10 * RATE)
    return (loud + generator.normal(0, 0.1 * 10 ** (-snr_db / 20), 10 * RATE)).astype(np.float32)


@pytest.mark.parametrize("snr", [10, 25, 40])
def test_known_speech_time_and_snr_are_recovered_at_any_level(snr):
    quality = measure_quality(Sound(bursts(snr), RATE))
    assert (quality.duration, quality.clipping) == (10, 0)
    assert quality.net_speech == pytest.approx(5, abs=0.25)
    assert quality.snr == pytest.approx(snr, abs=1)
    assert measure_quality(Sound(bursts(snr) / 8, RATE)) == quality


def test_bandwidth_follows_the_signal_and_not_the_rate():
    narrow = soxr.resample(soxr.resample(bursts(), RATE, 8000), 8000, 48000)
    assert measure_quality(Sound(narrow, 48000)).bandwidth == pytest.approx(4000, abs=150)
    assert measure_quality(Sound(bursts(), RATE)).bandwidth == 8000


def test_clipping_is_found_even_after_the_level_was_lowered():
    tone = np.sin(np.arange(RATE) * 0.031).astype(np.float32)
    clipped = np.clip(2 * tone, -1, 1)  # a sine is beyond half its peak for two thirds of the time
    for gain in (1, 0.3):
        assert measure_quality(Sound(gain * clipped, RATE)).clipping == pytest.approx(2 / 3, abs=0.01)


def test_silence_and_steady_noise_hold_no_speech():
    for samples in (np.zeros(RATE, np.float32), bursts()[:RATE]):
        assert measure_quality(Sound(samples, RATE)) == Quality(1, 0, None, None, 0)
