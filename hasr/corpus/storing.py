"""Keeping recordings: originals under their content hash, and a row for each."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from engine import recording as engine
from engine.progress import Progress, silent, stage
from hasr.corpus.measuring import Measured, measure_recordings
from hasr.corpus.models import AudioFile, Collection, Recording, playback_folder
from hasr.corpus.staging import AT_ONCE, Staging

_LABELS = ("name", "channel", "start", "end", "speaker", "sex", "session", "source", "origin")
_MEASURES = ("audio_id", "seconds", "speech_seconds", "bandwidth_hz", "snr_db", "clipped_share")


def store_collection(
    name: str,
    recordings: Sequence[engine.Recording],
    *,
    description: str = "",
    progress: Progress = silent,
    staging: Staging = AT_ONCE,
    channel: int | None = None,
    file_name: Callable[[Path], str] = str,
) -> Collection:
    """Check, measure and keep recordings, whose names must differ. If any is at fault, none is kept."""
    measured = measure_recordings(recordings, stage(progress, 0, 0.9), channel, file_name)
    collection = Collection(name=name[:200], description=description)
    staging.begin(collection)
    _keep(collection, measured, stage(progress, 0.9, 1), staging)
    staging.finish(collection)
    return collection


def store_ids(name: str, speakers: Iterable[tuple[str, str]], staging: Staging) -> Collection:
    """A collection without audio: each recording is only a name and perhaps a speaker."""
    collection = Collection(name=name[:200], has_audio=False)
    staging.begin(collection)
    fields = ("collection_id", "name", "speaker", "sex", "session", "source", "origin", "attributes")
    staging.insert(Recording, fields, ((collection.pk, *named, "", "", "", "", "{}") for named in speakers))
    staging.finish(collection)
    return collection


def release_originals(hashes: Iterable[str]) -> None:
    """Delete those of these files that no recording uses any more, and their copies for playback."""

    def release(batch: list[str]) -> None:
        unused = AudioFile.objects.filter(pk__in=batch, recordings=None)
        paths = [audio.path for audio in unused]
        unused.delete()
        for path in paths:
            path.unlink(missing_ok=True)
            shutil.rmtree(playback_folder(path.name), ignore_errors=True)
        if paths:  # any of them may be in a joined sound, and the others are made again when asked for
            shutil.rmtree(playback_folder(None), ignore_errors=True)

    AT_ONCE.in_batches(hashes, release)


def _keep(collection: Collection, measured: list[Measured], progress: Progress, staging: Staging) -> None:
    files = {one.audio.pk: one for one in measured}
    for done, one in enumerate(files.values()):
        progress(done / len(files), "Storing audio")
        _keep_original(one.recording.path, one.audio.path)
    staging.in_batches(
        (one.audio for one in files.values()),
        lambda batch: AudioFile.objects.bulk_create(batch, ignore_conflicts=True),
    )

    def row(one: Measured) -> tuple[object, ...]:
        recording, quality = one.recording, one.quality
        date = recording.date and recording.date.isoformat()
        labels = [getattr(recording, label) for label in _LABELS]
        measures = (quality.duration, quality.net_speech, quality.bandwidth, quality.snr, quality.clipping)
        return collection.pk, date, json.dumps(dict(recording.attributes)), *labels, one.audio.pk, *measures

    staging.insert(
        Recording, ("collection_id", "date", "attributes", *_LABELS, *_MEASURES), map(row, measured)
    )
    for one in files.values():  # until its recording was there, a deletion could release a shared file
        _keep_original(one.recording.path, one.audio.path)


def _keep_original(source: Path, target: Path) -> None:
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=target.parent, suffix=".partial")
    try:
        with source.open("rb") as original, os.fdopen(handle, "wb") as copy:
            shutil.copyfileobj(original, copy)
            copy.flush()
            os.fsync(handle)
        Path(name).chmod(0o444)
        Path(name).replace(target)
    finally:
        Path(name).unlink(missing_ok=True)
