"""What a machine can tell a listener about one trial."""

import json
from dataclasses import asdict

from django.conf import settings
from django.db.models import QuerySet

from engine.systems.cache import key_of, replacing
from engine.systems.evidence import Evidence, Stretch
from hasr.machines.models import Run
from hasr.machines.running import model_of
from hasr.trials.models import Judge, Trial, TrialSet

Stretches = list[Stretch]


def advisers(trial_set: TrialSet) -> QuerySet[Judge]:
    """Machines whose scores are calibrated, and so can be put into words."""
    return trial_set.root.judges.filter(kind=Judge.Kind.MACHINE, score_kind=Judge.ScoreKind.LLR).order_by(
        "pk"
    )


def counterpart(judge: Judge, trial_set: TrialSet) -> Judge | None:
    """The same machine on all of another set: a run of the same model, or uploaded scores of that name."""
    run = Run.objects.filter(judge=judge).first()
    alike = (
        {"run__model": run.model_id, "run__reference": run.reference}
        if run
        else {"name": judge.name, "uploaded": True}
    )
    return next((each for each in advisers(trial_set).filter(**alike) if not unscored(each, trial_set)), None)


def unscored(judge: Judge, trial_set: TrialSet) -> int:
    return trial_set.trials().exclude(pk__in=judge.judgements.values("trial")).count()


def advice(judge: Judge | None, trial: Trial) -> Evidence:
    """The judge's recorded ratio, and where in each side it lies. Uploaded scores have no stretches."""
    judgement = judge.judgements.filter(trial=trial, repeat=0).first() if judge else None
    if not judgement or judgement.score is None:
        return Evidence(None, judgement.cause if judgement else "it did not score this trial", [], [])
    run = Run.objects.select_related("model").filter(judge=judge).first()
    enrol, test = _stretches(run, trial) if run else ([], [])
    return Evidence(judgement.score, "", enrol, test)


def _stretches(run: Run, trial: Trial) -> tuple[Stretches, Stretches]:
    pair = trial.for_engine()
    key = key_of(run.model.content_hash, run.summed_enrol, run.summed_test, pair)
    path = settings.CACHE_DIR / "advice" / key[:2] / f"{key}.json"
    try:
        found = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):  # absent, or cut short by a power failure
        found = asdict(model_of(run).evidence(pair, cache=settings.CACHE_DIR))
        with replacing(path) as file:
            file.write(json.dumps(found).encode())
    return [Stretch(**each) for each in found["enrol"]], [Stretch(**each) for each in found["test"]]
