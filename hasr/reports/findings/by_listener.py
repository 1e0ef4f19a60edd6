"""The members of each group, one by one."""

from dataclasses import dataclass

import numpy as np

from engine.evaluation.decisions import measure_decisions
from hasr.plurals import counted
from hasr.reports.figures.error_bars import Block, Crowd, draw_crowds, draw_error_bars
from hasr.reports.figures.sheet import Sheet
from hasr.reports.findings.by_judge import MOST_NAMED_LISTENERS, Entry
from hasr.reports.findings.choosing import first_few, member_names, name_of
from hasr.reports.findings.finding import Finding, NothingToShow
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import POOL, Party
from hasr.reports.tables import Name, Table, percent

MOST_GROUPS, MOST_MACHINES = 8, 4


@dataclass(frozen=True)
class Group:
    """Only those who answered all of the group's trials are ranked."""

    pool: Party
    entries: list[Entry]
    ranked: int

    @classmethod
    def of(cls, results: Results, pool: Party) -> "Group":
        answers, size = pool.answers, len(pool.members)
        clusters = pool.trials.clusters[answers.trial]
        measures = measure_decisions(answers.decision, pool.is_same, clusters, answers.judge, size)
        complete = np.bincount(answers.judge[answers.repeat == 0], minlength=size) == len(pool.met)
        order = np.lexsort((np.where(complete, measures.error_rate.value, 0), ~complete))
        names = member_names(results, pool)
        return cls(pool, [Entry(names[i], measures, i) for i in order.tolist()], int(complete.sum()))

    @property
    def order(self) -> str:
        if not self.ranked:
            return "not ranked, since they answered different trials"
        others = len(self.entries) - self.ranked
        unranked = (
            f"; the last {others:,} answered fewer trials and {'is' if others == 1 else 'are'} not ranked"
        )
        return "fewest errors first" + unranked * bool(others)

    def block(self) -> Block:
        return Block(Name(self.pool.name), [entry.bar() for entry in self.entries], self.order)

    def crowd(self, results: Results) -> Crowd:
        alike = [p for p in results.shown if p.is_machine and np.array_equal(p.met, self.pool.met)]
        beside = [
            (name_of(results, party), party.measures.error_rate[0].value)
            for party in alike[: MOST_MACHINES * bool(self.ranked)]
            if party.measures.error_rate[0].defined
        ]
        order = f"{counted(len(self.entries), 'listener')}, {self.order}"
        return Crowd(name_of(results, self.pool), [entry.bar() for entry in self.entries], order, beside)


def listeners(results: Results) -> Finding:
    pools = [party for party in results.shown if party.kind == POOL and not np.isnan(party.errors).all()]
    if not pools:
        raise NothingToShow("This needs a group of several listeners.")
    groups = [Group.of(results, pool) for pool in pools]
    drawn, notes = first_few(pools, MOST_GROUPS)

    def draw(sheet: Sheet) -> None:
        shown = [group for group in groups if group.pool in drawn]
        large = [group for group in shown if len(group.entries) > MOST_NAMED_LISTENERS]
        draw_crowds(sheet, [group.crowd(results) for group in large])
        if small := [group.block() for group in shown if len(group.entries) <= MOST_NAMED_LISTENERS]:
            draw_error_bars(sheet, small)

    first = groups[0]
    least, middle, most = map(
        percent, np.nanquantile(first.entries[0].measures.error_rate.value, [0, 0.5, 1])
    )
    sentence = f"{first.pool.label}: individual errors run from {least} to {most}, with a median of {middle}."
    sentence += " Some of that spread comes from their different trials." * (
        first.ranked < len(first.entries)
    )
    entries = [(group.pool.name, entry) for group in groups for entry in group.entries]
    table = Table(
        len(entries),
        lambda part: [{"Judge": entry.name, "Group": name, **entry.row()} for name, entry in entries[part]],
    )
    return Finding(sentence, table, draw, notes)
