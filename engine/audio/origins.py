"""Derived audio must never be compared with what it was made from: the words alone would give it away."""

from collections.abc import Iterable, Iterator
from functools import cache

from engine.recording import Recording, content_hash

MEETS_ORIGIN = "its two sides were made from the same file, and would hold the same words"


def meeting_their_origin(trials: Iterable[tuple[Iterable[Recording], Iterable[Recording]]]) -> Iterator[int]:
    """The places of the (enrolment, test) that set a copy against its origin or against another copy.

    An origin is a whole file, so only labels can show that two sides of it are different people.
    """
    hash_of = cache(lambda path: content_hash(path) if path.is_file() else "")

    def meet(first: Recording, second: Recording) -> bool:
        if not (first.origin or second.origin) or "" != first.speaker != second.speaker != "":
            return False
        return (first.origin or hash_of(first.path)) == (second.origin or hash_of(second.path))

    for place, (enrolment, test) in enumerate(trials):
        if any(meet(first, second) for first in enrolment for second in test):
            yield place
