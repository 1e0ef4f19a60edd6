import io
import json

import numpy as np
import pytest
import soundfile
from PIL import Image

from hasr.corpus import playback
from hasr.listening.experts import views
from tests.factories import make_trial_set

STRETCH = {"start": 0, "end": 2, "columns": 200, "top": 8000, "window": "narrow"}


@pytest.fixture
def ask(db, rf):
    side = [make_trial_set(1).trials().get().test]

    def get(**query):
        return views.side_response(rf.get("/", query), side)

    get.side = side
    return get


def test_the_picture_has_low_frequencies_at_the_bottom_and_no_tags(ask):
    picture = Image.open(io.BytesIO(ask(view="spectrogram", **STRETCH).content))
    greys = np.asarray(picture)
    assert greys.shape == (256, 200)
    assert greys[:120].min() == 255  # nothing lies above the 4 kHz of this recording
    assert greys[200:].min() < 100
    assert all(tag.startswith("jfif") for tag in picture.info)


def test_the_telephone_band_changes_the_sound_and_its_spectrum_but_not_its_length(ask):
    plain, filtered = (soundfile.read(io.BytesIO(ask(band=band).getvalue()))[0] for band in ("", "telephone"))
    assert len(plain) == len(filtered)
    assert not np.allclose(plain, filtered, atol=0.01)
    plain, filtered = (json.loads(ask(view="spectrum", band=band).content) for band in ("", "telephone"))
    assert dict(plain["spectrum"])[187.5] > dict(filtered["spectrum"])[187.5] + 30
    assert plain["quartiles"] == filtered["quartiles"]
    assert 100 < plain["quartiles"][1] < 240


def test_once_prepared_nothing_more_is_rendered(ask, settings, tmp_path, monkeypatch):
    settings.CACHE_DIR = tmp_path
    views.prepare(ask.side)
    monkeypatch.setattr(playback, "replacing", None)
    for view in "", "waveform", "spectrum", "spectrogram", "detail":
        for band in "", "telephone":
            assert ask(view=view, band=band, **STRETCH).getvalue()


@pytest.mark.parametrize("view", ["spectrogram", "detail"])
@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"start": 5, "end": 1e6}, 200),
        ({"end": 1e-300, "columns": 1}, 200),
        ({"start": 2}, 400),
        ({"start": -1}, 400),
        ({"end": "nan"}, 400),
        ({"columns": 10**6}, 400),
        ({"top": 1}, 400),
        ({"window": ""}, 400),
    ],
)
def test_odd_stretches(ask, view, change, status):
    assert ask(view=view, **STRETCH | change).status_code == status
