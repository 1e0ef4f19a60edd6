"""Finding the one person who is in every call."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def most_alike(likeness: NDArray[np.float64], calls: Sequence[Sequence[int]]) -> list[int]:
    """One voice from each call, with a high sum of `likeness` (voices, voices) between them.

    Each voice in turn picks its nearest in the other calls, and the best of these groups wins.
    Trying every group would double the work with each call.
    """
    mutual = likeness + likeness.T
    np.fill_diagonal(mutual, 0)
    groups = [
        [anchor if anchor in call else call[int(mutual[anchor, call].argmax())] for call in calls]
        for anchor in range(len(mutual))
    ]
    return max(groups, key=lambda group: mutual[np.ix_(group, group)].sum())
