"""Jobs that make a model: training a system on a collection, and fetching the network of campplus."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from django.conf import settings
from django.db import transaction

from engine.errors import InputError
from engine.systems.catalogue import CONDITIONS, recipe_for, train
from engine.systems.starters import CAMPPLUS, install_campplus, ready_starters
from hasr.accounts.models import User
from hasr.corpus.models import Collection
from hasr.jobs.attempt import Attempt
from hasr.jobs.models import Job
from hasr.jobs.queue import enqueue
from hasr.machines.effort import describe_effort, measured_effort
from hasr.machines.models import TrainedModel
from hasr.machines.references import with_audio
from hasr.machines.shelf import TRAINED_EDITION, facts_of, keep_content, starter


@transaction.atomic
def start_training(
    system: str,
    collection: Collection | None,
    *,
    name: str = "",
    overrides: Mapping[str, object] | None = None,
    seed: int = 0,
    owner: User | None = None,
) -> TrainedModel:
    """Without a collection, `embedding` gives its network's plain cosines."""
    recipe_for(system, overrides or {})
    stored = TrainedModel.objects.create(
        name=_unused_name(
            name or (f"{system} from {collection}" if collection else f"{system}, plain cosines")
        ),
        system=system,
        collection=collection,
        overrides=dict(overrides or {}),
        seed=seed,
    )
    stored.job = enqueue(
        fit,
        {"model_id": stored.pk, "plain": not collection},
        title=f"Train {stored}",
        lane="long",
        owner=owner,
    )
    stored.save(update_fields=["job"])
    return stored


@transaction.atomic
def train_for_condition(
    condition: str, collection: Collection, owner: User | None = None
) -> list[TrainedModel]:
    """The systems that Swansea submitted for one of NIST's 2006 conditions."""
    return [
        start_training(
            submission.system,
            collection,
            name=f"{rank} for {condition} ({submission.system})",
            overrides=submission.overrides,
            owner=owner,
        )
        for rank, submission in CONDITIONS[condition].items()
    ]


def fit(attempt: Attempt, model_id: int, plain: bool = False) -> str:
    stored = TrainedModel.objects.filter(pk=model_id).first()
    if stored and stored.content_hash:
        return stored.get_absolute_url()
    if not stored or not (stored.collection or plain):
        raise InputError("The model or its collection was deleted.")
    background = (
        [each.for_engine() for each in with_audio(stored.collection_id)] if stored.collection_id else []
    )
    with measured_effort() as effort:
        model = train(
            stored.system,
            background,
            overrides=stored.overrides,
            seed=stored.seed,
            cache=settings.CACHE_DIR,
            progress=attempt.progress,
        )
    with tempfile.TemporaryDirectory(dir=settings.CACHE_DIR) as folder:
        model.save(Path(folder) / "model.npz")
        content_hash = keep_content((Path(folder) / "model.npz").read_bytes())
    facts = facts_of(model)
    changed = ", ".join(f"{name}={value}" for name, value in stored.overrides.items())
    own = {"Changed settings": changed or "None", "Training collection": str(stored.collection)}
    spent = describe_effort([effort], "Training")
    del spent["Training time"]  # the model records it, and this job may only have found it in the cache
    facts["description"] += [*own.items(), *spent.items()]
    with attempt.exclusively():
        TrainedModel.objects.filter(pk=model_id).update(
            content_hash=content_hash, edition=TRAINED_EDITION, **facts
        )
    return stored.get_absolute_url()


def start_fetching_campplus(upload: Path | None, owner: User | None = None) -> Job:
    arguments = {"upload": upload and str(upload)}
    return enqueue(fetch_campplus, arguments, title=f"Get {CAMPPLUS}", lane="short", owner=owner)


def fetch_campplus(attempt: Attempt, upload: str | None) -> str:
    try:
        if CAMPPLUS not in ready_starters():
            install_campplus(Path(upload) if upload else None, attempt.progress)
    finally:
        if upload:
            Path(upload).unlink(missing_ok=True)
    return starter(CAMPPLUS).get_absolute_url()


def _unused_name(wanted: str) -> str:
    """Results are told apart by their model's name."""
    name = stem = wanted[:190]
    taken = set(TrainedModel.objects.filter(name__startswith=stem).values_list("name", flat=True))
    number = 1
    while name in taken:
        number += 1
        name = f"{stem} ({number})"
    return name
