"""Which background speakers stand in as impostors when scores are normalised."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from engine.systems.voices import Voice

LEAST_COHORT = 4

Group = tuple[str, str]  # sex and source; an empty label matches any


def choose_cohort(voices: Sequence[Voice], size: int, recordings: int = 1) -> list[Voice]:
    """A voice for each of up to `size` speakers, from their longest `recordings`. Most speech comes first."""
    by_speaker = defaultdict(list)
    for voice in sorted(voices, key=lambda voice: -voice.seconds):
        by_speaker[voice.speaker].append(voice)
    longest = [own[:recordings] for own in by_speaker.values()]
    joined = [
        replace(own[0], parts=sum((v.parts for v in own), ()), seconds=sum(v.seconds for v in own))
        for own in longest
    ]
    return sorted(joined, key=lambda voice: -voice.seconds)[:size]


def matched_groups(voices: Sequence[Voice]) -> dict[Group, list[Voice]]:
    """The voices of each sex and source that has enough speakers, and wider groups for the rest."""

    def members(sex: str, source: str) -> list[Voice]:
        return [voice for voice in voices if sex in ("", voice.sex) and source in ("", voice.source)]

    groups = {}
    for sex in sorted({voice.sex for voice in voices}):
        for source in sorted({voice.source for voice in voices}):
            for group in widening((sex, source)):
                if len({voice.speaker for voice in members(*group)}) >= LEAST_COHORT or group == ("", ""):
                    groups[group] = members(*group)
                    break
    return groups


def widening(group: Group) -> list[Group]:
    return [group, (group[0], ""), ("", "")]


def nearest_group(voice: Voice, groups: Mapping[Group, object]) -> Group:
    """A fold of a small background may lack a label altogether; then any group of the same sex will do."""
    choices = [*widening((voice.sex, voice.source)), *(g for g in groups if g[0] == voice.sex), *groups]
    return next(group for group in choices if group in groups)
