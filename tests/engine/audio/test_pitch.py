import numpy as np
import parselmouth
import pytest

from engine.audio.decoding import Sound, read_sound
from engine.audio.displays import telephone_band
from engine.audio.pitch import HIGHEST_HZ, LOWEST_HZ, STEP_SECONDS, pitch_track
from engine.recording import Recording
from tests.shared import SHARED, needs_shared


@pytest.mark.parametrize("channel", [lambda sound: sound, telephone_band])
def test_a_glide_is_followed_even_without_its_fundamental(channel):
    hertz = np.geomspace(80, 400, 4 * 16000)
    phase = 2 * np.pi * np.cumsum(hertz) / 16000
    voice = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 15))
    track = pitch_track(channel(Sound(np.r_[np.zeros(16000), 0.1 * voice].astype(np.float32), 16000)))
    assert not track[:95].any()
    assert track[105:495] == pytest.approx(hertz[::160][5:395], rel=0.01)


@pytest.mark.parametrize(
    "samples", [np.zeros(8000), np.zeros(1), np.random.default_rng(0).normal(0, 0.1, 8000)]
)
def test_silence_and_noise_have_no_pitch(samples):
    assert not pitch_track(Sound(samples.astype(np.float32), 8000)).any()


@needs_shared
@pytest.mark.parametrize("name", ["2277-149874-mic.opus", "652-129742-phone.wav"])
def test_speech_gets_the_track_that_praat_gives(name):
    sound = read_sound(Recording(name, SHARED / "speech/background/audio" / name, end=20))
    praat = parselmouth.Sound(sound.samples, sound.rate).to_pitch_ac(
        STEP_SECONDS, LOWEST_HZ, pitch_ceiling=HIGHEST_HZ
    )
    theirs = praat.selected_array["frequency"]
    ours = pitch_track(sound)[np.rint(praat.xs() / STEP_SECONDS).astype(int)]
    voiced = (ours > 0) & (theirs > 0)
    assert np.mean((ours > 0) == (theirs > 0)) > 0.9
    assert np.mean(np.abs(ours[voiced] / theirs[voiced] - 1) > 0.2) < 0.03
