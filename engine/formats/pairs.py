"""From the ids of a trial list to the recordings that they name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from engine.audio.origins import MEETS_ORIGIN, meeting_their_origin
from engine.formats.files import AudioFiles
from engine.formats.ids import Names, split_channel, with_channel
from engine.formats.problems import Problems, quoted
from engine.formats.recordings import read_recordings
from engine.formats.trials import TrialList, read_trials
from engine.recording import Pair, Recording

Sides = dict[str, tuple[Recording, ...]]  # an id as the list writes it -> its recordings


def read_pairs(trials_path: Path, recordings_path: Path | None) -> tuple[TrialList, list[Pair]]:
    """A trial list and what it asks. Without a recordings table, its ids are audio files beside it."""
    trials = read_trials(trials_path)
    recordings = read_recordings(recordings_path) if recordings_path else None
    finder = SideFinder(recordings, AudioFiles(trials_path.parent), trials_path.parent)
    problems = Problems()
    enrolments, tests = finder.find_all(trials, problems)
    problems.raise_any()
    return trials, [Pair(enrolments[e], tests[t][0]) for e, t in zip(trials.enrol, trials.test, strict=True)]


class SideFinder:
    """Looks ids up among `recordings`, or if that is None among audio files. `models` name enrolments."""

    def __init__(
        self,
        recordings: Sequence[Recording] | None,
        files: AudioFiles | None = None,
        beside: Path = Path(),
        models: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self._files, self._beside = (files if recordings is None else None), beside
        self._models = models or {}
        self._model_names = Names(self._models)
        self._recordings = {recording.name: recording for recording in recordings or ()}
        self._names = Names(self._recordings)
        self._by_file: dict[tuple[Path, int | None], Recording] = {}

    def find_all(self, trials: TrialList, problems: Problems) -> tuple[Sides, Sides]:
        """The enrolments and the tests. An unknown id is reported at the first row that uses it."""
        found: tuple[Sides, Sides] = ({}, {})
        for role, ids, sides in zip(("enrol", "test"), (trials.enrol, trials.test), found, strict=True):
            faults = {}
            for name in filter(None, dict.fromkeys(ids)):
                try:
                    sides[name] = self._enrolment(name) if role == "enrol" else (self._recording(name),)
                except ValueError as error:
                    faults[name] = f"{role} {error}"
            for index, name in enumerate(ids if faults else ()):
                if name in faults:
                    problems.add(faults.pop(name), trials.file, trials.row(index))
        if any(recording.origin for recording in self._recordings.values()):
            pairs = zip(trials.enrol, trials.test, strict=True)
            for index in meeting_their_origin((found[0].get(e, ()), found[1].get(t, ())) for e, t in pairs):
                problems.add(MEETS_ORIGIN, trials.file, trials.row(index))
        return found

    def _enrolment(self, name: str) -> tuple[Recording, ...]:
        if len(models := self._model_names.find(name)) == 1:
            return tuple(map(self._recording, self._models[models[0]]))
        try:
            return (self._recording(name),)
        except ValueError:
            if "+" not in name:
                raise
        return tuple(self._recording(part.strip()) for part in name.split("+"))

    def _recording(self, name: str) -> Recording:
        file, channel = split_channel(name)
        if self._files:
            try:
                path = self._files.find(file, self._beside)
            except ValueError as error:
                raise ValueError(f"{quoted(name)} {error}") from None
            return self._by_file.setdefault((path, channel), Recording(name, path, channel))
        whole = self._names.find(name)
        found = whole or self._names.find(file)
        if len(found) > 1:
            raise ValueError(f"{quoted(name)} could be {quoted(found[0])} or {quoted(found[1])}")
        if not found:
            raise ValueError(f"{quoted(name)} is not one of the recordings")
        recording = self._recordings[found[0]]
        if whole or channel == recording.channel:
            return recording
        if recording.channel is not None:
            raise ValueError(f"{quoted(name)} names another channel than the recording has")
        if channel == 0:
            return replace(recording, name=with_channel(recording.name, 0), channel=0)
        # The labels were given for the file, and the other side of a call is another person.
        return Recording(
            with_channel(recording.name, channel), recording.path, channel, recording.start, recording.end
        )
