"""The models that can be run, and their files."""

import os
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Case, Q, QuerySet, When

from engine.systems.cache import file_hash, replacing
from engine.systems.catalogue import DEFAULT_SYSTEM, STARTER_FOLDER, STARTERS, load_model
from engine.systems.model import Model
from hasr.machines.models import TrainedModel


def usable_models() -> QuerySet[TrainedModel]:
    """The default starter, the other starters, then trained models from the newest."""
    starters = [starter(name).pk for name in STARTERS]
    usable = TrainedModel.objects.filter(Q(pk__in=starters) | (Q(starter="") & ~Q(content_hash="")))
    group = Case(When(starter=DEFAULT_SYSTEM, then=0), When(starter="", then=2), default=1)
    return usable.defer("training_speakers", "description").order_by(group, "-pk")


def starter(name: str = DEFAULT_SYSTEM) -> TrainedModel:
    """A starter is copied into the data folder, so that results keep their model when HASR is upgraded."""
    source = STARTER_FOLDER / f"{name}.npz"
    identity = {"starter": name, "content_hash": file_hash(source)}
    if found := TrainedModel.objects.filter(**identity).first():
        return found
    keep_file(source)
    facts = {"name": f"{name} (starter)", **_starter_facts(name)}
    return TrainedModel.objects.get_or_create(**identity, defaults=facts)[0]


def open_model(stored: TrainedModel) -> Model:
    return _loaded(stored.path)


def keep_file(source: Path) -> str:
    """Copy a model's file into the data folder, and give its content hash."""
    target = TrainedModel(content_hash=file_hash(source))
    if not target.path.exists():
        with replacing(target.path) as file:
            file.write(source.read_bytes())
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
def _starter_facts(name: str) -> dict[str, Any]:
    return facts_of(load_model(name))


@lru_cache(maxsize=2)
def _loaded(path: Path) -> Model:
    return load_model(path)
