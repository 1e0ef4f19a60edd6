"""Decoding every recording once, which both proves that it is whole and measures it."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from engine.audio.decoding import UnnamedChannel, channel_count, excerpt, read_sound
from engine.audio.quality import Quality, measure_quality
from engine.formats.ids import is_audio
from engine.formats.problems import Problems
from engine.progress import Progress
from engine.recording import Recording, content_hash
from hasr.corpus.models import AudioFile

_MOST_THREADS = 4  # each holds a whole decoded file


@dataclass(frozen=True)
class Measured:
    recording: Recording
    audio: AudioFile  # not saved yet
    quality: Quality


def measure_recordings(
    recordings: Sequence[Recording],
    progress: Progress,
    channel: int | None = None,
    file_name: Callable[[Path], str] = str,
) -> list[Measured]:
    """`channel` is for files whose channels differ and whose recording names none."""
    groups: dict[tuple[Path, int | None], list[Recording]] = defaultdict(list)
    for recording in recordings:
        groups[recording.path, recording.channel].append(recording)
    problems = Problems()
    measured: dict[str, Measured] = {}

    def measure(group: list[Recording]) -> None:
        with problems.gathering(file_name(group[0].path)):
            measured.update((one.recording.name, one) for one in _measure_group(group, channel))

    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        for done, _ in enumerate(pool.map(measure, groups.values()), 1):
            progress(done / len(groups), f"Checking audio: {done:,} of {len(groups):,}")
    finally:
        pool.shutdown(cancel_futures=True)
    problems.raise_any()
    return [measured[recording.name] for recording in recordings]


def _measure_group(group: list[Recording], channel: int | None) -> list[Measured]:
    whole = replace(group[0], start=None, end=None)
    try:
        sound = read_sound(whole)
    except UnnamedChannel:
        if channel is None:
            raise
        return _measure_group([replace(recording, channel=channel) for recording in group], None)
    audio = AudioFile(
        content_hash=content_hash(whole.path),
        extension=whole.path.suffix.lower() if is_audio(whole.path.name) else "",
        rate=sound.rate,
        channels=channel_count(whole.path),
        seconds=len(sound.samples) / sound.rate,
    )
    return [Measured(recording, audio, measure_quality(excerpt(sound, recording))) for recording in group]
