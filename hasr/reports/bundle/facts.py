"""What someone needs in order to repeat the work: seeds, versions, and each system's description."""

import platform
from importlib.metadata import version

from django.utils import timezone

from engine.evaluation.resampling import RESAMPLES
from hasr import __version__
from hasr.machines.models import Run
from hasr.reports.protocol.material import Material
from hasr.reports.rendering import scope_of
from hasr.reports.results.loading import Results
from hasr.trials.models import Judge

PACKAGES = ("numpy", "scipy", "matplotlib", "soundfile", "soxr", "django")
STATISTICS_SEED = 0  # every resampling function's default


def manifest(material: Material) -> dict[str, object]:
    results, root = material.results, material.results.trial_set
    runs = [run for _, run in material.machines if run]
    return {
        "made": timezone.now().isoformat(timespec="seconds"),
        "scope": scope_of(results),
        "filters": results.filters.as_query(),
        "selection": root.provenance,
        "key_versions": [
            {"version": key.version, "issued": key.created.isoformat(timespec="seconds"), "note": key.note}
            for key in root.keys.defer("packed_answers").order_by("version")
        ],
        "models": {
            run.model.name: {"system": run.model.system, "sha256": run.model.content_hash} for run in runs
        },
        "seeds": seeds(results, runs),
        "resamples": RESAMPLES,
        "versions": versions(),
    }


def seeds(results: Results, runs: list[Run]) -> dict[str, object]:
    chosen = results.trial_set.provenance
    return {
        **({"trial selection": chosen["seed"]} if "seed" in chosen else {}),
        **{f"training of {run.model.name}": run.model.seed for run in runs},
        "resampling, folds and panels": STATISTICS_SEED,
    }


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in PACKAGES}
    return {"hasr": __version__, "python": platform.python_version(), **libraries}


def descriptions(material: Material) -> list[tuple[Judge, list[tuple[str, str]]]]:
    """Each machine's and team's headings and text."""
    runs = {judge.pk: run for judge, run in material.machines if run}
    described = []
    for judge in material.results.judges:
        if judge.kind != Judge.Kind.LISTENER:
            sections = dict(runs[judge.pk].description if judge.pk in runs else judge.provenance)
            sections |= {"Caveat": judge.caveat} if judge.caveat else {}
            described.append((judge, list(sections.items())))
    return described
