import io
from hashlib import sha256

import numpy as np
import pytest
import soundfile

from hasr.corpus.models import AudioFile, Collection, Recording, original_path

RATE = 16_000


@pytest.fixture
def ladder(transactional_db):
    """Makes a tone that climbs 20 Hz each second, so that what sounds tells where the player is."""
    collection = Collection.objects.create(name="Ladders")

    def make(seconds, lowest_hz=400):
        time = np.arange(seconds * RATE) / RATE
        file = io.BytesIO()
        tone = 0.3 * np.sin(2 * np.pi * (lowest_hz + 20 * np.floor(time)) * time)
        soundfile.write(file, tone, RATE, format="WAV")
        path = original_path(sha256(file.getvalue()).hexdigest())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.getvalue())
        audio = AudioFile.objects.create(content_hash=path.name, rate=RATE, channels=1, seconds=seconds)
        return Recording.objects.create(collection=collection, name=path.name, audio=audio, seconds=seconds)

    return make


@pytest.fixture
def open_pair(settings, live_server, new_page, ladder):
    settings.ROOT_URLCONF = "tests.player.stage"

    def open_it(query="", **options):
        page = new_page(**options)
        page.goto(f"{live_server.url}/pair/{ladder(100).pk}/{ladder(20, 200).pk}{query}")
        page.evaluate("window.player = document.querySelector('pair-player')")
        page.wait_for_function("() => player.durations().every(Boolean)")
        return page

    return open_it
