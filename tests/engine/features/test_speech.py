import tracemalloc

import numpy as np
import pytest

from engine.audio.channels import Condition, apply_condition
from engine.audio.decoding import Sound, read_sound
from engine.features import speech
from engine.features.speech import speech_log_odds, speech_spans, stretches
from engine.recording import Recording
from tests.engine.systems.speakers import speech as invented_speech
from tests.shared import SHARED, needs_shared

RATE = 8000
TIME = np.arange(8 * RATE) / RATE


def heard(path, seconds=None):
    return read_sound(Recording("clip", SHARED / path, end=seconds), RATE).samples


def seconds_kept(samples):
    return np.diff(speech_spans(samples.astype(np.float32))).sum()


def mask(spans, seconds):
    return np.searchsorted(spans.ravel(), np.arange(0.005, seconds, 0.01)) % 2 == 1


def at_level_of(samples, other, decibels=0):
    return np.resize(other, len(samples)) * (samples.std() / other.std() * 10 ** (decibels / 20))


def sines(*hertz):
    return sum(np.sin(2 * np.pi * each * TIME) for each in hertz)


@pytest.fixture(scope="module")
def talk():
    """Letters and numbers from a corpus that the detector was not trained on."""
    return heard("speech/unlike/an4/audio/fbbh-1.opus", 10)


@pytest.fixture(scope="module")
def music():
    return heard("sounds/music/vibe-ace.opus", 20)


def slow_log_odds(samples):
    """Work frame by frame in double precision, from the method in docs/speech-detection.md."""
    stored = np.load(speech.WEIGHTS)
    times, bins = np.arange(256), np.arange(129)
    transform = np.exp(-2j * np.pi * np.outer(bins, times) / 256) * np.sin(np.pi * times / 256) ** 2
    centres = [1 + place + 0.0645 * max(place - 34, 0) ** 2 for place in range(66)]
    triangles = [
        np.maximum(0, np.minimum((bins - low) / (middle - low), (high - bins) / (high - middle)))
        for low, middle, high in zip(centres, centres[1:], centres[2:], strict=False)
    ]
    starts = range(0, len(samples) - 255, 160)
    powers = np.array([triangles @ np.abs(transform @ samples[at : at + 256]) ** 2 for at in starts])
    hidden = [
        np.log(power / powers[max(0, frame - 25) : frame + 26].sum(axis=1).mean() + 1e-7) - stored["centre"]
        for frame, power in enumerate(powers)
    ]
    for number, step in enumerate(speech.DILATIONS):
        taps, bias, inputs, hidden = stored[f"taps{number}"], stored[f"bias{number}"], hidden, []
        for frame in range(len(inputs)):
            seen = zip(taps, (frame - step, frame, frame + step), strict=True)
            total = bias + sum(tap @ inputs[at] for tap, at in seen if 0 <= at < len(inputs))
            hidden.append(np.maximum(total, 0) + (inputs[frame] if number else 0))
    return np.array(hidden) @ stored["output"] + stored["output_bias"]


@pytest.mark.parametrize("seconds", [0.04, 0.3, 6])
def test_log_odds_equal_a_slow_and_obvious_network(seconds):
    samples = invented_speech(1, 0, 7)[RATE : RATE + round(seconds * RATE)]
    np.testing.assert_allclose(speech_log_odds(samples), slow_log_odds(samples), atol=2e-3)


@pytest.mark.parametrize("block", [37, 200, 498])
def test_block_edges_leave_no_trace(monkeypatch, block):
    samples = invented_speech(2, 0, 10)
    whole = speech_log_odds(samples)
    monkeypatch.setattr(speech, "BLOCK", block)
    np.testing.assert_allclose(speech_log_odds(samples), whole, atol=1e-4)


def test_a_stretch_needs_a_core_and_short_gaps_are_bridged():
    log_odds = np.full(300, -12, np.float32)
    log_odds[10:30] = log_odds[35:50] = log_odds[70:90] = log_odds[280:] = 12
    log_odds[180:220] = 1
    assert stretches(log_odds).tolist() == [[10, 50], [70, 90], [280, 300]]


def test_a_doubtful_stretch_is_kept_only_in_company():
    log_odds = np.full(600, -4, np.float32)
    log_odds[100:120] = log_odds[320:390] = log_odds[400:420] = log_odds[430:500] = 4
    assert stretches(log_odds).tolist() == [[320, 390], [400, 420], [430, 500]]


@pytest.mark.parametrize("count", [0, 1, 255, 256, 416, 3 * RATE])
@pytest.mark.parametrize("offset", [0, 0.3])
def test_silence_of_any_length_holds_no_speech(count, offset):
    spans = speech_spans(np.full(count, offset, np.float32))
    assert (spans.shape, spans.dtype) == ((0, 2), np.float64)


@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (32768, 0), (-1, 0), (1, 0.5)])
def test_gain_and_offset_change_nothing(gain, offset):
    samples = invented_speech(3, 0, 6)
    np.testing.assert_array_equal(speech_spans(gain * samples + offset), speech_spans(samples))


def test_stretches_are_ordered_and_tight():
    words = [invented_speech(speaker, 0, 1) for speaker in range(4)]
    samples = np.concatenate([np.r_[word, np.zeros(RATE, np.float32)] for word in words])[: 7 * RATE]
    bounds = speech_spans(samples).ravel()
    assert (np.diff(bounds) > 0).all() and bounds[0] >= 0 and bounds[-1] <= 7
    kept = mask(bounds, 8).reshape(4, 200)
    assert kept[:, :100].mean() > 0.7 and not kept[:, 110:190].any()


def test_memory_does_not_grow_with_the_recording():
    samples = np.resize(invented_speech(0, 0, 5), 1800 * RATE)
    tracemalloc.start()
    speech_spans(samples)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < samples.nbytes / 5


@pytest.mark.parametrize("source", ["mic", "phone"])
def test_invented_speakers_are_kept(source):
    assert min(seconds_kept(invented_speech(speaker, 0, 4, source)) for speaker in range(8)) > 3


SIGNALS = {
    "hum": sines(50, 100, 150),
    "buzz": TIME * 60 % 1,
    "dial tone": sines(350, 440),
    "ringing": sines(400, 450) * (TIME % 3 < 1) * (TIME % 0.6 < 0.4),
    "busy tone": sines(480, 620) * (TIME % 1 < 0.5),
    "keypad": np.where(TIME % 0.5 < 0.25, sines(697, 1209), sines(852, 1477)) * (TIME % 0.25 < 0.12),
    "clicks": np.random.default_rng(0).random(len(TIME)) < 5e-4,
    "hiss": np.random.default_rng(0).normal(size=len(TIME)),
}


@pytest.mark.parametrize("name", SIGNALS)
@pytest.mark.parametrize(
    "condition", [Condition(), Condition(telephone="mobile", noise="pink", snr=30)], ids=str
)
def test_signals_are_dropped(name, condition):
    sound = Sound(0.1 * SIGNALS[name].astype(np.float32), RATE)
    assert seconds_kept(apply_condition(sound, condition).samples) == 0


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "music/hungarian-dance",
        "music/sugar-plum-fairy",
        "music/trumpet",
        "music/vibe-ace",
        "noise/washing-machine",
    ],
)
def test_unseen_music_and_noise_are_dropped(name):
    assert seconds_kept(heard(f"sounds/{name}.opus")) == 0


@needs_shared
@pytest.mark.parametrize("padding", ["silence", "faint noise", "music"])
def test_padding_leaves_the_stretches_as_they_were(talk, music, padding):
    noise = np.random.default_rng(0).standard_normal(len(talk), np.float32)
    pad = {
        "silence": 0 * talk,
        "faint noise": at_level_of(talk, noise, -35),
        "music": at_level_of(talk, music),
    }
    alone = mask(speech_spans(talk), 10)
    padded = mask(speech_spans(np.concatenate([pad[padding], talk, pad[padding]])), 30)
    assert 0.4 < alone.mean() < 0.9
    assert np.sum(padded != np.pad(alone, 1000)) <= 30
    np.testing.assert_array_equal(padded[1200:1800], alone[200:800])


@needs_shared
@pytest.mark.parametrize("harm", ["telephone", "room", "clipping", "music", "buzz"])
def test_spoilt_speech_is_kept(talk, music, harm):
    spoilt = {
        "telephone": apply_condition(Sound(talk, RATE), Condition(telephone="mobile")).samples,
        "room": apply_condition(Sound(talk, RATE), Condition(room=1)).samples,
        "clipping": np.clip(talk, -0.2 * talk.std(), 0.2 * talk.std()),
        "music": talk + at_level_of(talk, music, -5),
        "buzz": talk + at_level_of(talk, SIGNALS["buzz"].astype(np.float32), -5),
    }
    assert mask(speech_spans(spoilt[harm]), 10)[mask(speech_spans(talk), 10)].mean() > 0.8


@needs_shared
def test_half_seconds_from_the_middle_of_speech_are_kept(talk):
    starts = [at for start, end in speech_spans(talk) for at in np.arange(start + 0.05, end - 0.55, 0.2)]
    kept = [seconds_kept(talk[round(at * RATE) :][: RATE // 2]) for at in starts]
    assert len(kept) > 5 and min(kept) > 0.25
