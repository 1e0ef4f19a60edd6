"""A Kaldi data folder: wav.scp, with segments, utt2spk and spk2gender where it has them."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from engine.formats import cells
from engine.formats.files import AudioFiles
from engine.formats.ids import is_audio
from engine.formats.problems import Problems, quoted
from engine.formats.recordings import check_recordings
from engine.formats.sheets import read_lines
from engine.recording import Recording

# Programs that only decode, with the arguments that would make them do more.
_DECODERS = {
    "sph2pipe": {"-t", "-s"},
    "sox": {"-m", "trim", "speed", "tempo", "pitch", "vol", "reverb", "sinc", "highpass", "lowpass", "pad"},
    "ffmpeg": {"-ss", "-t", "-to", "-af", "-filter:a", "-filter_complex", "-map_channel"},
    "flac": {"--skip", "--until"},
    "opusdec": set(),
    "cat": set(),
}


def read_kaldi_folder(scp: Path, files: AudioFiles, problems: Problems) -> list[Recording]:
    folder = scp.parent
    whole: list[tuple[int, Recording]] = []
    for row, (name, entry) in read_fields(scp, 2, files, problems, rest=True):
        try:
            written, channel = _piped(entry) if entry.endswith("|") else (entry, None)
            whole.append((row, Recording(name, _find(written, folder, files), channel)))
        except ValueError as error:
            problems.add(f"{quoted(entry)} {error}", files.name(scp), row)
    listing, found = scp, whole
    if (folder / "segments").is_file():
        check_recordings([r for _, r in whole], files.name(scp), [row for row, _ in whole], problems)
        listing = folder / "segments"
        found = list(_segments(listing, {r.name: r for _, r in whole}, files, problems))
    speakers = {name: speaker for _, (name, speaker) in read_fields(folder / "utt2spk", 2, files, problems)}
    sexes = {}
    for row, (speaker, sex) in read_fields(folder / "spk2gender", 2, files, problems):
        try:
            sexes[speaker] = cells.sex(sex)
        except ValueError as error:
            problems.add(f"{quoted(sex)} {error}", files.name(folder / "spk2gender"), row)
    recordings = [
        replace(r, speaker=speakers.get(r.name, ""), sex=sexes.get(speakers.get(r.name, ""), ""))
        for _, r in found
    ]
    check_recordings(recordings, files.name(listing), [row for row, _ in found], problems)
    return recordings


def read_fields(
    path: Path, count: int, files: AudioFiles, problems: Problems, *, rest: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """The rows of a file that may be absent. With `rest`, the last field takes the rest of the line."""
    for row, line in read_lines(path, files.name(path)) if path.is_file() else ():
        fields = line.split(maxsplit=count - 1 if rest else count)
        if len(fields) == count:
            yield row, fields
        else:
            problems.add(f"should have {count} fields", files.name(path), row)


def _segments(
    path: Path, whole: dict[str, Recording], files: AudioFiles, problems: Problems
) -> Iterator[tuple[int, Recording]]:
    for row, (name, source, *times) in read_fields(path, 4, files, problems):
        try:
            start, end = map(cells.number, times)
            if not (start >= 0 and (end >= 0 or end == -1)):
                raise ValueError
        except ValueError:
            problems.add("start and end must be seconds", files.name(path), row)
            continue
        if source in whole:
            yield (
                row,
                replace(whole[source], name=name, start=start, end=None if end < 0 else end, session=source),
            )
        else:
            problems.add(f"{quoted(source)} has no audio in wav.scp", files.name(path), row)


def _piped(command: str) -> tuple[str, int | None]:
    """The file and channel that a command would read. It is never run."""
    refusal = ValueError("does more than decode one file, and commands are never run; save its output")
    try:
        stages = [shlex.split(stage) for stage in command[:4096].split("|")[:-1]]
    except ValueError:
        raise refusal from None
    channel = None
    for program, *arguments in (stage or [""] for stage in stages):
        program = program.rpartition("/")[2]
        if program not in _DECODERS or _DECODERS[program] & {word.partition("=")[0] for word in arguments}:
            raise refusal
        option = {"sph2pipe": "-c", "sox": "remix"}.get(program)
        if option in arguments[:-1]:
            channel = cells.channel(arguments[arguments.index(option) + 1])
    paths = [word for stage in stages for word in stage[1:] if is_audio(word)]
    if len(paths) != 1:
        raise refusal
    return paths[0], channel


def _find(written: str, folder: Path, files: AudioFiles) -> Path:
    # Kaldi's relative paths start at the recipe, two folders above data/<name>.
    return files.find(written, folder.parent.parent, folder.parent, folder)
