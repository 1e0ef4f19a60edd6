import pytest

from engine.systems.catalogue import train
from tests.engine.systems.speakers import recorded


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def background(tmp_path_factory):
    """20 speakers through two sources; the first 8 have two sessions."""
    folder = tmp_path_factory.mktemp("background")
    sessions = [(speaker, session) for speaker in range(20) for session in range(2 if speaker < 8 else 1)]
    return [recorded(folder, *each, source) for each in sessions for source in ("mic", "phone")]


@pytest.fixture(scope="session")
def strangers(tmp_path_factory):
    """Four speakers who are not in the background: `strangers[speaker][session]`."""
    folder = tmp_path_factory.mktemp("strangers")
    sources = ("mic", "phone", "mic")
    return [
        [recorded(folder, speaker, *each) for each in enumerate(sources)] for speaker in (100, 102, 101, 103)
    ]


@pytest.fixture(scope="session")
def model(background, cache):
    return train("uws-smm", background, overrides={"components": 16, "scenes": 8}, cache=cache)
