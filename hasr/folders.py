"""Where HASR keeps things. Free of Django, so that commands without a server can use the cache."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    return Path(os.environ.get("HASR_DATA") or platformdirs.user_data_path("hasr")).absolute()


def cache_folder() -> Path:
    """Everything in here can be made again, so it may be deleted at any time."""
    return data_folder() / "cache"
