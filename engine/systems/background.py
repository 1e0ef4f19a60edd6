"""Reading and describing the labelled recordings that a model learns from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from engine.errors import InputError
from engine.progress import Progress
from engine.recording import Recording
from engine.systems.labels import Labeller
from engine.systems.voices import Voice, VoiceReader


def named_voices(background: Sequence[Recording], reader: VoiceReader, progress: Progress) -> list[Voice]:
    """The recordings that hold speech, once each and in an order that the table's does not affect."""
    if not any(recording.speaker for recording in background):
        raise InputError(
            "training needs to know who speaks in the background recordings: add a speaker column"
        )
    voices = {
        # An unnamed speaker counts as someone new.
        voice.parts: replace(
            voice,
            speaker=recording.speaker or recording.origin or voice.parts[0].content[0],
            session=recording.session,
        )
        for recording, voice in reader.read_all(background, progress).items()
        if not voice.cause
    }
    if not voices:
        raise InputError("none of the background recordings holds enough speech")
    return sorted(voices.values(), key=lambda voice: (voice.speaker, repr(voice.parts)))


def with_labels(ordered: Sequence[Voice], labeller: Labeller) -> list[Voice]:
    """Each voice with its source, and with the sex that most of its speaker's recordings have."""
    labelled = [labeller.labelled(voice) for voice in ordered]
    votes: dict[str, Counter[str]] = {voice.speaker: Counter() for voice in labelled}
    for voice in labelled:
        votes[voice.speaker][voice.sex] += 1
    return [replace(voice, sex=votes[voice.speaker].most_common(1)[0][0]) for voice in labelled]


def describe_background(voices: Sequence[Voice], left_out: int) -> str:
    sexes = Counter(sex for _, sex in {(voice.speaker, voice.sex) for voice in voices})
    sources = Counter(voice.source for voice in voices)
    text = f"{len(voices):,} recordings of {sexes.total():,} speakers"
    text += f" ({sexes['f']} female, {sexes['m']} male)" if "" not in sexes else " (sexes pooled)"
    text += f", with {sum(voice.seconds for voice in voices) / 60:,.0f} minutes of detected speech."
    if "" not in sources:
        text += f" Sources: {', '.join(f'{name} ({count})' for name, count in sorted(sources.items()))}."
    return text + f" Left out as repeats or without enough speech: {left_out}." * bool(left_out)
