import numpy as np
import pytest
import scipy.signal
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.audio.channels import NOISES, TELEPHONES, Condition, apply_condition, effects
from engine.audio.channels.derivation import derive_recordings
from engine.audio.decoding import Sound, read_sound
from engine.audio.quality import measure_quality
from engine.errors import InputError
from engine.formats.recordings import read_recordings
from engine.recording import Recording, content_hash
from hasr.cli import main

RATE = 16000


def bursts(seconds=8):
    """Every other 0.512 s is a buzz; between them is faint noise."""
    times = np.arange(seconds * RATE) / RATE
    on = times % 1.024 < 0.512
    hiss = np.random.default_rng(0).normal(0, 1e-4, len(times))
    return Sound(
        (0.2 * on * scipy.signal.sawtooth(2 * np.pi * 131 * times) + hiss).astype(np.float32), RATE
    ), on


def decibels(ratio):
    return 10 * np.log10(ratio)


@settings(max_examples=15, deadline=None)
@given(st.integers(1, 40_000), st.integers(1, 5000))
def test_convolution_matches_scipy(length, taps):
    random = np.random.default_rng(length)
    samples, response = random.standard_normal(length, np.float32), random.standard_normal(taps, np.float32)
    expected = scipy.signal.fftconvolve(samples.astype(float), response)[taps // 2 :][:length]
    np.testing.assert_allclose(effects.convolved(samples, response, taps // 2), expected, atol=1e-3)


@pytest.mark.parametrize("rt60", [0.3, 1.2])
def test_a_room_has_its_reverberation_time_by_schroeder_integration(rt60):
    response = effects.room_response(rt60, RATE, np.random.default_rng(1)).astype(float)
    decay = decibels(np.cumsum(response[::-1] ** 2)[::-1])
    assert 2 * np.count_nonzero((decay < -10) & (decay > -40)) / RATE == pytest.approx(rt60, rel=0.1)


@pytest.mark.parametrize("noise", NOISES)
def test_noise_has_its_level_under_the_speech_and_its_slope(noise):
    clean, on = bursts()
    added = apply_condition(clean, Condition(noise=noise, snr=12)).samples - clean.samples
    assert decibels(clean.samples[on].var() / added.var()) == pytest.approx(12, abs=0.2)
    hertz, power = scipy.signal.welch(added, RATE)
    band = (hertz > 300) & (hertz < 6000)
    assert -np.polyfit(np.log(hertz[band]), np.log(power[band]), 1)[0] == pytest.approx(
        NOISES[noise].slope, abs=0.1
    )


@pytest.mark.parametrize("telephone", TELEPHONES)
def test_a_telephone_keeps_the_timing_and_loses_the_bass(telephone):
    clean, on = bursts(4)
    rumble = 0.2 * np.sin(2 * np.pi * 31.25 * np.arange(len(on)) / RATE)
    call = apply_condition(
        Sound(clean.samples + rumble.astype(np.float32), RATE), Condition(telephone=telephone)
    )
    assert (call.rate, len(call.samples)) == (8000, 4 * 8000)
    assert decibels(call.samples[on[::2]].var() / call.samples[~on[::2]].var()) > 15


def test_cutting_counts_speech_and_not_pauses():
    cut = apply_condition(bursts()[0], Condition(speech_seconds=2))
    assert measure_quality(cut).net_speech == pytest.approx(2, abs=0.05)
    assert len(cut.samples) / RATE == pytest.approx(3.5, abs=0.1)


def test_speed_raises_the_pitch_and_shortens():
    fast = apply_condition(bursts()[0], Condition(speed=1.25))
    hertz, power = scipy.signal.welch(fast.samples, RATE, nperseg=8192)
    assert len(fast.samples) == 6.4 * RATE
    assert hertz[power.argmax()] == pytest.approx(131 * 1.25, abs=2)


@pytest.mark.parametrize(
    "samples", [np.zeros(0), np.zeros(1), np.ones(3), np.zeros(9000), 30 * bursts(1)[0].samples]
)
@pytest.mark.parametrize("telephone", ["", "mobile", "voip"])
def test_any_sound_comes_out_finite_and_in_range(samples, telephone):
    condition = Condition(telephone, "traffic", 0, room=0.4, speech_seconds=5, microphone=4, speed=1.1)
    result = apply_condition(Sound(samples.astype(np.float32), RATE), condition).samples
    assert result.dtype == np.float32
    assert np.abs(result).max(initial=0) <= 1


def test_the_seed_decides_the_result():
    first, again, other = (
        apply_condition(bursts(2)[0], Condition("landline", "pink", room=0.3), seed).samples
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other, atol=0.01)


@pytest.mark.parametrize(
    "wrong", [{"telephone": "fax"}, {"room": -1}, {"snr": np.nan}, {"speech_seconds": 0}]
)
def test_impossible_conditions_are_refused(wrong):
    with pytest.raises(InputError):
        Condition(**wrong)


@pytest.fixture
def table(tmp_path):
    soundfile.write(tmp_path / "a.wav", bursts()[0].samples, RATE)
    (tmp_path / "recordings.csv").write_text(
        "recording,path,speaker,session,source,start,end,accent\n"
        "../007,a.wav,ann,one,mic,0,3,north\nlate,a.wav,ann,one,mic,3,8,north\n"
    )
    return tmp_path / "recordings.csv"


def test_derived_recordings_remember_their_first_origin(table, tmp_path):
    main(["derive", str(table), "--out", str(tmp_path / "once"), "--telephone", "Mobile"])
    main(["derive", str(tmp_path / "once/recordings.csv"), "--out", str(tmp_path / "twice"), "--room", "0.5"])
    first, second = read_recordings(tmp_path / "twice/recordings.csv")
    assert first == Recording(
        "../007",
        first.path,
        speaker="ann",
        session="one",
        source="phone",
        origin=content_hash(tmp_path / "a.wav"),
    )
    assert first.path.parent == tmp_path / "twice/audio"
    assert first.attributes == {"accent": "north", "condition": "mobile telephone; then room 0.5 s"}
    assert len(read_sound(second).samples) == 5 * 8000


def test_a_recording_is_derived_alike_whatever_else_is_listed(table, tmp_path):
    recordings, condition = read_recordings(table), Condition(noise="white")
    together = derive_recordings(recordings, condition, tmp_path / "both")
    alone = derive_recordings(recordings[1:], condition, tmp_path / "one")
    assert content_hash(together[1].path) == content_hash(alone[0].path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "new"], "changes nothing"),
        (["--out", "new", "--snr", "3"], "needs --noise"),
        (["--out", ".", "--room", "1"], "exists already"),
    ],
)
def test_the_command_refuses_what_would_mislead_or_overwrite(table, options, cause, monkeypatch):
    monkeypatch.chdir(table.parent)
    before = table.read_text()
    with pytest.raises(SystemExit, match=cause):
        main(["derive", str(table), *options])
    assert table.read_text() == before
