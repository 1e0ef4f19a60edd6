"""Further trials among which a set's own do not stand out."""

import numpy as np

from engine.errors import InputError
from engine.evaluation.selection.pool import NO_SEX, Indices, Pairs, Pool


def decoy_pairs(pool: Pool, real: Pairs, enrol: Indices, test: Indices, count: int, seed: int) -> Pairs:
    """`count` random pairs of `enrol` and `test`, none of them real, that follow the real pairs' habits.

    Same-speaker pairs are drawn in the real pairs' proportion while they last: left to chance they would
    be so rare that a high score would mark a trial as real.
    """
    rows, columns = enrol[:, None], test[None, :]
    allowed = ~pool.share_audio(rows, columns)
    if not pool.share_session(real.enrol, real.test).any():
        allowed &= ~pool.share_session(rows, columns)
    if (pool.sex[real.enrol] == pool.sex[real.test]).all() and NO_SEX not in pool.sex[real.enrol]:
        allowed &= pool.sex[rows] == pool.sex[columns]
    allowed[np.searchsorted(enrol, real.enrol), np.searchsorted(test, real.test)] = False
    if count > allowed.sum():
        raise InputError(
            f"The recordings allow only {allowed.sum():,} further trials, so the list can have at most "
            f"{allowed.sum() + len(real):,}."
        )
    same = pool.speaker[rows] == pool.speaker[columns]
    targets, impostors = np.flatnonzero(allowed & same), np.flatnonzero(allowed & ~same)
    target_count = min(len(targets), max(round(count * real.are_same(pool).mean()), count - len(impostors)))
    random = np.random.default_rng(seed)
    drawn = [
        random.choice(targets, target_count, False),
        random.choice(impostors, count - target_count, False),
    ]
    row, column = np.unravel_index(np.concatenate(drawn), allowed.shape)
    return Pairs(enrol[row], test[column], np.full(count, np.nan, np.float32))
