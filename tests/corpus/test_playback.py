import io
import json
import shutil

import numpy as np
import pyloudnorm
import pytest
import soundfile

from engine.audio.loudness import LOUDNESS_LUFS
from hasr.corpus import playback
from hasr.corpus.models import Collection, Recording
from tests.factories import make_audio


@pytest.fixture
def make_recording(db):
    collection = Collection.objects.create(name="Calls")

    def make(seed, seconds=2.0, rate=8000, **fields):
        audio = make_audio(seed, seconds, rate)
        name = f"secret{collection.recordings.count()}"
        return Recording.objects.create(
            collection=collection, name=name, audio=audio, seconds=seconds, **fields
        )

    return make


def fetch(rf, recordings, span=None, **query):
    response = playback.audio_response(
        rf.get("/", query, headers={"Range": span} if span else {}), recordings
    )
    return response, response.getvalue()


def test_nothing_but_the_sound_is_sent(rf, make_recording):
    response, wav = fetch(rf, [make_recording(1)])
    assert dict(response.headers) == {
        "Content-Type": "audio/wav",
        "Content-Length": str(44 + 2 * 16000),
        "Accept-Ranges": "bytes",
        "Cache-Control": "no-store",
    }
    info = soundfile.info(io.BytesIO(wav))
    assert (info.channels, info.subtype, info.frames) == (1, "PCM_16", 16000)


def test_recordings_are_joined_each_at_the_playback_loudness(rf, make_recording):
    side = [make_recording(1, 3.0, 8000), make_recording(2, 2.0, 16000)]
    samples, rate = soundfile.read(io.BytesIO(fetch(rf, side)[1]))
    assert (rate, playback.starts(side), playback.seconds(side)) == (16000, [0, 4], len(samples) / rate)
    assert not samples[3 * rate : 4 * rate].any()
    for part in samples[: 3 * rate], samples[4 * rate :]:
        assert pyloudnorm.Meter(rate).integrated_loudness(part) == pytest.approx(LOUDNESS_LUFS, abs=0.05)


def test_an_excerpt_is_not_mistaken_for_its_whole(rf, make_recording):
    assert len(fetch(rf, [make_recording(1)])[1]) == 44 + 32000
    assert len(fetch(rf, [make_recording(1, start=0.5, end=1.5)])[1]) == 44 + 16000


@pytest.mark.parametrize(
    ("span", "part"),
    [
        ("0-1", slice(0, 2)),
        ("100-", slice(100, None)),
        ("-10", slice(-10, None)),
        ("5-999999", slice(5, None)),
    ],
)
def test_ranges(rf, make_recording, span, part):
    side = [make_recording(1)]
    whole = fetch(rf, side)[1]
    response, body = fetch(rf, side, f"bytes={span}")
    first, stop, _ = part.indices(len(whole))
    assert (response.status_code, body) == (206, whole[part])
    assert response["Content-Range"] == f"bytes {first}-{stop - 1}/{len(whole)}"


@pytest.mark.parametrize(
    ("span", "status"),
    [
        ("bytes=999999-", 416),
        ("bytes=9-3", 416),
        ("bytes=-0", 416),
        ("bytes=a-", 200),
        ("bytes=0-1,5-6", 200),
    ],
)
def test_impossible_ranges_are_refused_and_unknown_ones_ignored(rf, make_recording, span, status):
    assert fetch(rf, [make_recording(1)], span)[0].status_code == status


def test_a_long_range_is_cut_short_and_needs_no_query(rf, make_recording, django_assert_num_queries):
    side = [make_recording(1, seconds=40)]
    playback.prepare(side)
    side = [Recording.objects.get()]
    with django_assert_num_queries(0):
        response, body = fetch(rf, side, "bytes=10-")
    assert len(body) == playback.MOST_BYTES_A_RANGE
    assert response["Content-Range"] == f"bytes 10-{len(body) + 9}/640044"


def test_the_waveform_follows_the_sound_and_survives_a_deleted_cache(rf, make_recording, settings, tmp_path):
    settings.CACHE_DIR = tmp_path / "cache"
    side = [make_recording(1, seconds=3.0)]
    samples, _ = soundfile.read(io.BytesIO(fetch(rf, side)[1]))
    shutil.rmtree(settings.CACHE_DIR)
    waveform = json.loads(fetch(rf, side, view="waveform")[1])
    assert waveform["seconds"] == 3
    assert np.allclose(waveform["peaks"], 255 * np.abs(samples).reshape(600, -1).max(axis=1), atol=0.5)
