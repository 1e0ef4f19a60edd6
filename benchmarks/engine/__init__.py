"""The engine's speed beside Kaldi, scikit-learn and sherpa-onnx, on real speech, with every core for each.

Kaldi's programs are looked for in the folder that KALDI_BIN names, then on PATH. CAMPPLUS_ONNX names
the file of the CAM++ network.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.engine import commands, em, extractor, kernels, scoring, streaming
from benchmarks.engine.material import Material
from benchmarks.figures import Figure

PARTS = {
    "cepstra": kernels.cepstra_figures,
    "detection": kernels.detection_figures,
    "em": em.em_figures,
    "scoring": scoring.scoring_figures,
    "campplus": extractor.campplus_figures,
    "compare": commands.compare_figures,
    "commands": commands.train_and_score_figures,
    "streaming": streaming.streaming_figures,
}
USUAL_PARTS = ["cepstra", "detection", "em", "scoring", "campplus", "compare"]


def measure(parts: list[str]) -> Iterator[Figure]:
    if unknown := set(parts) - set(PARTS):
        raise SystemExit(f"There is no part {', '.join(sorted(unknown))}; choose from {', '.join(PARTS)}.")
    with tempfile.TemporaryDirectory(prefix="hasr-benchmark-") as folder:
        material = Material(Path(folder))
        for part in parts or USUAL_PARTS:
            yield from PARTS[part](material)
