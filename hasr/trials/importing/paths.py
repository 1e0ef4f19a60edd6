"""Importing from this machine: a folder, an archive, or a table with whatever lies beside it."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from engine.errors import InputError
from engine.formats.archives import archive_stem, unpack
from engine.formats.files import AudioFiles, is_hidden
from engine.progress import Progress
from hasr.accounts.models import User
from hasr.corpus.models import Collection
from hasr.corpus.staging import Staging
from hasr.trials.deleting import discard_staged
from hasr.trials.importing import steps
from hasr.trials.importing.choices import Choices, name_from
from hasr.trials.importing.draft import Draft, Plan
from hasr.trials.models import Judge, TrialSet

_TOKEN = "command:"
_LONGEST_IMPORT = timedelta(days=2)


def commit(draft: Draft, plan: Plan | None, user: User | None, progress: Progress) -> TrialSet | Collection:
    killed = {
        "ready": False,
        "staged_by__startswith": _TOKEN,
        "created__lt": timezone.now() - _LONGEST_IMPORT,
    }
    for model in (Judge, TrialSet, Collection):
        for token in set(model.including_unready.filter(**killed).values_list("staged_by", flat=True)):
            discard_staged(token)
    return steps.store(draft, plan, user, Staging(f"{_TOKEN}{uuid.uuid4().hex}"), progress)


@contextmanager
def open_draft(
    kind: str, path: Path, choices: Choices, trial_set: TrialSet | None, progress: Progress
) -> Iterator[Draft]:
    if not path.exists():
        raise InputError("does not exist", str(path))
    path = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name and neighbours)
    choices = replace(choices, name=choices.name or (path.name if path.is_dir() else name_from(str(path))))
    if path.is_dir():
        yield Draft(AudioFiles(path), choices, trial_set)
    elif archive_stem(path.name):
        settings.CACHE_DIR.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="unpacked-", dir=settings.CACHE_DIR) as folder:
            unpack(path, Path(folder, "files"), progress)
            yield Draft(AudioFiles(Path(folder, "files"), confined=True), choices, trial_set)
    else:
        chosen = (
            replace(choices, corpora=[path.name])
            if kind == "collection"
            else replace(choices, table=path.name)
        )
        beside = sorted(
            file.name for file in path.parent.iterdir() if file.is_file() and not is_hidden(file.name)
        )
        yield Draft(AudioFiles(path.parent), chosen, trial_set, beside)
