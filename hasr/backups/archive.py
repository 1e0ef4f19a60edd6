"""Writing and reading the backup file: a zip of a manifest, every table's rows, and the data folder."""

import json
import os
import shutil
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from engine.errors import InputError
from engine.progress import Progress, silent
from hasr.accounts.models import User
from hasr.backups.rows import dump_rows, load_rows, snapshot, tables
from hasr.corpus.models import AudioFile
from hasr.serving import migrate

FORMAT = 1
MANIFEST = "manifest.json"
KEPT = ("secret", "originals", "models", "uploads")


def write_backup(target: Path, progress: Progress = silent) -> None:
    if target.exists():
        raise InputError("already exists; choose another name", str(target))
    executor = MigrationExecutor(connection)
    applied = sorted(executor.loader.applied_migrations)
    if not applied:
        raise InputError(
            "holds no HASR database; is HASR_DATA set as it is for the server?", str(settings.DATA_DIR)
        )
    # A temporary file is private to its owner, as a file of keys and password hashes should be.
    with tempfile.NamedTemporaryFile(dir=target.parent, suffix=".partial", delete=False) as draft:
        try:
            with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "migrations": applied}))
                progress(0, "Saving the database")
                with snapshot():
                    # The tables as they stand, which after an upgrade may be older than the code's.
                    for table in tables(executor.loader.project_state(applied).apps):
                        with archive.open(
                            f"tables/{table._meta.db_table}.jsonl", "w", force_zip64=True
                        ) as file:
                            dump_rows(table, file)
                    originals = {audio.path for audio in AudioFile.objects.only("pk")}
                _write_files(archive, originals, progress)
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).rename(target)
        finally:
            Path(draft.name).unlink(missing_ok=True)


def _write_files(archive: ZipFile, required: set[Path], progress: Progress) -> None:
    """Files are written before the rows that name them, so those listed after the snapshot cover it."""
    present = (
        path for name in KEPT for path in [settings.DATA_DIR / name, *(settings.DATA_DIR / name).rglob("*")]
    )
    paths = sorted(required.union(path for path in present if path.is_file()))
    for number, path in enumerate(paths):
        progress(number / len(paths), "Saving audio and models")
        with suppress(*([] if path in required else [FileNotFoundError])):
            # Stored as they are: audio hardly deflates.
            entry = ZipInfo.from_file(
                path, f"files/{path.relative_to(settings.DATA_DIR)}", strict_timestamps=False
            )
            with path.open("rb") as source, archive.open(entry, "w") as copy:
                shutil.copyfileobj(source, copy, 1 << 20)


def restore_backup(source: Path, progress: Progress = silent) -> None:
    if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
        raise InputError(
            "This installation is in use. Restore into a new HASR_DATA folder and an empty database."
        )
    try:
        with ZipFile(source) as archive:
            if MANIFEST not in archive.namelist():
                raise BadZipFile("it has no manifest")
            _restore(archive, progress)
    except (BadZipFile, zlib.error) as error:
        raise InputError(f"is damaged, or is not a HASR backup ({error})", str(source)) from error
    migrate()


def _restore(archive: ZipFile, progress: Progress) -> None:
    manifest = json.loads(archive.read(MANIFEST))
    executor = MigrationExecutor(connection)
    applied = {(app, name) for app, name in manifest["migrations"]}
    if manifest["format"] > FORMAT or not applied <= set(executor.loader.graph.nodes):
        raise InputError("was made by a later release of HASR; upgrade first", str(archive.filename))
    files = [entry for entry in archive.infolist() if entry.filename.startswith("files/")]
    for number, entry in enumerate(files):
        progress(0.8 * number / len(files), "Restoring audio and models")
        entry.filename = entry.filename.removeprefix("files/")
        archive.extract(entry, settings.DATA_DIR)
    os.sync()
    progress(0.8, "Restoring the database")
    # Rows go into the schema that they left; the caller then migrates them like any other upgrade.
    executor.migrate(list(dict(sorted(applied)).items()))
    with transaction.atomic():
        for table in tables(executor.loader.project_state(sorted(applied)).apps):
            with archive.open(f"tables/{table._meta.db_table}.jsonl") as file:
                load_rows(table, file)
