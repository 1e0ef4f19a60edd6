"""Kaldi as a peer: one process for each core, on binary files that are already in memory's cache."""

import os
import shutil
import struct
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import Floats
from engine.gmm.mixture import Mixture
from engine.parallel import core_count

SEARCH_PATH = os.pathsep.join(filter(None, [os.environ.get("KALDI_BIN"), os.environ.get("PATH")]))
ENVIRONMENT = os.environ | {"PATH": SEARCH_PATH, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
# The nearest that Kaldi has to SET3's analysis: energy and 19 cepstra, though on the mel scale.
MFCC = (
    "compute-mfcc-feats --sample-frequency=8000 --frame-length=20 --dither=0 --window-type=hamming "
    "--preemphasis-coefficient=0.95 --num-mel-bins=24 --num-ceps=20 --low-freq=300 --high-freq=3400"
)


def require() -> None:
    if not shutil.which("gmm-gselect", path=SEARCH_PATH):
        raise SystemExit("Kaldi was not found: put its programs on PATH, or name their folder in KALDI_BIN.")


def run(folder: Path, script: str, processes: int | None = None) -> None:
    """Run a shell script once on each core, or `processes` times at once, with its number in $CORE."""
    command = ["bash", "-eo", "pipefail", "-c", script]
    with (folder / "kaldi.log").open("w") as log:
        started = [
            subprocess.Popen(command, cwd=folder, env=ENVIRONMENT | {"CORE": str(core)}, stderr=log)
            for core in range(processes or core_count())
        ]
        failures = [process.wait() for process in started]
    if any(failures):
        raise RuntimeError(f"{script} failed:\n{(folder / 'kaldi.log').read_text()[-2000:]}")


def write_lists(folder: Path, name: str, lines: Sequence[str]) -> None:
    """Write a list `name.CORE` for each core. Joined in order, they hold the lines in order."""
    for core, own in enumerate(np.array_split(np.array(lines), core_count())):
        (folder / f"{name}.{core}").write_text("".join(f"{line}\n" for line in own))


def binary(array: NDArray[np.floating]) -> bytes:
    sizes = b"".join(struct.pack("<bi", 4, size) for size in array.shape)
    return (b"FM " if array.ndim == 2 else b"FV ") + sizes + array.astype("<f4").tobytes()


def write_features(folder: Path, name: str, utterances: Sequence[Floats]) -> None:
    """An archive `name.CORE.ark` for each core."""
    for core in range(core_count()):
        own = enumerate(utterances[core :: core_count()])
        (folder / f"{name}.{core}.ark").write_bytes(b"".join(b"u%06d \0B" % i + binary(u) for i, u in own))


def write_mixture(path: Path, mixture: Mixture) -> None:
    parts = {
        b"<WEIGHTS> ": mixture.weights,
        b"<MEANS_INVVARS> ": mixture.means / mixture.variances,
        b"<INV_VARS> ": 1 / mixture.variances,
    }
    path.write_bytes(
        b"\0B<DiagGMM> " + b"".join(tag + binary(array) for tag, array in parts.items()) + b"</DiagGMM> "
    )


def write_prior(path: Path, ubm: Mixture, relevance: float) -> None:
    """Write the statistics of `relevance` frames at each mean. Adding them turns Kaldi's update into MAP."""
    parts = {
        b"<VECSIZE> ": struct.pack("<bi", 4, ubm.dimensions),
        b"<NUMCOMPONENTS> ": struct.pack("<bi", 4, ubm.components),
        b"<FLAGS> ": struct.pack("<bH", -2, 5),  # means and weights
        b"<OCCUPANCY> ": binary(np.full(ubm.components, relevance)),
        b"<MEANACCS> ": binary(relevance * ubm.means),
        b"<DIAGVARACCS> ": binary(np.zeros((0, 0))),
    }
    path.write_bytes(
        b"\0B<GMMACCS> " + b"".join(tag + value for tag, value in parts.items()) + b"</GMMACCS> "
    )
