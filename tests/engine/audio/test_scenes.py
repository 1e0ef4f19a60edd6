import numpy as np
import pytest
import soundfile
import soxr

from engine.audio.channels import scenes
from engine.audio.decoding import Sound
from tests.engine.systems.speakers import speech

TALK = soxr.resample(speech(0, 0, 4), 8000, scenes.RATE)


@pytest.mark.parametrize("effect", [*scenes.VOICE_EFFECTS, *scenes.CHANNEL_EFFECTS], ids=lambda e: e.__name__)
def test_each_effect_changes_the_sound_and_copes_with_a_moment_of_silence(effect):
    def heard(samples):
        return effect(samples, np.random.default_rng(1), np.random.default_rng(2))

    changed = heard(TALK)
    assert len(changed) != len(TALK) or np.std(changed - TALK) > 0.01 * TALK.std()
    assert np.isfinite(changed).all()
    assert np.isfinite(heard(np.zeros(3000, np.float32))).all()


def test_takes_of_a_scene_share_the_colour_of_its_noise_but_not_its_samples():
    seeds = [seed for seed in range(200) if scenes.Scene(seed).effects() == [scenes.noise]][:2]
    added = [
        scenes.Scene(seed, take).heard(Sound(TALK, scenes.RATE)).samples - TALK
        for seed in seeds
        for take in (0, 1)
    ]
    spectra = [
        np.log((np.abs(np.fft.rfft(each.reshape(-1, 64) * np.hanning(64))) ** 2).mean(axis=0))
        for each in added
    ]
    assert abs(np.corrcoef(added[:2])[0, 1]) < 0.1
    assert np.std(spectra[0] - spectra[1]) < 0.1 < np.std(spectra[0] - spectra[2])


def test_a_real_room_is_a_convolution_with_its_response(tmp_path):
    soundfile.write(tmp_path / "echo.wav", np.eye(1, 4000, 2000)[0] / 2, scenes.RATE)
    effect = scenes.Sounds(rooms=(tmp_path / "echo.wav",)).replacing(scenes.room)
    response = scenes.varied((tmp_path / "echo.wav",), np.random.default_rng(1))
    expected = np.convolve(TALK, response / np.linalg.norm(response))[: len(TALK)]
    assert effect(TALK, np.random.default_rng(1), None) == pytest.approx(expected, abs=1e-4)
