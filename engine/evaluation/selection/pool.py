"""The recordings to choose from, with their labels as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.formats.joining import codes
from engine.recording import Recording

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]

SEX_CODES = {"f": 0, "m": 1}
NO_SEX = 2


@dataclass(frozen=True)
class Pool:
    """One entry for each recording in every array."""

    speaker: Indices
    sex: Indices
    session: Indices
    source: NDArray[np.str_]
    day: NDArray[np.float64]  # NaN without a date
    file: Indices  # a derived recording counts as the file that it was first made from
    start: NDArray[np.float64]  # within that file; a derived recording may hold any of it
    end: NDArray[np.float64]

    @classmethod
    def of(cls, recordings: Sequence[Recording], content_hashes: Sequence[str]) -> "Pool":
        files = [each.origin or own for each, own in zip(recordings, content_hashes, strict=True)]
        speakers = [each.speaker for each in recordings]
        # One unlabelled file among a speaker's others must not make them a speaker of unknown sex.
        sexes = {each.speaker: each.sex for each in recordings if each.sex and each.speaker}
        # Sessions are often numbered afresh for each speaker. Without a label, a file is a session.
        sessions = [each.session or file for each, file in zip(recordings, files, strict=True)]
        return cls(
            speaker=codes(speakers),
            sex=np.array([SEX_CODES.get(sexes.get(each.speaker, each.sex), NO_SEX) for each in recordings]),
            session=codes(speakers, sessions),
            source=np.array([each.source for each in recordings]),
            day=np.array([each.date.toordinal() if each.date else np.nan for each in recordings]),
            file=codes(files),
            start=np.array([0.0 if each.origin else each.start or 0.0 for each in recordings]),
            end=np.array([np.inf if each.origin else each.end or np.inf for each in recordings]),
        )

    def from_source(self, source: str) -> Indices:
        return np.flatnonzero(self.source == source) if source else np.arange(len(self.source))

    def share_audio(self, enrol: Indices, test: Indices) -> Mask:
        overlap = (self.start[enrol] < self.end[test]) & (self.start[test] < self.end[enrol])
        return (self.file[enrol] == self.file[test]) & overlap

    def share_session(self, enrol: Indices, test: Indices) -> Mask:
        return (self.session[enrol] == self.session[test]) | (self.file[enrol] == self.file[test])


@dataclass(frozen=True)
class Pairs:
    """Possible trials, as indices into a pool. Once ranked, the most wanted of each kind comes first."""

    enrol: Indices
    test: Indices
    score: NDArray[np.float32]  # NaN where no system was asked

    def __len__(self) -> int:
        return len(self.enrol)

    def __getitem__(self, chosen: Indices | Mask) -> "Pairs":
        return Pairs(self.enrol[chosen], self.test[chosen], self.score[chosen])

    def are_same(self, pool: Pool) -> Mask:
        return pool.speaker[self.enrol] == pool.speaker[self.test]


def unordered(labels: Indices, pairs: Pairs) -> Indices:
    """One number for each pair of labels, whichever way round it comes."""
    first, second = labels[pairs.enrol], labels[pairs.test]
    return np.minimum(first, second) * (labels.max() + 1) + np.maximum(first, second)
