"""Files from the browser: kept in a folder of their own, and read and stored by a worker."""

import shutil
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from engine.errors import InputError
from engine.formats.archives import archive_stem, unpack
from engine.formats.files import AudioFiles
from engine.formats.ids import is_audio
from engine.progress import Progress, stage
from hasr.corpus.models import Collection
from hasr.corpus.staging import Staging
from hasr.jobs.attempt import Attempt
from hasr.jobs.models import Job
from hasr.jobs.queue import Lane, cancel, enqueue
from hasr.trials.deleting import discard_staged
from hasr.trials.importing import steps
from hasr.trials.importing.choices import Choices
from hasr.trials.importing.draft import Draft, Plan
from hasr.trials.models import TrialSet, Upload

_KEPT_UNUSED = timedelta(days=7)
_SHORT_JOB_BYTES = 200 * 2**20


def receive(upload: Upload, files: Sequence[UploadedFile]) -> None:
    """Keep one batch of files until a worker takes them in."""
    partial = upload.folder / "receiving" / str(time.time_ns())
    try:
        for file in files:
            FileSystemStorage(partial).save(file.name, file)
        (upload.folder / "incoming").mkdir(exist_ok=True)
        partial.rename(upload.folder / "incoming" / partial.name)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def main_file(files: Sequence[UploadedFile]) -> str:
    """The name of the file that best stands for an upload."""
    names = [file.name or "" for file in files]
    return min(names, key=lambda name: (is_audio(name), "recording" in name.lower(), name))


@transaction.atomic
def start(upload: Upload, *, commit: bool) -> None:
    """Read the files with the upload's choices and, if `commit`, import them. A second click is idle."""
    current = Upload.objects.select_for_update().get(pk=upload.pk)
    if current.result_url or (current.job and current.job.is_unfinished):
        return
    title = f"{'Import' if commit else 'Read'} “{upload.choices['name']}”"
    size = upload.preview.get("bytes") or _size(upload.folder)
    lane: Lane = "short" if size < _SHORT_JOB_BYTES / (20 if commit else 1) else "long"
    arguments = {"upload_id": upload.pk.hex, "commit": commit}
    upload.job = enqueue(process, arguments, title=title, lane=lane, owner=upload.owner)
    upload.save(update_fields=["job", "choices", "kind"])


def discard(upload: Upload) -> None:
    if upload.job:
        cancel(upload.job)
    shutil.rmtree(upload.folder, ignore_errors=True)
    upload.delete()


def id_of_rest(upload: Upload) -> uuid.UUID:
    """Of the upload that takes over the files, when they hold more than one import uses."""
    return uuid.uuid5(upload.pk, "rest")


def process(attempt: Attempt, upload_id: str, commit: bool) -> str:
    upload = Upload.objects.filter(pk=upload_id).first()
    if upload is None or upload.job_id != attempt.job.pk:
        raise InputError("This upload was discarded, or has been read again since.")
    if not upload.result_url:
        # A worker's first URL imports every view, which must not happen while it holds the write lock.
        check_url = upload.get_absolute_url()
        _tidy(upload)
        draft, plan = _read(attempt, upload)
        if not commit:
            return check_url
        _store(attempt, upload, draft, plan)
    rest = Upload.objects.filter(pk=id_of_rest(upload)).first()
    if rest and upload.folder.exists():
        upload.folder.rename(rest.folder)
    shutil.rmtree(upload.folder, ignore_errors=True)
    if rest:
        start(rest, commit=False)
    return upload.result_url


def _read(attempt: Attempt, upload: Upload) -> tuple[Draft, Plan | None]:
    files = AudioFiles(upload.folder / "files", confined=True)
    draft, plan = Draft(files, Choices(**upload.choices), upload.trial_set), None
    with draft.problems.gathering():
        _take_in(upload.folder, attempt.progress)
        attempt.progress(0.05, "Reading the tables")
        plan = steps.read(upload.kind, draft)
    upload.preview = draft.preview() | {"bytes": _size(upload.folder)}
    with attempt.exclusively():
        upload.save(update_fields=["preview"])
    return draft, plan


def _store(attempt: Attempt, upload: Upload, draft: Draft, plan: Plan | None) -> None:
    has_more = bool(draft.unused_tables())

    def revealed(result: TrialSet | Collection) -> None:
        upload.result_url, upload.preview = result.get_absolute_url(), {}
        upload.save(update_fields=["result_url", "preview"])
        if has_more:
            choices = asdict(Choices(name=f"More from {draft.choices.name}"[:200], name_is_guess=True))
            alike = {"kind": upload.kind, "trial_set": upload.trial_set, "owner": upload.owner}
            Upload.objects.create(pk=id_of_rest(upload), choices=choices, **alike)

    staging = Staging(f"{upload.pk.hex}:{attempt.job.claim}", attempt.exclusively)
    try:
        steps.store(draft, plan, upload.owner, staging, stage(attempt.progress, 0.1, 1), revealed)
    except InputError as error:
        if not draft.obstacles():  # found only by decoding
            upload.preview["problems"] = [*map(asdict, error.problems)]
            upload.save(update_fields=["preview"])
        raise


def _tidy(upload: Upload) -> None:
    """Remove what killed attempts left, and uploads that nobody came back to."""
    discard_staged(upload.pk.hex)
    for old in Upload.objects.filter(created__lt=timezone.now() - _KEPT_UNUSED).exclude(
        job__state__in=Job.UNFINISHED
    ):
        discard_staged(old.pk.hex)
        discard(old)


def _take_in(folder: Path, progress: Progress) -> None:
    """Move each batch among the upload's files, unpacking archives. A later file replaces its namesake."""
    root, unpacked = folder / "files", folder / "unpacked"
    root.mkdir(exist_ok=True)
    for batch in sorted(folder.glob("incoming/*")):
        archives = [path for path in batch.iterdir() if archive_stem(path.name)]
        earlier = AudioFiles(root).everything
        shutil.rmtree(unpacked, ignore_errors=True)
        try:
            for archive in archives:
                unpack(
                    archive, unpacked / (archive.name if len(archives) > 1 else ""), stage(progress, 0, 0.05)
                )
            for name in AudioFiles(unpacked).everything:
                _move(unpacked / name, root, name)
        except InputError:
            shutil.rmtree(unpacked)
            for archive in archives:
                archive.unlink()
            raise
        counts = Counter(Path(name).name for name in earlier)
        places = {Path(name).name: name for name in earlier}
        for path in set(batch.iterdir()) - set(archives):
            _move(path, root, places[path.name] if counts[path.name] == 1 else path.name)
        # Renamed first, so that a crash cannot leave half of the batch's archives to be read alone.
        shutil.rmtree(unpacked, ignore_errors=True)
        shutil.rmtree(batch.rename(unpacked))


def _move(path: Path, root: Path, name: str) -> None:
    try:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        path.replace(root / name)
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        path.unlink()
        raise InputError("a file and a folder cannot have the same name", name) from None


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*"))
