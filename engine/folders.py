"""The one folder in which HASR keeps things, with or without a server."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    return Path(os.environ.get("HASR_DATA") or platformdirs.user_data_path("hasr")).absolute()
