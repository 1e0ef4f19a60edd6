"""Picking a hidden set's trials out of the scores that come back for the whole list."""

import io
import shutil
import uuid
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from django.conf import settings
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile

from engine.errors import InputError
from engine.formats.joining import locate
from engine.formats.problems import Problems, quoted
from engine.formats.trials import TrialList, read_scores
from engine.formats.writing import write_trials
from hasr.accounts.models import User
from hasr.jobs.attempt import Attempt
from hasr.jobs.models import Job
from hasr.jobs.queue import enqueue
from hasr.selection.models import HiddenList
from hasr.trials.importing import uploads
from hasr.trials.importing.choices import Choices
from hasr.trials.listing import as_trial_list
from hasr.trials.models import Upload


def start_picking(hidden: HiddenList, scores: UploadedFile, name: str, owner: User | None = None) -> Job:
    upload_id = uuid.uuid4().hex
    file = FileSystemStorage(_waiting_folder(upload_id)).save(scores.name, scores)
    arguments = {"hidden_id": hidden.pk, "upload_id": upload_id, "file": file, "name": name}
    return enqueue(pick, arguments, title=f"Pick {hidden.trial_set} out of {file}", lane="short", owner=owner)


def pick(attempt: Attempt, hidden_id: int, upload_id: str, file: str, name: str) -> str:
    """The picked rows become an ordinary upload, so that they get its checks, such as for reversed scores."""
    upload = Upload.objects.filter(pk=upload_id).first()
    if not upload:
        hidden = HiddenList.objects.filter(pk=hidden_id).first()
        if not hidden:
            raise InputError("The trial set was deleted.")
        table = io.StringIO()
        write_trials(table, pick_out(hidden, read_scores(_waiting_folder(upload_id) / file, file=file)))
        upload = Upload(uuid.UUID(upload_id), kind=Upload.Kind.SCORES, choices=asdict(Choices(name=name)))
        upload.trial_set, upload.owner = hidden.trial_set, attempt.job.owner
        picked = SimpleUploadedFile(f"picked from {Path(file).stem[:100]}.csv", table.getvalue().encode())
        uploads.receive(upload, [picked])
        with attempt.exclusively():
            upload.save()
            uploads.start(upload, commit=False)
    shutil.rmtree(_waiting_folder(upload_id), ignore_errors=True)
    return upload.get_absolute_url()


def pick_out(hidden: HiddenList, returned: TrialList) -> TrialList:
    """The returned scores of the set's own trials, under the set's own ids."""
    enrol, test = zip(*hidden.real_trials, strict=True)
    distinct = list(dict.fromkeys(zip(enrol, test, strict=True)))
    places = locate(returned, TrialList([pair[0] for pair in distinct], [pair[1] for pair in distinct]))
    rows_of: dict[tuple[str, str], list[int]] = {pair: [] for pair in distinct}
    for row in np.flatnonzero(places >= 0).tolist():
        rows_of[distinct[places[row]]].append(row)
    problems = Problems()
    for first, second in (pair for pair, rows in rows_of.items() if not rows):
        problems.add(f"has no score for {quoted(first)} against {quoted(second)}", returned.file)
    problems.raise_any()
    found = [(own, row) for own, pair in enumerate(zip(enrol, test, strict=True)) for row in rows_of[pair]]
    own_places, rows = np.array(found).T
    own = as_trial_list(hidden.trial_set).take(own_places)
    picked = returned.take(rows)
    return replace(picked, enrol=own.enrol, test=own.test, trial=own.trial, answer=None, conditions={})


def _waiting_folder(upload_id: str) -> Path:
    return settings.CACHE_DIR / "returned" / upload_id
