"""Train the starter models: python -m training.starters SPEECH SOUNDS [NAME…]

SPEECH holds `background/` and the corpora under `unlike/`; SOUNDS holds `rooms/`, `noise/` and `music/`.
"""

import argparse
from pathlib import Path

import numpy as np

from engine.audio.channels.scenes import Sounds
from engine.formats.recordings import read_recordings
from engine.systems.cache import opened_cache, replacing
from engine.systems.catalogue import recipe_for
from engine.systems.model import Model
from engine.systems.starters import CAMPPLUS, NETWORK_MEMBER, STARTERS, shipped_file
from engine.systems.training import Training, fit_system
from hasr.cli.progress_bar import progress_bar
from hasr.folders import cache_folder

CORPORA = ("accented", "an4", "arabic", "children")
# `benchmarks calibration` needs sounds that no starter has met.
UNHEARD = ("old-home-living-room", "tall-coffee-shop", "washing-machine", "hungarian-dance", "vibe-ace")
SCENES = {CAMPPLUS: 160, "eigenchannel": 480, "uws-smm": 480}
CREDIT = (
    "trained on read speech from LibriSpeech (Panayotov, Chen, Povey and Khudanpur, 2015; CC BY 4.0), and "
    "also calibrated on speechocean762, CMU AN4 and Arabic Speech Commands (CC BY 4.0)."
)


def starter_training(name: str, speech: Path, sounds: Path) -> Training:
    def heard(kind: str) -> tuple[Path, ...]:
        files = sorted(path for path in (sounds / kind).iterdir() if path.suffix != ".txt")
        return tuple(path for path in files if not path.name.startswith(UNHEARD))

    background = read_recordings(speech / "background" / "recordings.csv")
    corpora = [read_recordings(speech / "unlike" / corpus / "recordings.csv") for corpus in CORPORA]
    recipe, real = (
        recipe_for(name, {"scenes": SCENES[name]}),
        Sounds(*map(heard, ("rooms", "noise", "music"))),
    )
    with opened_cache(cache_folder()) as cache, progress_bar() as progress:
        return fit_system(name, recipe, background, corpora, real, 0, cache, progress)


def ship(model: Model) -> None:
    """Write the model into the package, without any pretrained network."""
    what = (
        "3D-Speaker's CAM++ network (Apache-2.0), with a back end"
        if model.system == CAMPPLUS
        else "A starter model,"
    )
    credited = model.with_caveat(f"{what} {CREDIT}")
    arrays = {name: array for name, array in credited.arrays().items() if f"{name}.npy" != NETWORK_MEMBER}
    with replacing(shipped_file(model.system)) as file:
        np.savez_compressed(file, **arrays)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m training.starters")
    parser.add_argument("speech", type=Path)
    parser.add_argument("sounds", type=Path)
    parser.add_argument("names", nargs="*", default=STARTERS)
    options = parser.parse_args()
    for each in options.names:
        ship(starter_training(each, options.speech.resolve(), options.sounds.resolve()).model())
