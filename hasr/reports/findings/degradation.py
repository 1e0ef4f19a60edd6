"""How each judge fares as the same speech is degraded."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.evaluation.arrays import Codes, Flags
from engine.evaluation.comparison import Comparison, compare, holm
from engine.evaluation.decisions import measure_decisions
from engine.evaluation.resampling import score_intervals
from hasr.machines.deriving import ORIGINAL
from hasr.reports.figures.forest import draw_forest
from hasr.reports.findings.by_judge import Entry
from hasr.reports.findings.choosing import first_few, name_of, subject, without_panels
from hasr.reports.findings.comparisons import p_text
from hasr.reports.findings.finding import Finding, NothingToShow
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import Party
from hasr.reports.tables import Cell, Points, PValue, Rate, Table, percent

MOST_JUDGES, MOST_CONDITIONS = 6, 12
CHANGE = "Change from the original"


@dataclass(frozen=True)
class Outcome:
    party: Party
    condition: str
    cells: dict[str, Cell]
    change: Comparison


def degradation(results: Results) -> Finding:
    conditions = results.trials.attributes.get("condition")
    if not (conditions and 1 < len(conditions.present()) <= MOST_CONDITIONS):
        raise NothingToShow(
            f"This needs trials in 2 to {MOST_CONDITIONS} conditions, such as a set derived through a "
            "telephone, noise or a room, or cut short."
        )
    members = {label: conditions.among([label]) for label in conditions.present()}
    labels = sorted(members, key=lambda label: (label != ORIGINAL, members[label].argmax()))
    # A derived set repeats its source's trials, in order, once for each condition.
    paired = "derived_from" in results.trial_set.provenance and ORIGINAL in members
    source = results.trials.position % (results.trial_set.size // len(conditions.labels))
    parties, notes = first_few(without_panels(results), MOST_JUDGES)
    outcomes = [
        Outcome(
            party,
            label,
            _measured(results, party, members[label]),
            _change(party, members[label], members[ORIGINAL], source)
            if paired and label != ORIGINAL
            else Comparison(),
        )
        for party in parties
        for label in labels
        if members[label][party.met].any()
    ]
    adjusted = holm([outcome.change.p_value for outcome in outcomes])
    rows = [{"Judge": name_of(results, o.party), "Condition": o.condition, **o.cells} for o in outcomes]
    if paired:
        for row, outcome, p_value in zip(rows, outcomes, adjusted, strict=True):
            is_original = outcome.condition == ORIGINAL
            row[CHANGE] = Points(outcome.change.difference, "" if is_original else "no shared trials")
            row["p (Holm)"] = None if is_original else PValue(p_value)
        notes.append("Changes are in errors, on pairs that the judge decided both as they were and degraded.")
    else:
        notes.append("Conditions may differ in their trials too, so a gap does not show its cause.")
    columns = ["Error rate", "EER", *[CHANGE] * paired]
    draw = partial(
        draw_forest, rows=rows, columns=columns, label="Condition", under="Judge", marked={CHANGE: 0}
    )
    sentence = (
        " ".join(_worst_changes(outcomes, adjusted.tolist())[:3]) or f"Conditions: {'; '.join(labels)}."
    )
    return Finding(sentence, Table.of(rows), draw, notes)


def _measured(results: Results, party: Party, trials: Flags) -> dict[str, Cell]:
    rows = trials[party.answers.trial]
    known = party.is_same[rows], party.clusters[rows]
    entry = Entry(name_of(results, party), measure_decisions(party.answers.decision[rows], *known))
    return entry.cells() | {"EER": Rate(score_intervals(party.answers.score[rows], *known, {}).eer)}


def _change(party: Party, degraded: Flags, original: Flags, source: Codes) -> Comparison:
    after, before = np.flatnonzero(degraded), np.flatnonzero(original)
    _, in_after, in_before = np.intersect1d(source[after], source[before], return_indices=True)
    after, before = after[in_after], before[in_before]
    a, b = party.matrix(party.errors, after), party.matrix(party.errors, before)
    heard_both = np.array_equal(np.isnan(a), np.isnan(b))
    return compare(a, b, party.trials.clusters[before], same_listeners=heard_both)


def _worst_changes(outcomes: list[Outcome], adjusted: list[float]) -> list[str]:
    tested = [(o, p) for o, p in zip(outcomes, adjusted, strict=True) if o.change.difference.defined]
    worst = {o.party: (o, p) for o, p in sorted(tested, key=lambda pair: pair[0].change.difference.value)}
    return [
        f"{subject(o.party, opening=True)} fares worst with “{o.condition}”: errors go from "
        f"{percent(o.change.second)} to {percent(o.change.first)} ({p_text(p_value, len(tested))})."
        for o, p_value in (worst[party] for party in dict.fromkeys(o.party for o, _ in tested))
    ]
