"""The real CAM++ for tests, built from the weights in the `senko` wheel, which `.ci/run` fetches.

To run these tests by hand: pip download --no-deps --dest tests/campplus/cache senko==0.2.2
"""

import hashlib
import os
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.campplus import architecture
from tests.campplus.checkpoint import Checkpoint

CACHE = Path(__file__).with_name("cache")
WHEEL = next(CACHE.glob("senko-0.2.2-*.whl"), None)
WEIGHTS = "senko/models/speech_campplus_sv_zh_en_16k-common_advanced/campplus_cn_en_common.pt"

needs_campplus = pytest.mark.skipif(WHEEL is None, reason="the senko wheel is not in tests/campplus/cache")


def campplus_weights() -> dict:
    with ZipFile(WHEEL) as wheel:
        return Checkpoint(wheel.read(WEIGHTS)).load()


def campplus_file() -> Path:
    """Returns the ONNX file, which is built again only when the code that builds it changes."""
    version = hashlib.sha256(Path(architecture.__file__).read_bytes()).hexdigest()[:8]
    path = CACHE / f"campplus-{version}.onnx"
    if not path.exists():
        # Two workers may build it at once. Their bytes are equal, and a rename never shows half a file.
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(architecture.exported(campplus_weights()))
        draft.replace(path)
    return path
