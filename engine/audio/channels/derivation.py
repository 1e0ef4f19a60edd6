"""New recordings made from old ones through a condition. Each remembers where it came from."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import soundfile

from engine.audio.channels.condition import Condition, apply_condition
from engine.audio.decoding import read_sound
from engine.errors import InputError
from engine.parallel import in_threads
from engine.progress import Progress, silent
from engine.recording import Recording, content_hash


def seed_for(*parts: object) -> int:
    """A seed that depends on these alone, and so not on a recording's place in a list."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8])


def derive_recordings(
    recordings: Sequence[Recording],
    condition: Condition,
    folder: Path,
    *,
    suffix: str = "",
    seed: int = 0,
    progress: Progress = silent,
) -> list[Recording]:
    """Write each recording through the condition, as 16-bit FLAC in `folder`.

    Names gain the suffix; speaker, sex, session and date stay. Each recording meets its own room,
    handset and noise, since a shared one would be a clue that real recordings do not give.
    """
    if not str(condition):
        raise InputError("the condition changes nothing: choose a telephone, noise, a room or a length")
    folder.mkdir(parents=True, exist_ok=True)
    hash_of = cache(content_hash)

    def derive(recording: Recording) -> Recording:
        content = hash_of(recording.path)
        own_seed = seed_for(seed, content, recording.channel or 0, recording.start or 0)
        sound = apply_condition(read_sound(recording), condition, own_seed)
        # Names are the user's text, and may not be safe or distinct as file names.
        path = folder / f"{seed_for(recording.name, own_seed, recording.end, condition):016x}.flac"
        soundfile.write(path, sound.samples, sound.rate, "PCM_16")
        history = filter(None, [recording.attributes.get("condition"), str(condition)])
        return replace(
            recording,
            name=recording.name + suffix,
            path=path,
            channel=None,
            start=None,
            end=None,
            source="phone" if condition.telephone else recording.source,
            origin=recording.origin or content,
            attributes={**recording.attributes, "condition": "; then ".join(history)},
        )

    derived = []
    for recording in in_threads(derive, recordings):
        derived.append(recording)
        progress(len(derived) / len(recordings), f"Deriving recordings: {condition}")
    return derived
