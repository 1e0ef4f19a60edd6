"""Each judge's errors: alone, beside machines on the same trials, and on the small set beside the large."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.evaluation.arrays import Codes
from engine.evaluation.decisions import DecisionMeasures, measure_decisions
from engine.evaluation.intervals import rate_intervals
from hasr.plurals import counted
from hasr.reports.figures.error_bars import Block, ErrorBar, draw_error_bars
from hasr.reports.figures.forest import draw_forest
from hasr.reports.figures.sheet import Sheet
from hasr.reports.findings.choosing import (
    first_few,
    has_key,
    member_names,
    name_of,
    uncrowded,
    unequal_trials,
)
from hasr.reports.findings.finding import Finding, NothingToShow
from hasr.reports.results.loading import Results, at_equal_counts
from hasr.reports.results.parties import FUSION, POOL, Party
from hasr.reports.tables import Cell, Measure, Name, Rate, Row, Table

MOST_NAMED_LISTENERS = 12
MOST_PARTIES = 40


@dataclass(frozen=True)
class Entry:
    """One line of a table of errors."""

    name: Name
    measures: DecisionMeasures
    place: int = 0

    @classmethod
    def of(cls, results: Results, party: Party) -> "Entry":
        return cls(name_of(results, party), party.measures)

    def cells(self) -> dict[str, Cell]:
        measures, place = self.measures, self.place
        return {
            "Misses": measures.misses[place],
            "of same": measures.same[place],
            "False alarms": measures.false_alarms[place],
            "of different": measures.different[place],
            "No decision": measures.undecided[place],
            "Miss rate": Rate(measures.miss_rate[place]),
            "False alarm rate": Rate(measures.false_alarm_rate[place]),
            "Error rate": Rate(measures.error_rate[place]),
        }

    def row(self) -> dict[str, Cell]:
        leaning = {
            "d′": Measure(self.measures.d_prime[self.place]),
            "Criterion": Measure(self.measures.criterion[self.place]),
        }
        return {"Judge": self.name, **self.cells(), **leaning}

    def bar(self) -> ErrorBar:
        m, i = self.measures, self.place
        misses, false_alarms = int(m.misses[i]), int(m.false_alarms[i])
        decided = int(m.same[i] + m.different[i]) or np.nan
        counts = f"{misses:,}/{m.same[i]:,} missed, {false_alarms:,}/{m.different[i]:,} false alarms"
        counts += f", {m.undecided[i]:,} undecided" * bool(m.undecided[i])
        return ErrorBar(self.name, misses / decided, false_alarms / decided, m.error_rate[i], counts)


def judges(results: Results) -> Finding:
    if not has_key(results):
        return _without_key(results)
    parties, notes = first_few(results.shown, MOST_PARTIES)
    undecided = int(np.isnan(results.answers.decision).sum())
    sentence = f"{counted(len(results.judges), 'judge')} gave {counted(len(results.answers), 'answer')}"
    sentence += f", {undecided:,} of them without a decision." if undecided else "."
    table = Table(len(results.shown), lambda part: [Entry.of(results, p).row() for p in results.shown[part]])

    def draw(sheet: Sheet) -> None:
        draw_error_bars(sheet, _people_then_machines(results, parties))

    return Finding(sentence, table, draw, notes + unequal_trials(parties))


def beside_machines(results: Results) -> Finding:
    people = [party for party in results.shown if not party.is_machine]
    machines = [party for party in results.shown if party.is_machine]
    answered = [
        np.any([p.by_trial(np.ones(len(p.answers))) > 0 for p in side], axis=0) for side in (people, machines)
    ]
    if not (people and machines and np.any(common := answered[0] & answered[1])):
        raise NothingToShow("This needs people and a machine that answered the same trials.")
    shared = results.narrowed(trials=common)
    parties, notes = uncrowded(shared, MOST_PARTIES // 2)
    blocks = _people_then_machines(shared, parties)
    entries = [Entry.of(shared, party) for party in parties]
    if not results.filters.hindsight:
        is_machine = np.array([judge.kind == judge.Kind.MACHINE for judge in shared.judges])
        informed = at_equal_counts(shared.narrowed(judges=is_machine))
        moved = [
            Entry.of(informed, party) for party in informed.shown if party.key in {p.key for p in parties}
        ]
        entries += moved
        heading = Name("Machines at equal counts of misses and false alarms")
        blocks += [Block(heading, [entry.bar() for entry in moved])] * bool(moved)
    notes += [
        "Hindsight thresholds were set with the key, so no real system could count on them.",
        *unequal_trials(parties),
    ]
    sentence = (
        f"People and machines both answered {counted(len(shared.trials), 'trial')}; only those count here."
    )
    table = Table.of([{"Judge": entry.name, **entry.cells()} for entry in entries])
    return Finding(sentence, table, partial(draw_error_bars, blocks=blocks), notes)


def small_beside_large(results: Results) -> Finding:
    subsets = [
        (subset.name, results.members(subset)) for subset in results.trial_set.subsets.order_by("size", "pk")
    ]
    subsets = [(name, members) for name, members in subsets if members.any() and not members.all()]
    if not subsets:
        raise NothingToShow("This needs a smaller set nested in these trials.")
    large = (results.subset or results.trial_set).name
    parties, notes = uncrowded(results, MOST_PARTIES // 2)
    listeners = [judge for party in parties if party.kind == POOL for judge in party.members]
    singles = (
        [party for judge in listeners if (party := results.party(str(judge.pk)))]
        if len(listeners) <= MOST_NAMED_LISTENERS
        else []
    )

    def entries(party: Party) -> list[Entry]:
        found = []
        for name, members in subsets:
            rows = members[party.answers.trial]
            measures = measure_decisions(
                party.answers.decision[rows], party.is_same[rows], party.clusters[rows]
            )
            found.append(Entry(Name(name, url=results.party_url(party.key)), measures))
        return [*found, Entry(Name(large, url=results.party_url(party.key)), party.measures)]

    measured = [(name_of(results, party), entries(party)) for party in (*parties, *singles)]
    rows = [
        {"Judge": name, "Set": entry.name.text, **entry.cells()}
        for name, found in measured
        for entry in found
    ]
    harder = sum(found[0].bar().error.value > found[-1].bar().error.value for _, found in measured)
    sentence = (
        f"{harder} of {counted(len(measured), 'judge')} shown erred more often on “{subsets[0][0]}” "
        f"than on “{large}”, which includes it."
    )
    blocks = [Block(name, [entry.bar() for entry in found]) for name, found in measured]
    if listeners and not singles:
        notes.append("Each listener’s own page has their small set beside their large one.")
    return Finding(sentence, Table.of(rows), partial(draw_error_bars, blocks=blocks), notes)


def _people_then_machines(results: Results, parties: Sequence[Party]) -> list[Block]:
    sides: dict[str, list[ErrorBar]] = {"People": [], "Machines": [], "Fused": []}
    for party in parties:
        entry = Entry.of(results, party)
        if party.kind == POOL:
            entry = replace(entry, name=replace(entry.name, text=f"{party.name}: all {len(party.members):,}"))
        sides["Machines" if party.is_machine else "Fused" if party.kind == FUSION else "People"].append(
            entry.bar()
        )
    return [Block(Name(side), bars) for side, bars in sides.items() if bars]


def _without_key(results: Results) -> Finding:
    def described(party: Party, names: list[Name], group: Codes) -> list[Row]:
        decision, size = party.answers.decision, len(names)
        clusters = party.clusters if size == 1 else party.trials.clusters[party.answers.trial]
        shares = rate_intervals(decision, group, size, clusters)
        kinds = {
            "Said same": decision == 1,
            "Said different": decision == 0,
            "No decision": np.isnan(decision),
        }
        counts = {heading: np.bincount(group[chosen], minlength=size) for heading, chosen in kinds.items()}
        return [
            {
                "Judge": name,
                **{heading: count[i] for heading, count in counts.items()},
                "Share same": Rate(shares[i]),
            }
            for i, name in enumerate(names)
        ]

    rows = []
    for party in results.shown:
        rows += described(party, [name_of(results, party)], np.zeros(len(party.answers), np.int64))
    for pool in results.shown:
        if pool.kind == POOL:
            rows += described(pool, member_names(results, pool), pool.answers.judge)
    sentence = "Without a key, this shows only how often each judge said “same”."
    return Finding(sentence, Table.of(rows), partial(draw_forest, rows=rows, columns=["Share same"]))
