import contextlib
import struct

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import limits
from engine.audio.decoding import UnnamedChannel, excerpt, read_sound
from engine.audio.sphere import speaker_in_header
from engine.errors import InputError
from engine.recording import Recording
from tests.shared import SHARED, needs_shared

RATE = 16000
TIME = np.arange(3 * RATE) / RATE
CHIRP = (0.4 * np.sin(2 * np.pi * (200 + 150 * TIME) * TIME)).astype(np.float32)

SNDFILE = ["wav:PCM_16", "wav:PCM_U8", "wav:PCM_24", "wav:FLOAT", "wav:ULAW", "wav:ALAW", "wav:IMA_ADPCM"]
SNDFILE += ["wav:MS_ADPCM", "wav:GSM610", "flac:PCM_16", "ogg:VORBIS", "ogg:OPUS", "mp3:MPEG_LAYER_III"]
SNDFILE += ["aiff:PCM_16", "nist:PCM_16", "nist:ULAW"]
CODINGS = [*SNDFILE, "mp4:aac", "webm:libopus"]


def encode(folder, coding, samples=CHIRP):
    container, codec = coding.split(":")
    path = folder / "audio"  # no extension: stored originals have none
    if coding in SNDFILE:
        soundfile.write(path, samples, RATE, codec, format=container)
        return path
    options = {"movflags": "faststart"} if container == "mp4" else {}
    with av.open(str(path), "w", container, options=options) as box:
        track = box.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        box.mux([*track.encode(frame), *track.encode(None)])
    return path


def read(path, rate=None, **labels):
    return read_sound(Recording("r", path, **labels), rate)


def amr(frames):
    return b"#!AMR\n" + b"".join(b"\x3c" + np.random.default_rng(i).bytes(31) for i in range(frames))


@pytest.mark.parametrize("coding", CODINGS)
def test_each_coding_gives_the_signal_and_its_excerpts(tmp_path, coding):
    path = encode(tmp_path, coding)
    whole = read(path, RATE).samples
    assert np.corrcoef(whole[: len(CHIRP) - 100], CHIRP[:-100])[0, 1] > 0.97
    part = read(path, RATE, start=1, end=2.5).samples
    assert len(part) == 1.5 * RATE
    assert np.corrcoef(part, CHIRP[RATE : RATE + len(part)])[0, 1] > 0.97


@pytest.mark.parametrize("coding", [coding for coding in CODINGS if coding != "webm:libopus"])
def test_a_truncated_file_is_refused(tmp_path, coding):
    path = encode(tmp_path, coding)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5 + 1])
    with pytest.raises(InputError, match="cut short"):
        read(path)


def test_amr_is_read_unless_cut(tmp_path):
    path = tmp_path / "note.amr"
    path.write_bytes(amr(50))
    sound = read(path)
    assert (sound.rate, len(sound.samples)) == (8000, 8000)
    path.write_bytes(amr(50)[:-9])
    with pytest.raises(InputError, match="cut short"):
        read(path)


@pytest.mark.parametrize(
    ("riff", "data"),
    [
        (0, 0),
        (36, 0),
        (0xFFFFFFFF, 0xFFFFFFFF),
        (0x7FFFF024, 0x7FFFF000),
        (96044, 96044),
        (96036, 192000),
        (8036, 8000),
    ],
)
def test_a_wrong_length_on_intact_audio_is_accepted(tmp_path, riff, data):
    path = encode(tmp_path, "wav:PCM_16")
    expected, content = read(path).samples, bytearray(path.read_bytes())
    struct.pack_into("<I", content, 4, riff)
    struct.pack_into("<I", content, 40, data)
    path.write_bytes(content)
    assert np.array_equal(read(path).samples, expected)


def test_tags_after_the_audio_are_not_played(tmp_path):
    path = encode(tmp_path, "wav:PCM_16")
    path.write_bytes(path.read_bytes() + b"LIST" + struct.pack("<I", 4000) + b"INFO" * 1000)
    assert len(read(path).samples) == len(CHIRP)


def test_flac_of_unstated_length_is_accepted(tmp_path):
    path = encode(tmp_path, "flac:PCM_16")
    expected, content = read(path).samples, bytearray(path.read_bytes())
    content[22:26] = bytes(4)
    path.write_bytes(content)
    assert np.array_equal(read(path).samples, expected)


@needs_shared
@pytest.mark.parametrize("name", ["1pcbe", "1pcle", "1ulaw", "2alaw", "2pcbe", "2pcle", "2ulaw"])
def test_sphere_is_bit_exact(tmp_path, name):
    folder = SHARED / "reference/sphere"
    (path,) = folder.glob(f"123_{name}*.sph")
    expected, rate = soundfile.read(folder / f"123_{name}.wav", dtype="float32", always_2d=True)
    for channel in range(expected.shape[1]):
        for sound in read(path, channel=channel), read(folder / f"123_{name}.wav", channel=channel):
            assert sound.rate == rate
            assert np.array_equal(sound.samples, expected[:, channel])
    (tmp_path / "cut").write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path / "cut", channel=0)


def silent_shorten(stated_samples, blocks, block_samples):
    def rice(value, low_bits):
        return "0" * (value >> low_bits) + f"{1 << low_bits | value % (1 << low_bits):b}"

    layout = (5, 1, block_samples, 0, 0, 0)  # 16-bit, one channel, no prediction, means or skipped bytes
    bits = "".join(rice(value.bit_length(), 2) + rice(value, value.bit_length()) for value in layout)
    bits += rice(8, 2) * blocks + rice(4, 2)  # silent blocks, and the end
    bits += "0" * (-len(bits) % 32)
    header = (
        f"NIST_1A\n   1024\nsample_count -i {stated_samples}\nsample_rate -i 16000\nchannel_count -i 1\n"
        "sample_n_bytes -i 2\nsample_byte_format -s2 01\nsample_coding -s26 pcm,embedded-shorten-v2.00\n"
        "end_head\n"
    )
    return header.encode().ljust(1024) + b"ajkg\2" + int(bits, 2).to_bytes(len(bits) // 8)


def test_shorten_may_outlast_its_header_but_cannot_fill_the_memory(tmp_path):
    path = tmp_path / "audio"
    path.write_bytes(silent_shorten(100, blocks=10, block_samples=4096))
    assert len(read(path).samples) == 40960
    path.write_bytes(silent_shorten(100, blocks=300, block_samples=2**16))
    with pytest.raises(InputError, match="far more audio than its header says"):
        read(path)


def test_a_sphere_header_may_name_the_speaker(tmp_path):
    path = encode(tmp_path, "nist:PCM_16")
    assert speaker_in_header(path) == ""
    content = path.read_bytes()
    path.write_bytes(
        content[:1024].replace(b"end_head", b"speaker_id -s4 aks0\nend_head")[:1024] + content[1024:]
    )
    assert speaker_in_header(path) == "aks0"


def test_different_channels_are_a_question_and_equal_ones_are_not(tmp_path):
    path = encode(tmp_path, "wav:FLOAT", np.c_[CHIRP, CHIRP[::-1]])
    with pytest.raises(UnnamedChannel):
        read(path)
    assert np.array_equal(read(path, channel=1).samples, CHIRP[::-1])
    with pytest.raises(InputError, match="no channel 3"):
        read(path, channel=2)
    assert len(read(encode(tmp_path, "mp3:MPEG_LAYER_III", np.c_[CHIRP, CHIRP])).samples) == len(CHIRP)


def test_a_span_beyond_the_file_is_refused(tmp_path):
    path = encode(tmp_path, "wav:PCM_16")
    assert len(read(path, start=2, end=3.01).samples) == RATE
    for span in ({"start": 2, "end": 9}, {"start": 5}):
        with pytest.raises(InputError, match=r"lasts 3\.00 s"):
            read(path, **span)
        with pytest.raises(InputError, match=r"lasts 3\.00 s"):
            excerpt(read(path), Recording("r", path, **span))


@pytest.mark.parametrize("coding", ["flac:PCM_16", "mp4:aac"])
def test_audio_past_the_limit_is_refused(tmp_path, monkeypatch, coding):
    monkeypatch.setattr(limits, "AUDIO_SECONDS", 2)
    with pytest.raises(InputError, match="over the limit"):
        read(encode(tmp_path, coding))


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    with pytest.raises(InputError, match="not finite"):
        read(encode(tmp_path, "wav:FLOAT", np.r_[CHIRP, np.nan]))


def test_a_playlist_does_not_lead_to_another_file(tmp_path):
    encode(tmp_path, "wav:PCM_16").rename(tmp_path / "private.wav")
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(InputError, match="not audio"):
        read(tmp_path / "list.m4a")


@pytest.mark.parametrize("coding", ["wav:PCM_16", "nist:ULAW", "ogg:OPUS", "mp3:MPEG_LAYER_III", "mp4:aac"])
def test_damaged_files_give_audio_or_a_message(tmp_path, coding):
    path = encode(tmp_path, coding, CHIRP[:4000])
    original = path.read_bytes()

    @settings(max_examples=40)
    @given(st.dictionaries(st.integers(0, 300), st.integers(0, 255), min_size=1, max_size=6))
    def check(changes):
        path.write_bytes(bytes(changes.get(i, byte) for i, byte in enumerate(original)))
        with contextlib.suppress(InputError):
            assert np.isfinite(read(path, channel=0).samples).all()

    check()
