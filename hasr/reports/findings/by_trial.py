"""How each trial was answered, and which were hardest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.evaluation.arrays import Codes, Floats, ratio
from engine.evaluation.intervals import exact_intervals
from hasr.plurals import counted
from hasr.reports.figures.error_bars import Block, ErrorBar, draw_error_bars
from hasr.reports.figures.sheet import Sheet
from hasr.reports.figures.style import CORRECT, FALSE_ALARM, MISS, SAID_DIFFERENT, SAID_SAME, UNDECIDED, Fill
from hasr.reports.figures.trial_bars import MOST_BARS, TrialBars, draw_trial_bars
from hasr.reports.findings.choosing import has_key, listing, name_of, voters
from hasr.reports.findings.finding import Finding, NothingToShow
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import PANEL, Party
from hasr.reports.tables import Cell, Name, Rate, Row, Table

MOST_STRIPS = 6
HARDEST = 5
WORDS = {1: "same", 0: "different", -1: ""}


@dataclass(frozen=True)
class Tally:
    """For each trial: errors, correct answers and no decisions; without a key, same, different and none."""

    results: Results

    @cached_property
    def voters(self) -> list[Party]:
        return voters(self.results)

    @cached_property
    def machines(self) -> list[Party]:
        others = [party for party in self.results.shown if not party.is_people and party.kind != PANEL]
        return others[:MOST_STRIPS] if others != self.voters[:1] else []

    @cached_property
    def keyed(self) -> bool:
        return has_key(self.results)

    @cached_property
    def counts(self) -> Floats:
        return np.sum([self._counts(party) for party in self.voters], axis=0)

    @cached_property
    def machine_counts(self) -> list[Floats]:
        return [self._counts(party) for party in self.machines]

    @cached_property
    def order(self) -> Codes:
        """The answered trials from easiest to hardest. Machines' errors, then scores, break ties."""
        first, party = self.counts[0], self.voters[0]
        towards_truth = np.where(party.is_same, 1, -1) if self.keyed else -1
        margin = ratio(
            party.by_trial(np.nan_to_num(party.answers.score, posinf=1e9, neginf=-1e9) * towards_truth),
            self.counts.sum(axis=0),
        )
        machines = sum((counts[0] for counts in self.machine_counts), np.zeros(len(first)))
        share = np.nan_to_num(ratio(first, first + self.counts[1]), nan=-1)
        order = np.lexsort((-margin, machines, share))
        return order[sum(self.machine_counts, self.counts).sum(axis=0)[order] > 0]

    @cached_property
    def note(self) -> str:
        others = [party for party in self.results.shown if party.is_people and party not in self.voters]
        left_out = f" Leaves out {listing(others)}." if others else ""
        return f"Counts the answers of {listing(self.voters)}.{left_out}"

    def rows(self, trials: Codes) -> list[Row]:
        results, (first, second, undecided) = self.results, self.counts[:, trials].astype(int)
        rates, counted_marks = exact_intervals(first, first + second), listing(self.voters)
        verdicts = [_verdicts(counts[:, trials], self.keyed) for counts in self.machine_counts]
        headings = [f"Machine {i}: {party.label}" for i, party in enumerate(self.machines, 1)]
        titles = (
            ("Errors", "Correct", "Error rate")
            if self.keyed
            else ("Said same", "Said different", "Share same")
        )
        rows: list[Row] = []
        for row, (trial, name) in enumerate(zip(trials, results.trial_names(trials), strict=True)):
            cells: dict[str, Cell] = {"Trial": Name(name, url=results.trial_url(trial))}
            if self.keyed:
                cells["Answer"] = WORDS[results.trials.answer[trial]]
            cells |= {titles[0]: first[row], titles[1]: second[row], "No decision": undecided[row]}
            cells |= {titles[2]: Rate(rates[row]), "Counted": counted_marks}
            rows.append(
                cells | {heading: said[row] for heading, said in zip(headings, verdicts, strict=True)}
            )
        return rows

    def bars(self, title: str, fills: Sequence[Fill], trials: Codes) -> TrialBars:
        names = self.results.trial_names(trials) if len(trials) <= MOST_BARS else []
        first, decided = self.counts[0, trials], self.counts[:2, trials].sum(axis=0)
        what = "wrong" if self.keyed else "said same"
        targets = [
            (self.results.trial_url(trials[i]), f"{name}: {first[i]:g} of {decided[i]:g} {what}")
            for i, name in enumerate(names)
        ]
        strips = [
            (name_of(self.results, party), counts[:, trials])
            for party, counts in zip(self.machines, self.machine_counts, strict=True)
        ]
        return TrialBars(f"{title} ({len(trials):,})", fills, self.counts[:, trials], strips, names, targets)

    def _counts(self, party: Party) -> Floats:
        values = party.errors if self.keyed else party.answers.decision
        return np.array([party.by_trial(rows * 1.0) for rows in (values == 1, values == 0, np.isnan(values))])


def trials(results: Results) -> Finding:
    tally = Tally(results)
    order, is_same = tally.order, results.trials.is_same[tally.order]
    kinds = [
        ("Same-speaker trials", (MISS, CORRECT, UNDECIDED), order[is_same]),
        ("Different-speaker trials", (FALSE_ALARM, CORRECT, UNDECIDED), order[~is_same]),
    ]
    if not tally.keyed:
        kinds = [("Trials", (SAID_SAME, SAID_DIFFERENT, UNDECIDED), order)]
    notes = [tally.note]
    if max(len(places) for _, _, places in kinds) > MOST_BARS:
        notes.append("Neighbouring trials share a bar.")
    if unanswered := len(results.trials) - len(order):
        notes.append(f"{counted(unanswered, 'trial')} went unanswered.")

    def draw(sheet: Sheet) -> None:
        direction = "Trials, from easiest to hardest" if tally.keyed else "Trials, by the share who said same"
        draw_trial_bars(sheet, [tally.bars(*kind) for kind in kinds if len(kind[2])], direction)

    first, second, _ = tally.counts[:, order]
    if tally.keyed:
        sentence = (
            f"Of {counted(len(order), 'trial')}, {np.sum((first == 0) & (second > 0)):,} drew no error and "
            f"{np.sum(first > second):,} drew more wrong answers than right ones."
        )
    else:
        sentence = (
            f"Most answers were “same” on {np.sum(first > second):,} of {counted(len(order), 'trial')}."
        )
    return Finding(sentence, Table(len(order), lambda part: tally.rows(order[::-1][part])), draw, notes)


def hardest(results: Results) -> Finding:
    tally = Tally(results)
    wrong = tally.order[::-1][tally.counts[0, tally.order[::-1]] > 0]
    if not len(wrong):
        raise NothingToShow(f"No trial drew an error from {listing(tally.voters)}.")
    is_same = results.trials.is_same[wrong]
    blocks, rows, worst = [], [], []
    for kind, ranked in (("misses", wrong[is_same]), ("false alarms", wrong[~is_same])):
        bars, places = [], ranked[:HARDEST]
        for place, row in zip(places, tally.rows(places), strict=True):
            name, rate, (errors, correct, _) = row["Trial"], row["Error rate"], tally.counts[:, place]
            assert isinstance(name, Name) and isinstance(rate, Rate)
            shares = (rate.interval.value, 0.0) if kind == "misses" else (0.0, rate.interval.value)
            bars.append(ErrorBar(name, *shares, rate.interval, f"{errors:,.0f} of {errors + correct:,.0f}"))
            rows.append(row)
        if bars:
            blocks.append(Block(Name(f"Most {kind}"), bars))
            share = tally.counts[0, ranked] / tally.counts[:2, ranked].sum(axis=0)
            tied = int(np.sum(share == share[0])) - 1
            ties = f", tied with {counted(tied, 'other')}" * bool(tied)
            worst.append(f"Trial {bars[0].name} drew the highest share of {kind} ({bars[0].counts}){ties}.")

    def draw(sheet: Sheet) -> None:
        draw_error_bars(sheet, blocks, "Errors, as a share of answers")

    return Finding(" ".join(worst), Table.of(rows), draw, [tally.note])


def _verdicts(counts: Floats, keyed: bool) -> list[str]:
    words = ("wrong", "correct", "no decision", "") if keyed else ("same", "different", "no decision", "")
    return [words[place] for place in np.where(counts.any(axis=0), counts.argmax(axis=0), 3).tolist()]
