"""Corpora that have no table: their folders and file names are the labels."""

import os
import re
from pathlib import PurePosixPath

from engine.audio.sphere import speaker_in_header
from engine.formats.files import AudioFiles
from engine.formats.sheets import read_lines
from engine.recording import Recording

_LIBRISPEECH = re.compile(r"(?:^|/)(\d+)/(\d+)/(\1-\2-\d+)\.\w+$")


def is_librispeech(files: AudioFiles) -> bool:
    return bool(files.audio) and all(map(_LIBRISPEECH.search, files.audio))


def read_librispeech(files: AudioFiles) -> list[Recording]:
    """Each chapter is a session. Sexes come from SPEAKERS.TXT, which may lie above a subset's folder."""
    lists = [files.root / name for name in files.everything if name.upper().endswith("SPEAKERS.TXT")]
    if not files.confined:
        lists += files.root.parent.glob("SPEAKERS.TXT")
    lines = (line for path in lists for _, line in read_lines(path, files.name(path)))
    sexes = {row[1]: row[2].lower() for line in lines if (row := re.match(r"(\d+) *\| *([FM]) *\|", line))}
    return [
        Recording(m[3], files.root / name, speaker=m[1], sex=sexes.get(m[1], ""), session=f"{m[1]}-{m[2]}")
        for name in files.audio
        if (m := _LIBRISPEECH.search(name))
    ]


def read_folders(files: AudioFiles, *, by_speaker: bool) -> list[Recording]:
    """With `by_speaker`, each folder is a speaker, and a folder inside it is a session."""
    shared = os.path.commonpath([name.rpartition("/")[0] for name in files.audio] or [""])
    recordings = []
    for name in files.audio:
        path, inside = files.root / name, PurePosixPath(name).relative_to(shared)
        folders = inside.parts[:-1] if by_speaker else ()
        speaker = folders[0] if folders else speaker_in_header(path)
        session = "/".join(folders[:2]) if len(folders) > 1 else ""
        recordings.append(Recording(str(inside), path, speaker=speaker, session=session))
    return recordings
