"""Kaldi as a peer: one process for each core, reading binary features that are already in memory's cache."""

import os
import shlex
import shutil
import struct
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.figures import best_seconds
from engine.features.frames import Floats
from engine.gmm.mixture import Mixture
from engine.parallel import core_count

SEARCH_PATH = os.pathsep.join(filter(None, [os.environ.get("KALDI_BIN"), os.environ.get("PATH")]))
ENVIRONMENT = os.environ | {"PATH": SEARCH_PATH, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def require() -> None:
    if not shutil.which("gmm-gselect", path=SEARCH_PATH):
        raise SystemExit("Kaldi was not found: put its programs on PATH, or name their folder in KALDI_BIN.")


def seconds(folder: Path, script: str, repeats: int = 2) -> float:
    """Time a shell script run once on each core, with `{core}` replaced by the core's number."""

    def run() -> None:
        commands = [
            ["bash", "-eo", "pipefail", "-c", script.format(core=core)] for core in range(core_count())
        ]
        with (folder / "kaldi.log").open("w") as log:
            processes = [subprocess.Popen(c, cwd=folder, env=ENVIRONMENT, stderr=log) for c in commands]
            failures = [process.wait() for process in processes]
        if any(failures):
            raise RuntimeError(
                f"{shlex.join(commands[0])} failed:\n{(folder / 'kaldi.log').read_text()[-2000:]}"
            )

    require()
    return best_seconds(run, repeats)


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
