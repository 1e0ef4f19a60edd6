"""The trained models that come with HASR. That for CAM++ comes without its network, which users fetch."""

import io
import zipfile
from pathlib import Path

import numpy as np

from engine.errors import InputError
from engine.folders import data_folder
from engine.progress import Progress, silent
from engine.systems.cache import replacing
from engine.systems.campplus import checked_campplus, download_campplus
from engine.systems.embedding_network import Network, read_network_file

CAMPPLUS = "campplus"
STARTERS = (CAMPPLUS, "eigenchannel", "uws-smm")  # the best first
STARTER_FOLDER = Path(__file__).parent / "starter_models"
SMALL_BACKGROUND = 150  # speakers, half of a starter's; with fewer, a model of their own would be weaker
NETWORK_MEMBER = "scorer/network.npy"


def shipped_file(name: str) -> Path:
    return STARTER_FOLDER / f"{name}.npz"


def campplus_file() -> Path:
    return data_folder() / "models" / "campplus.onnx"


def ready_starters() -> list[str]:
    """Those that can score on this machine, the best first."""
    return [name for name in STARTERS if name != CAMPPLUS or campplus_file().is_file()]


def default_starter() -> str:
    return ready_starters()[0]


def installed_campplus() -> Network:
    if not campplus_file().is_file():
        raise InputError("campplus needs its network, which is fetched once with: hasr get campplus")
    return Network(campplus_file().read_bytes())


def install_campplus(source: Path | None = None, progress: Progress = silent) -> None:
    """Download the network, or take it from `source`. It is kept only if it has the right weights."""
    network = checked_campplus(read_network_file(source)) if source else download_campplus(progress)
    data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(campplus_file()) as file:
        file.write(network.content)


def starter_content(name: str) -> bytes:
    """A whole model file, which is the same bytes each time."""
    content = io.BytesIO(shipped_file(name).read_bytes())
    if name == CAMPPLUS:
        weights = np.frombuffer(installed_campplus().content, np.uint8)
        with (
            zipfile.ZipFile(content, "a") as archive,
            archive.open(zipfile.ZipInfo(NETWORK_MEMBER), "w") as member,
        ):
            np.save(member, weights)
    return content.getvalue()
