import kaldi_native_fbank as kaldi
import numpy as np
import pytest

from engine.features.filterbank import log_filterbank

SOUND = (np.random.default_rng(0).standard_normal(90_000).cumsum() % 40 * 300).astype(np.float32)


@pytest.mark.parametrize("window", ["hamming", "povey"])
def test_matches_kaldi(window):
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, 80
    oracle = kaldi.OnlineFbank(options)
    samples = np.concatenate([SOUND, np.zeros(1000, np.float32)])
    oracle.accept_waveform(16000, samples.tolist())
    oracle.input_finished()
    expected = [oracle.get_frame(frame) for frame in range(oracle.num_frames_ready)]
    np.testing.assert_allclose(log_filterbank(samples, window), expected, atol=2e-3)


def test_gain_adds_a_constant():
    change = log_filterbank(4 * SOUND, "povey") - log_filterbank(SOUND, "povey")
    np.testing.assert_allclose(change, np.log(16), atol=1e-4)


def test_less_than_a_frame_gives_none():
    assert log_filterbank(SOUND[:399], "hamming").shape == (0, 80)
