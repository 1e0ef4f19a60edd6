"""Sentences about a group of recordings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from hasr.reports.protocol.material import Take, grouped

MOST_NAMED = 8


@dataclass(frozen=True)
class Found:
    """What the data say about one item, and whether that is all that it asks for."""

    sentences: Sequence[str] = ()
    enough: bool = False


def listed(names: Sequence[str]) -> str:
    rest = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def tally(labels: Iterable[str]) -> str:
    return listed([f"{label or 'not given'} ({count:,})" for label, count in Counter(labels).most_common()])


def typical(takes: Sequence[Take], measure: str, unit: str) -> str:
    values = [value for take in takes if (value := getattr(take, measure)) is not None]
    if not values:
        return "not measured"
    return f"{median(values):,.0f} {unit} (median; {min(values):,.0f} to {max(values):,.0f})"


def sexes(takes: Sequence[Take]) -> str:
    people = Counter(max(take.sex for take in own) for own in grouped(takes, "person"))
    names = {"f": "female", "m": "male", "": "of unstated sex"}
    parts = [
        f"{people[sex]:,} {name} ({people[sex] / people.total():.0%})"
        for sex, name in names.items()
        if people[sex]
    ]
    return ", ".join(parts)


def traits(takes: Sequence[Take]) -> list[str]:
    """Attributes that never vary within a speaker, and so may describe the speakers."""
    people = grouped(takes, "person")
    sentences = []
    for name in dict.fromkeys(name for take in takes for name in take.attributes):
        values = [{str(take.attributes.get(name, "")) for take in own} for own in people]
        if all(len(own) == 1 for own in values) and len(set.union(*values)) < len(people):
            sentences.append(f"Speakers by {name}: {tally(min(own) for own in values)}.")
    return sentences


def quantity(takes: Sequence[Take]) -> str:
    """Audio and speech in the average session, or nothing if none was measured."""
    measured = [take for take in takes if take.seconds and take.speech_seconds is not None]
    if not measured:
        return ""
    sittings = grouped(measured, "sitting")
    audio = sum(take.seconds or 0 for take in measured) / len(sittings)
    speech = sum(take.speech_seconds or 0 for take in measured) / len(sittings)
    spoken = f"{speech:,.1f} s ({speech / audio:.0%})"
    return f"A session gives {audio:,.1f} s of audio on average, of which {spoken} is speech."


def mean_sessions(groups: Sequence[Sequence[Take]]) -> float:
    return fmean(len({take.sitting for take in takes}) for takes in groups)
