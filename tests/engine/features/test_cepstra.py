import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dct
from scipy.signal import lfilter, savgol_filter

from engine.features.cepstra import cepstra, deltas, log_energy
from engine.features.frames import Features, standardised
from engine.features.front_ends import FRONT_ENDS
from tests.engine.systems.speakers import speech


def plain_cepstra(samples, scale, low, high, count):
    """One frame and one filter at a time, in float64."""
    warp = (lambda hz: 2595 * np.log10(1 + hz / 700)) if scale == "mel" else (lambda hz: hz)
    edges, bins = np.linspace(warp(low), warp(high), 26), warp(np.arange(257) * 8000 / 512)
    signal = lfilter([1, -0.95], 1, np.r_[samples[0], samples].astype(float))[1:]
    rows = []
    for start in range(0, len(signal) - 159, 80):
        magnitudes = np.abs(np.fft.rfft(signal[start : start + 160] * np.hamming(160), 512))
        bands = [magnitudes @ np.interp(bins, edges[i : i + 3], [0, 1, 0]) for i in range(24)]
        rows.append(dct(np.log(bands), norm="ortho")[1 : count + 1])
    return np.array(rows)


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_cepstra_agree_with_a_plain_float64_version(name):
    end, samples = FRONT_ENDS[name], speech(1, 0, 6)
    settings = end.scale, end.low_hz, end.high_hz, end.cepstra
    np.testing.assert_allclose(cepstra(samples, *settings), plain_cepstra(samples, *settings), atol=1e-4)


def test_deltas_are_a_five_frame_regression_with_repeated_edges():
    values = np.random.default_rng(0).normal(size=(40, 3))
    np.testing.assert_allclose(deltas(values), savgol_filter(values, 5, 1, deriv=1, axis=0, mode="nearest"))


def test_energy_is_each_frames_log_variance():
    samples = speech(1, 0, 2) + np.float32(0.2)
    expected = [np.log(samples[i : i + 160].astype(float).var()) for i in range(0, len(samples) - 159, 80)]
    np.testing.assert_allclose(log_energy(samples), expected, atol=1e-4)


@pytest.mark.parametrize("offset", [0, 0.003, -0.2])
def test_an_offset_alone_has_the_energy_of_silence(offset):
    energy = log_energy(np.full(1000, offset, np.float32))
    np.testing.assert_allclose(energy, np.full(11, np.log(1e-14)), atol=1e-4)


@pytest.mark.parametrize(("name", "size"), [("SET1", 34), ("SET2", 30), ("SET3", 50), ("CST", 32)])
def test_each_front_end_has_its_size_and_ignores_gain(name, size):
    end, samples = FRONT_ENDS[name], speech(2, 0, 4)
    loud, quiet = end.extract(samples), end.extract(samples / 4)
    assert loud.values.shape[1] == end.dimensions == size
    assert 0.5 < loud.seconds < 3.5
    np.testing.assert_array_equal(loud.times, quiet.times)
    np.testing.assert_allclose(end.normalise(loud.values), end.normalise(quiet.values), atol=2e-3)


@given(st.integers(0, 700), st.sampled_from(list(FRONT_ENDS)), st.sampled_from([0, 1e-7, 1, 2**31]))
def test_any_scrap_of_sound_gives_finite_features(length, name, gain):
    end = FRONT_ENDS[name]
    features = end.extract((gain * np.random.default_rng(length).uniform(-1, 1, length)).astype(np.float32))
    assert features.values.shape == (len(features.times), end.dimensions)
    assert np.isfinite(end.normalise(features.values)).all()


def test_standardised_columns_have_zero_mean_and_unit_variance():
    values = np.random.default_rng(0).normal(5, 3, (50_000, 4))
    expected = (values - values.mean(axis=0)) / values.std(axis=0)
    np.testing.assert_allclose(standardised(values.astype(np.float32)), expected, atol=1e-4)


def test_spans_pick_vectors_by_time():
    features = Features(np.arange(10, dtype=np.float32)[:, None], np.arange(10) + 0.5)
    assert features.within([(1, 3), (3, 4), (8, 20)]).values.ravel().tolist() == [1, 2, 3, 8, 9]
    assert len(features.within([])) == 0
