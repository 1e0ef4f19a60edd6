"""The lead sentence, and paired comparisons on shared trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from engine.evaluation.arrays import Codes, Floats
from engine.evaluation.comparison import Comparison, compare, compare_cllr, compare_eer, holm
from engine.evaluation.intervals import Interval
from hasr.plurals import counted
from hasr.reports.figures.forest import draw_forest
from hasr.reports.figures.sheet import Drawing
from hasr.reports.findings.choosing import (
    first_few,
    has_key,
    name_of,
    people_by_standing,
    subject,
    without_panels,
)
from hasr.reports.findings.finding import Finding, NothingToShow
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import CHOSE_TRIALS, HINDSIGHT, POOL, SIMULATED, UNBLINDED, Party
from hasr.reports.tables import Measure, Name, Points, PValue, Rate, Row, Share, Table, percent
from hasr.trials.models import Judge

SIGNIFICANCE = 0.05
MOST_COMPARED = 8
# With a rarer class than this, always giving the commoner answer would pass for skill.
LEAST_SHARE_OF_A_CLASS = 0.25
WARNINGS = {
    SIMULATED: "Simulated answers say nothing about real ones.",
    UNBLINDED: "An unblinded judge had seen the key or screened the trials.",
    CHOSE_TRIALS: "Trials chosen from a machine’s errors are biased against that machine.",
    HINDSIGHT: "A hindsight threshold was set with the key, which flatters the machine.",
}


@dataclass(frozen=True)
class Match:
    first: Party
    second: Party
    errors: Comparison
    balanced: bool  # the two kinds of trial were weighed alike


def match(first: Party, second: Party) -> Match:
    shared = first.shared_with(second)
    is_same, clusters = first.trials.is_same[shared], first.trials.clusters[shared]
    balanced = bool(0 < min(is_same.sum(), (~is_same).sum()) < LEAST_SHARE_OF_A_CLASS * len(shared))
    a, b = first.matrix(first.errors, shared), second.matrix(second.errors, shared)
    own, after = before_and_after(first, second)
    if not len(own):
        after, own = before_and_after(second, first)
    if len(own):
        a, b = a[own], b[after]
    errors = compare(a, b, clusters, balance=is_same if balanced else None, same_listeners=len(own) > 0)
    return Match(first, second, errors, balanced)


def before_and_after(before: Party, after: Party) -> tuple[Codes, Codes]:
    """The places in each party of the listeners who are in both, unaided in one and advised in the other."""
    place = {judge.pk: row for row, judge in enumerate(before.members)}
    both = [(place[j.unaided_id], row) for row, j in enumerate(after.members) if j.unaided_id in place]
    rows = np.array(both if before.is_people and after.is_people else [], np.int64).reshape(-1, 2)
    return rows[:, 0], rows[:, 1]


def lead(results: Results) -> Finding:
    if not has_key(results):
        answered = len(np.unique(results.answers.trial))
        return Finding(
            f"{counted(len(results.judges), 'judge')} gave {counted(len(results.answers), 'answer')} on "
            f"{counted(answered, 'trial')}. Without a key for them, nobody can be called right or wrong."
        )
    parties = [party for party in without_panels(results) if not np.isnan(party.errors).all()]
    if not parties:
        return Finding(
            "No judge has given a decision. Set machines to equal counts, or see the measures of scores."
        )
    people = people_by_standing(parties)
    others = [party for party in parties if not party.is_people]
    if people and others:
        pairs = [(people[0], other) for other in others]
    else:
        pairs = list(combinations(first_few(people or others, MOST_COMPARED)[0], 2))
    matches = [found for pair in pairs if (found := match(*pair)).errors.difference.defined]
    if not matches:
        return Finding(_alone((people or others)[0], others_exist=len(parties) > 1))
    adjusted = holm([found.errors.p_value for found in matches])

    def standing(found: Match) -> tuple[object, ...]:
        errors = found.errors
        lead_over_people = (
            [-errors.difference.value] if people and others else sorted([errors.first, errors.second])
        )
        return len(found.first.marks + found.second.marks), -round(np.log2(errors.trials)), lead_over_people

    best = min(range(len(matches)), key=lambda place: standing(matches[place]))
    rows = [_row(results, found, p_value) for found, p_value in zip(matches, adjusted, strict=True)]
    return Finding(
        verdict(matches[best], adjusted[best], len(matches)), Table.of(rows), _drawing(rows, ["Difference"])
    )


def verdict(found: Match, p_value: float, comparisons: int = 1) -> str:
    errors, gap = found.errors, found.errors.difference
    sides = [(errors.first, found.first), (errors.second, found.second)]
    (fewer, better), (more, worse) = sorted(sides, key=lambda side: side[0])
    gap = gap if gap.value > 0 else Interval(-gap.value + 0.0, -gap.high + 0.0, -gap.low + 0.0)
    measure = "balanced error" if found.balanced else "errors"
    trials, test = counted(errors.trials, "shared trial"), p_text(p_value, comparisons)
    opening, other = subject(better, opening=True), subject(worse)
    if percent(fewer) == percent(more):
        result = f"{opening} and {other} tied on {trials}, with {percent(fewer)} {measure} each"
    else:
        verb = "did better than" if p_value < SIGNIFICANCE else "was ahead of"
        result = f"{opening} {verb} {other} on {trials}: {percent(fewer)} {measure} against {percent(more)}"
    size = f"a gap of {Points(gap).value} points (95% interval {Points(gap).bounds})"
    telling = "can tell them apart" if p_value < SIGNIFICANCE else "cannot tell them apart"
    return " ".join(
        [f"{result}, {size}. These trials {telling} ({test}).", *_warnings(found.first, found.second)]
    )


def p_text(p_value: float, comparisons: int = 1) -> str:
    text = f"p {'= ' * bool(p_value >= 0.001)}{PValue(p_value)}"
    return text + f", allowing for {comparisons} comparisons" * (comparisons > 1)


def paired(results: Results) -> Finding:
    parties, notes = first_few(without_panels(results), MOST_COMPARED)
    matches = [match(*pair) for pair in combinations(parties, 2) if len(pair[0].shared_with(pair[1]))]
    if not matches:
        raise NothingToShow("This needs two judges who answered the same trials.")
    by_scores = [_by_scores(found.first, found.second) for found in matches]
    errors = holm([found.errors.p_value for found in matches])
    eers, cllrs = (holm([pair[place].p_value for pair in by_scores]) for place in (0, 1))
    rows = [
        {
            **_row(results, found, p_value),
            "EER difference": Points(eer.difference, "not compared"),
            "EER p (Holm)": PValue(eer_p),
            "Cllr difference": Measure(cllr.difference, "not compared"),
            "Cllr p (Holm)": PValue(cllr_p),
        }
        for found, p_value, (eer, cllr), eer_p, cllr_p in zip(
            matches, errors, by_scores, eers, cllrs, strict=True
        )
    ]
    columns = ["Difference"] + ["EER difference"] * bool(np.isfinite(eers).any())
    sentence = (
        f"By their decisions, these trials can tell apart {int(np.sum(errors < SIGNIFICANCE))} of "
        f"{counted(len(matches), 'pair')} of judges."
    )
    return Finding(sentence, Table.of(rows), _drawing(rows, columns), notes)


def _by_scores(first: Party, second: Party) -> tuple[Comparison, Comparison]:
    """A pool has no one score for a trial: its panel has, and can be chosen instead."""
    if POOL in (first.kind, second.kind):
        return Comparison(), Comparison()
    shared = first.shared_with(second)
    scores: list[Floats] = [party.mean_scores(shared) for party in (first, second)]
    known = (scores[0], scores[1], first.trials.is_same[shared], first.trials.clusters[shared])
    both_llrs = first.score_kind == second.score_kind == Judge.ScoreKind.LLR
    return compare_eer(*known), compare_cllr(*known) if both_llrs else Comparison()


def _row(results: Results, found: Match, p_value: float) -> Row:
    errors = found.errors
    return {
        "Judge": name_of(results, found.first),
        "Against": name_of(results, found.second),
        "Shared trials": errors.trials,
        "Measure": "balanced error" if found.balanced else "errors",
        "Judge’s": Share(errors.first),
        "Other’s": Share(errors.second),
        "Difference": Points(errors.difference),
        "p (Holm)": PValue(p_value),
        "Test": "exact McNemar" if errors.exact else "clustered",
    }


def _drawing(rows: Sequence[Row], columns: list[str]) -> Drawing:
    named = [{**row, "Judge": Name(f"{row['Judge']}, minus:")} for row in rows]
    zero = dict.fromkeys(columns, 0.0)
    return partial(draw_forest, rows=named, columns=columns, label="Against", under="Judge", marked=zero)


def _alone(party: Party, *, others_exist: bool) -> str:
    measures = party.measures
    rest = (
        "The other judges share too few trials to compare."
        if others_exist
        else "There is no other judge or group to compare."
    )
    return " ".join(
        [
            f"{subject(party, opening=True)} missed {measures.misses[0]:,} of {measures.same[0]:,} and gave "
            f"{counted(measures.false_alarms[0], 'false alarm')} in {measures.different[0]:,}: "
            f"errors {Rate(measures.error_rate[0])}. {rest}",
            *_warnings(party),
        ]
    )


def _warnings(*parties: Party) -> list[str]:
    return [warning for mark, warning in WARNINGS.items() if any(mark in party.marks for party in parties)]
