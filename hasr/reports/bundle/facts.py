"""What someone needs in order to repeat the work: seeds, versions, and each system's description."""

import platform
from importlib.metadata import version
from typing import NamedTuple

from django.utils import timezone

from engine.evaluation.resampling import RESAMPLES
from hasr import __version__
from hasr.machines.models import Run
from hasr.reports.bundle.anonymity import SET_BY_THE_EXPERIMENTER
from hasr.reports.protocol.material import Material
from hasr.reports.rendering import scope_of
from hasr.reports.results.loading import Results
from hasr.trials.models import Judge

PACKAGES = ("numpy", "scipy", "matplotlib", "soundfile", "soxr", "django")
STUDY_SEED = "Study seed"  # a heading in the provenance of a study's judges
STATISTICS_SEED = 0  # every resampling function's default


class Description(NamedTuple):
    title: str
    sections: dict[str, str]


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
        **{
            f"study {judge.attributes.get('study')}": judge.provenance[STUDY_SEED]
            for judge in results.judges
            if STUDY_SEED in judge.provenance
        },
        "resampling, folds and panels": STATISTICS_SEED,
    }


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in PACKAGES}
    return {"hasr": __version__, "python": platform.python_version(), **libraries}


def descriptions(material: Material) -> list[Description]:
    """Of each machine and team, and once for each group of listeners who had the same task."""
    runs = {judge.pk: run for judge, run in material.machines if run}
    described = {}
    for judge in material.results.judges:
        is_listener = judge.kind == Judge.Kind.LISTENER
        sections = dict(runs[judge.pk].description if judge.pk in runs else judge.provenance)
        sections |= {"Caveat": judge.caveat} if judge.caveat else {}
        if sections or not is_listener:
            title = _group_of(judge) if is_listener else str(judge)
            described[title if is_listener else judge.pk, *sections.items()] = Description(title, sections)
    return list(described.values())


def _group_of(listener: Judge) -> str:
    names = ", ".join(
        listener.attributes[name] for name in SET_BY_THE_EXPERIMENTER if name in listener.attributes
    )
    return f"Listeners{' (simulated)' * listener.simulated}{names and ': ' + names}"
