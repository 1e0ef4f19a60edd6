"""Between stored recordings and the engine's arrays."""

import math
from collections.abc import Sequence

from engine.evaluation.selection.pool import Pool
from hasr.corpus.models import Recording
from hasr.selection.models import Candidate, Selection


def pool_of(recordings: Sequence[Recording]) -> Pool:
    return Pool.of([each.for_engine() for each in recordings], [str(each.audio_id) for each in recordings])


def candidate_at(selection: Selection, place: int, in_small: bool = False) -> Candidate:
    ids, pool, pairs = selection.shortlist
    enrol, test, score = pairs.enrol[place], pairs.test[place], float(pairs.score[place])
    return Candidate(
        selection=selection,
        place=place,
        enrol_id=int(ids[enrol]),
        test_id=int(ids[test]),
        same=bool(pool.speaker[enrol] == pool.speaker[test]),
        score=None if math.isnan(score) else score,
        in_small=in_small,
    )
