"""Which parties a view is about, and what it must say about them."""

from collections.abc import Sequence

import numpy as np

from hasr.reports.findings.finding import NothingToShow
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import (
    AFTER_ADVICE,
    PANEL,
    POOL,
    SIMULATED,
    UNAIDED,
    UNGROUPED,
    Party,
    advice_of,
    marked,
)
from hasr.reports.tables import Name
from hasr.trials.models import Judge

MOST_PAIRS = 6
MOST_WITH_PANELS = 8


def name_of(results: Results, party: Party) -> Name:
    return Name(party.name, party.marks, results.party_url(party.key))


def subject(party: Party, *, opening: bool = False) -> str:
    """A pool's figures are those of its average listener."""
    if party.kind != POOL:
        return party.label
    group = "" if party.name == UNGROUPED else f" of “{party.name}”"
    return marked(f"{'The' if opening else 'the'} average listener{group}", party.marks)


def member_names(results: Results, pool: Party) -> list[Name]:
    return [Name(judge.name, pool.marks, results.party_url(judge.pk)) for judge in pool.members]


def has_key(results: Results) -> bool:
    """Of what a view is given: either all of its trials are scored, or none that was answered is."""
    return bool((results.trials.answer >= 0).all())


def without_panels(results: Results) -> list[Party]:
    """Panels repeat their pool's answers, so crowded views leave them out unless the reader chose them."""
    return (
        results.shown if results.filters.shown else [party for party in results.shown if party.kind != PANEL]
    )


def people_by_standing(parties: Sequence[Party]) -> list[Party]:
    """Those who cover the trials first; then the real, blind and unaided; then the most answers.

    How well they did plays no part.
    """
    people = [party for party in parties if party.is_people]
    enough = max((len(party.met) for party in people), default=0) / 2

    def standing(party: Party) -> tuple[int, ...]:
        advised = advice_of(party.members[0]) != UNAIDED
        return (
            len(party.met) < enough,
            SIMULATED in party.marks,
            len(party.marks),
            advised,
            -len(party.answers),
        )

    return sorted(people, key=standing)


def voters(results: Results) -> list[Party]:
    """Whose answers are added up on each trial: people once each, never mixing those with other marks."""
    people = [party for party in results.shown if party.is_people]
    if people and not results.filters.shown:
        people = [party for party in people if advice_of(party.members[0]) != AFTER_ADVICE] or people
        marks = people_by_standing(people)[0].marks
        people = [party for party in people if party.marks == marks]
        alone = {_site(judge) for party in people if party.kind != Judge.Kind.TEAM for judge in party.members}
        people = [p for p in people if p.kind != Judge.Kind.TEAM or _site(p.members[0]) not in alone - {None}]
    return people or results.shown


def _site(judge: Judge) -> tuple[str, str] | None:
    """What a team shares with its members."""
    site = judge.attributes.get("site")
    return (judge.attributes.get("study", ""), site) if site else None


def people_with_machines(results: Results) -> list[tuple[Party, Party]]:
    """Those that share a trial."""
    people = people_by_standing([party for party in voters(results) if party.is_people])
    machines = sorted((party for party in results.shown if party.is_machine), key=lambda p: len(p.marks))
    pairs = [(one, machine) for one in people for machine in machines if len(one.shared_with(machine))]
    if not pairs:
        raise NothingToShow("This needs people and a machine that answered the same trials.")
    return pairs[:MOST_PAIRS]


def first_few(parties: Sequence[Party], most: int) -> tuple[Sequence[Party], list[str]]:
    """As many as a figure can hold, machines and people alike, and a note if that is not all."""
    if len(parties) <= most:
        return parties, []
    turn = [
        sum(other.is_machine == party.is_machine for other in parties[:i]) for i, party in enumerate(parties)
    ]
    chosen = np.sort(np.lexsort((turn, [party.kind == PANEL for party in parties]))[:most])
    return [parties[i] for i in chosen], [f"Shows {most} of {len(parties)} judges."]


def uncrowded(results: Results, most: int) -> tuple[Sequence[Party], list[str]]:
    """With panels only while there are few judges."""
    return first_few(
        results.shown if len(results.shown) <= MOST_WITH_PANELS else without_panels(results), most
    )


def unequal_trials(parties: Sequence[Party]) -> list[str]:
    if all(np.array_equal(party.met, parties[0].met) for party in parties):
        return []
    return ["These judges answered different trials, so this is no ranking: see the paired comparisons."]


def listing(parties: Sequence[Party], most: int = 4) -> str:
    labels = [party.label for party in parties[:most]]
    if rest := parties[most:]:
        marks = dict.fromkeys(mark for party in rest for mark in party.marks)
        labels.append(str(Name(f"{len(rest)} more", tuple(f"some {mark}" for mark in marks))))
    separator = "; " if any("," in label for label in labels) else ", "
    return " and ".join(filter(None, [separator.join(labels[:-1]), labels[-1]]))
