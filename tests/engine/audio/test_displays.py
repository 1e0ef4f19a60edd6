import numpy as np
import pytest
from scipy import signal

from engine.audio import displays
from engine.audio.decoding import Sound


def noise(seconds, rate, size=3000):
    return np.random.default_rng(0).normal(0, size, seconds * rate).astype(np.int16)


def test_the_envelope_is_that_of_the_stretch_in_view():
    pcm = noise(3, 8000)
    lowest, highest = displays.envelope(pcm, 8000, (1, 2), 100)
    columns = pcm[8000:16000].reshape(100, -1)
    assert (lowest.tolist(), highest.tolist()) == (columns.min(1).tolist(), columns.max(1).tolist())
    lowest, highest = displays.envelope(pcm, 8000, (1, 1.002), 64)
    assert set(lowest) == set(highest) == set(pcm[8000:8016])


def test_the_spectrogram_agrees_with_scipy():
    pcm = noise(2, 16000)
    # Columns of 160 samples, so that the first window of 480 starts at sample 7840.
    ours = displays.spectrogram(pcm, 16000, (0.5, 1.5), 100, 4000, 0.03)
    *_, theirs = signal.spectrogram(pcm[7840:] / 32768, 16000, "hann", 480, 320, 1024, detrend=False)
    assert np.allclose(ours[:, 1:], 10 * np.log10(theirs.T[:100, 1:256]), atol=0.02)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_a_tone_is_drawn_at_its_time_and_frequency_at_any_rate(rate):
    time = np.arange(20 * rate) / rate
    pcm = (8000 * np.sin(2 * np.pi * 1250 * time) * (time >= 15)).astype(np.int16)
    levels = displays.spectrogram(pcm, rate, (0, 20), 40, 5000, displays.WIDE_BAND_SECONDS)
    assert (levels[:30] < -190).all()
    assert (levels[30:].argmax(axis=1) == 64).all()
    # The tone's power, spread over the 1.5 bins of a Hann window.
    assert levels[30:, 64] == pytest.approx(10 * np.log10((8000 / 32768) ** 2 / 2 / 250), abs=0.1)


def test_the_long_term_spectrum_is_welchs_without_the_pauses():
    speech = signal.lfilter([1], [1, -0.9], noise(32, 8000) / 1e5).astype(np.float32)
    pause = (noise(32, 8000) / 1e8).astype(np.float32)
    hertz, levels = displays.long_term_spectrum(Sound(np.r_[pause, speech], 8000))
    expected_hertz, power = signal.welch(speech, 8000, nperseg=256, noverlap=0, detrend=False)
    assert np.allclose(hertz, expected_hertz)
    assert np.allclose(levels[1:-1], 10 * np.log10(power[1:-1]), atol=0.01)
    assert displays.long_term_spectrum(Sound(np.zeros(10, np.float32), 8000))[1].size == 0


def test_the_telephone_band_is_flat_steep_and_without_delay():
    impulse = np.zeros(16000, np.float32)
    impulse[8000] = 2
    response = displays.telephone_band(Sound(impulse, 16000)).samples
    gain_db = 20 * np.log10(np.abs(np.fft.rfft(response)))  # one bin for each hertz
    assert response.argmax() == 4000
    assert np.abs(gain_db[350:3350]).max() < 0.1
    assert max(gain_db[:245].max(), gain_db[3455:].max()) < -55
