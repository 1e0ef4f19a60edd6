"""Error rates on the three evaluation lists, with 95% intervals from resampling speakers.

A part is a system, with any overrides (`cst`, `uws-smm,top=10`), which is trained on the background;
`starter:NAME`; or a model file. Models and features are kept in HASR's cache.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.figures import SHARED, Figure
from engine.evaluation.clusters import Clusters
from engine.evaluation.intervals import Interval
from engine.evaluation.resampling import score_intervals
from engine.formats.pairs import read_pairs
from engine.formats.recordings import read_recordings
from engine.recording import Pair
from engine.systems.catalogue import SYSTEMS, load_model, train
from engine.systems.model import Model
from hasr.cli.progress_bar import progress_bar
from hasr.folders import cache_folder

SPEECH = SHARED / "speech"
LISTS = ("mic-mic", "mic-phone", "mic-phone10s")
EER_TARGETS = {  # percent, in the order of LISTS
    "uws-smm": (5.3, 7.4, 15.8),
    "uws-smm-bilateral": (7.3, 8.4, 15.7),
    "uws-alz": (9.9, 9.4, 18.4),
    "cst": (5.4, 11.6, 15.5),
    "eigenchannel": (1.1, 2.2, 6.7),
    "campplus": (1.5, 2.5, 4.0),
}
CALIBRATION_LOSS = 0.1


def measure(parts: list[str]) -> Iterator[Figure]:
    for part in parts or [name for name in SYSTEMS if name not in ("embedding", "campplus")]:
        model = model_for(part)
        for name, target in zip(LISTS, EER_TARGETS.get(model.system, (None,) * 3), strict=True):
            yield from list_figures(f"{part} {name}", model, evaluation_pairs(name), target)


def model_for(part: str) -> Model:
    if part.startswith("starter:") or Path(part).is_file():
        return load_model(part.removeprefix("starter:"))
    system, *settings = part.split(",")
    overrides = {name: value for name, _, value in (each.partition("=") for each in settings)}
    background = read_recordings(SPEECH / "background" / "recordings.csv")
    with progress_bar() as progress:
        return train(system, background, overrides=overrides, cache=cache_folder(), progress=progress)


def evaluation_pairs(name: str) -> list[Pair]:
    folder = SPEECH / "evaluation"
    return read_pairs(folder / f"trials-{name}.csv", folder / "recordings.csv")[1]


def list_figures(
    label: str, model: Model, pairs: Sequence[Pair], eer_target: float | None = None
) -> Iterator[Figure]:
    """A trial without a decision counts as a ratio of 1, so that declining cannot flatter a system."""
    with progress_bar() as progress:
        verdicts = model.score(pairs, cache=cache_folder(), progress=progress)
    enrolled, tested = np.array([(pair.enrol[0].speaker, pair.test.speaker) for pair in pairs]).T
    llrs = [verdict.llr or 0.0 for verdict in verdicts]
    measures = score_intervals(llrs, enrolled == tested, Clusters.of(enrolled, tested))
    undecided = sum(verdict.llr is None for verdict in verdicts)

    def bounds(interval: Interval, scale: float = 1) -> str:
        return f"{scale * interval.low:.3g} to {scale * interval.high:.3g}"

    beside = bounds(measures.eer, 100) + f"; no decision on {undecided}" * bool(undecided)
    yield Figure(f"{label}: EER", 100 * measures.eer.value, "%", at_most=eer_target, beside=beside)
    others = {
        "minDCF (SRE08)": measures.min_dcf["sre08"],
        "Cllr": measures.cllr,
        "minCllr": measures.min_cllr,
    }
    for name, interval in others.items():
        yield Figure(f"{label}: {name}", interval.value, beside=bounds(interval))
    loss = measures.cllr.value - measures.min_cllr.value
    yield Figure(f"{label}: Cllr - minCllr", loss, at_most=CALIBRATION_LOSS)
