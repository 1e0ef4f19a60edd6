"""Where HASR keeps things. Free of Django, so that commands without a server can use the cache."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from engine.folders import data_folder


def cache_folder() -> Path:
    """Everything in here can be made again, so it may be deleted at any time."""
    return data_folder() / "cache"


def installation_secret() -> str:
    """Generated on first use, along with the data folder."""
    file = data_folder() / "secret"
    if not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Linking is atomic and never replaces, so processes that start together agree on one secret.
        with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, file)
    return file.read_text()
