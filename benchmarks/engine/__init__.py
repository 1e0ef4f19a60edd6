"""The engine's speed beside Kaldi and scikit-learn, on real speech, with every core for each.

Kaldi's programs are looked for in the folder that KALDI_BIN names, then on PATH.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.engine import commands, kernels, streaming
from benchmarks.engine.material import Material
from benchmarks.figures import Figure

PARTS = {
    "cepstra": kernels.cepstra_figures,
    "detection": kernels.detection_figures,
    "em": kernels.em_figures,
    "scoring": kernels.scoring_figures,
    "compare": commands.compare_figures,
    "commands": commands.train_and_score_figures,
    "streaming": streaming.streaming_figures,
}
USUAL_PARTS = ["cepstra", "detection", "em", "scoring", "compare"]  # the others take minutes each


def measure(parts: list[str]) -> Iterator[Figure]:
    if unknown := set(parts) - set(PARTS):
        raise SystemExit(f"There is no part {', '.join(sorted(unknown))}; choose from {', '.join(PARTS)}.")
    with tempfile.TemporaryDirectory(prefix="hasr-benchmark-") as folder:
        material = Material(Path(folder))
        for part in parts or USUAL_PARTS:
            yield from PARTS[part](material)
