"""Reading the recordings of an import, in whichever layout they come."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from engine.audio.decoding import channel_count
from engine.errors import InputError
from engine.formats import folders, recordings
from engine.formats.kaldi import read_kaldi_folder
from engine.formats.problems import quoted
from engine.progress import Progress
from engine.recording import Recording
from hasr.corpus.models import Collection
from hasr.corpus.staging import Staging
from hasr.corpus.storing import store_collection
from hasr.trials.importing.choices import FOLDER_LAYOUTS
from hasr.trials.importing.draft import Draft, Plan

_MOST_OPENED = 2000  # a preview should be quick; storing decodes every file anyway


def plan_collection(draft: Draft) -> Plan:
    corpora = draft.choices.corpora or _kaldi_folders(draft)
    if not corpora and (tables := draft.survey.corpora or draft.survey.others):
        corpora = [draft.one_of(tables, "recordings table")]
    found = read_corpora(
        draft, corpora or ["librispeech" if folders.is_librispeech(draft.files) else "speakers"]
    )
    if not found and not draft.problems:
        raise InputError("There is no audio among these files.")
    check_audio(draft, found)
    return Plan(lambda staging, progress: store(draft, found, staging, progress))


def corpora_for(draft: Draft, table: str) -> list[str]:
    """Where a trial list's ids are most likely described. With none, they name audio files."""
    if chosen := draft.choices.corpora or _kaldi_folders(draft):
        return chosen
    tables = draft.survey.corpora
    tables = [name for name in tables if Path(name).parent == Path(table).parent] or tables
    if tables:
        return [table if table in tables else draft.one_of(tables, "recordings table")]
    return ["librispeech"] if draft.files.confined and folders.is_librispeech(draft.files) else []


def read_corpora(draft: Draft, corpora: Sequence[str]) -> list[Recording]:
    draft.automatic["corpora"] = list(corpora)
    draft.facts["Recordings from"] = ", ".join(FOLDER_LAYOUTS.get(name, name) for name in corpora)
    merged: dict[str, tuple[Recording, str]] = {}
    for corpus in corpora:
        for recording in _read_corpus(draft, corpus):
            first, source = merged.setdefault(recording.name, (recording, corpus))
            # A table reports its own duplicates, with their rows.
            if first != recording and (source != corpus or corpus in FOLDER_LAYOUTS):
                draft.problems.add(f"recording {quoted(recording.name)} is also in {source}", corpus)
    return [recording for recording, _ in merged.values()]


def check_audio(draft: Draft, found: Sequence[Recording]) -> None:
    speakers = {recording.speaker for recording in found} - {""}
    paths = dict.fromkeys(recording.path for recording in found if recording.path != recordings.NO_FILE)
    draft.facts["Recordings"] = f"{len(found):,}, in {len(paths):,} audio files"
    listed = ", ".join(sorted(speakers)[:5]) + (", …" if len(speakers) > 5 else "")
    draft.facts["Speakers"] = f"{len(speakers):,} ({listed})" if speakers else "not given"
    unnamed = {recording.path for recording in found if recording.channel is None}
    open_files(draft, paths, unnamed)


def open_files(draft: Draft, paths: Iterable[Path], unnamed: set[Path]) -> None:
    for _, path in zip(range(_MOST_OPENED), paths, strict=False):
        with draft.problems.gathering(draft.files.name(path)):
            draft.multichannel |= channel_count(path) > 1 and path in unnamed


def store(draft: Draft, found: Sequence[Recording], staging: Staging, progress: Progress) -> Collection:
    return store_collection(
        draft.choices.name,
        found,
        progress=progress,
        staging=staging,
        channel=draft.choices.channel,
        file_name=draft.files.name,
    )


def _kaldi_folders(draft: Draft) -> list[str]:
    return [name for name in draft.survey.corpora if name.endswith("wav.scp")]


def _read_corpus(draft: Draft, corpus: str) -> list[Recording]:
    if corpus == "librispeech":
        return folders.read_librispeech(draft.files)
    if corpus in FOLDER_LAYOUTS:
        return folders.read_folders(draft.files, by_speaker=corpus == "speakers")
    path, columns = draft.path(corpus), draft.choices.recording_columns
    if path.name == "wav.scp":
        return read_kaldi_folder(path, draft.files, draft.problems)
    table = recordings.read_recordings_table(path, columns, draft.files.name(path))
    draft.show("recordings", table, table.roles(recordings.ROLES, columns), "Recordings table")
    return recordings.interpret_recordings(table, columns, draft.files, path.parent, draft.problems)
