"""The models that can be run, and their files."""

import hashlib
import os
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Case, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Concat, Replace, Trim

from engine.systems.cache import file_hash, replacing
from engine.systems.catalogue import FORMAT_1_CAVEAT, load_model
from engine.systems.model import FORMAT, Model
from engine.systems.starters import STARTERS, ready_starters, shipped_file, starter_content
from hasr.machines.models import TrainedModel
from hasr.trials.models import Judge

TRAINED_EDITION = f"format {FORMAT}"
SUPERSEDED = "This starter is superseded: a new run uses the current one."


def usable_models() -> QuerySet[TrainedModel]:
    """The starters from the best, which is the default, then trained models from the newest."""
    starters = [starter(name).pk for name in ready_starters()]
    usable = TrainedModel.objects.filter(Q(pk__in=starters) | (Q(starter="") & ~Q(content_hash="")))
    rank = Case(*(When(pk=pk, then=place) for place, pk in enumerate(starters)), default=len(starters))
    return usable.defer("training_speakers", "description").order_by(rank, "-pk")


def starter(name: str) -> TrainedModel:
    """A starter is copied into the data folder, so that results keep their model when HASR is upgraded."""
    edition = file_hash(shipped_file(name))
    if found := TrainedModel.objects.filter(starter=name, edition=edition).first():
        return found
    identity = {"starter": name, "content_hash": keep_content(starter_content(name))}
    facts = {"name": f"{name} (starter)", "edition": edition, **_starter_facts(name, edition)}
    return TrainedModel.objects.get_or_create(**identity, defaults=facts)[0]


@transaction.atomic
def mark_outdated_models() -> None:
    """After an upgrade, say so on each model that it has outdated, and on that model's results."""
    models = TrainedModel.objects.exclude(content_hash="")
    current = [file_hash(shipped_file(name)) for name in STARTERS]
    superseded = models.exclude(starter="").exclude(edition__in=current)
    # Results are told apart by name, and the current starter takes over the old one.
    renamed = Replace("name", Value("(starter)"), Value("(superseded starter)"), output_field=TextField())
    for rows in (superseded, Judge.objects.filter(run__model__in=superseded)):
        rows.filter(name__contains="(starter)").update(name=renamed)
    for caveat, outdated in [(FORMAT_1_CAVEAT, models.filter(edition="")), (SUPERSEDED, superseded)]:
        for rows in (outdated, Judge.objects.filter(run__model__in=outdated)):
            rows.exclude(caveat__contains=caveat).update(
                caveat=Trim(Concat(Value(f"{caveat} "), "caveat", output_field=TextField()))
            )


def open_model(stored: TrainedModel) -> Model:
    return _loaded(stored.path)


def keep_content(content: bytes) -> str:
    """Put a model's file in the data folder, and give its content hash."""
    target = TrainedModel(content_hash=hashlib.sha256(content).hexdigest())
    if not target.path.exists():
        with replacing(target.path) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    return target.content_hash


def keep_network(upload: UploadedFile) -> Path:
    """A pretrained network, for a worker to read. The model that is trained on it holds its own copy."""
    storage = FileSystemStorage(settings.CACHE_DIR / "networks")
    return Path(storage.path(storage.save(upload.name, upload)))


def facts_of(model: Model) -> dict[str, Any]:
    return {
        "system": model.system,
        "description": [item for item in model.describe().items() if item[0] != "Caveat"],
        "thresholds": model.thresholds,
        "caveat": model.caveat,
        "training_speakers": sorted(model.training_speakers),
    }


@cache
def _starter_facts(name: str, edition: str) -> dict[str, Any]:
    return facts_of(load_model(name))


@lru_cache(maxsize=2)
def _loaded(path: Path) -> Model:
    return load_model(path)
