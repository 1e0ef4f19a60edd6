"""From the recordings on one side of a trial to the voice, or voices, that a system scores."""

from collections.abc import Sequence

from engine.systems.voices import Voice, VoiceReader


def enrolment_voice(recordings: Sequence[Voice], reader: VoiceReader, summed: bool) -> Voice:
    if len(recordings) == 1:
        return recordings[0]
    return reader.voice([part for voice in recordings for part in voice.parts])


def test_voices(recording: Voice, reader: VoiceReader, summed: bool) -> list[Voice]:
    return [recording]
