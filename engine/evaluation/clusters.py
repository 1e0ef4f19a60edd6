"""What repeats among judgements: speakers, pairs of speakers, and listeners."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from engine.evaluation.arrays import Codes, Flags, cross, encode, encode_in_order


@dataclass(frozen=True)
class Clusters:
    """One entry for each row. Rows that share a speaker or a listener are not independent evidence."""

    first: Codes  # the two speakers, equal on a same-speaker trial
    second: Codes
    listener: Codes  # all equal unless several listeners are pooled

    @classmethod
    def of(
        cls, enrol: ArrayLike, test: ArrayLike | None = None, listener: ArrayLike | None = None
    ) -> "Clusters":
        """From labels, as numbers or text. Where speakers are unknown see `link_speakers`, or give trial ids.

        Give `listener` only to pool several listeners into a figure for listeners in general.
        """
        enrol = np.asarray(enrol)
        enrol, test = encode(np.concatenate([enrol, enrol if test is None else test])).reshape(2, -1)
        listeners = np.zeros_like(enrol) if listener is None else encode(listener)
        return cls(enrol, test, listeners)

    @classmethod
    def independent(cls, rows: int) -> "Clusters":
        return cls(np.arange(rows), np.arange(rows), np.zeros(rows, np.int64))

    def __getitem__(self, rows: Flags | Codes) -> "Clusters":
        return Clusters(self.first[rows], self.second[rows], self.listener[rows])

    def __len__(self) -> int:
        return len(self.first)

    @property
    def pair(self) -> Codes:
        """A number for each two speakers, whichever side each is on."""
        return cross(np.minimum(self.first, self.second), np.maximum(self.first, self.second))

    @property
    def speakers(self) -> Codes:
        """(2, rows), numbered as they appear."""
        return encode_in_order(np.column_stack([self.first, self.second]).ravel()).reshape(-1, 2).T

    @property
    def repeat(self) -> bool:
        """Whether any speaker is in more than one row."""
        speakers = np.concatenate([self.first, self.second[self.first != self.second]])
        return bool(np.bincount(speakers).max(initial=0) > 1)


def link_speakers(enrol: ArrayLike, test: ArrayLike, is_same: ArrayLike) -> tuple[Codes, Codes]:
    """A speaker for each side, given speaker or recording names: a same-speaker trial unites its two."""
    sides = encode(np.concatenate([enrol, test])).reshape(2, -1)
    names = sides.max(initial=0) + 1
    links = sides[:, np.asarray(is_same, bool)]
    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), shape=(names, names))
    speaker = connected_components(graph, directed=False)[1].astype(np.int64)
    return speaker[sides[0]], speaker[sides[1]]
