"""Accuracy by confidence and by listening time, and agreement between judges."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations, pairwise

import numpy as np

from engine.evaluation.agreement import agreement, pairwise_agreement
from engine.evaluation.arrays import Codes, Floats, encode
from engine.evaluation.curves import rate_by_range
from engine.evaluation.intervals import rate_intervals
from hasr.plurals import counted
from hasr.reports.figures.curves import Levels, draw_grid, draw_levels
from hasr.reports.figures.forest import draw_forest
from hasr.reports.findings.choosing import first_few, member_names, name_of, without_panels
from hasr.reports.findings.finding import Finding, NothingToShow
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import POOL, Party, turning_point
from hasr.reports.tables import Measure, Number, Rate, Row, Table, percent
from hasr.trials.models import Judge

MOST_PANELS = 9
MOST_LEVELS = 7
MOST_IN_GRID = 16


def confidence(results: Results) -> Finding:
    rated = [p for p in without_panels(results) if not np.isnan(p.errors + p.answers.score).all()]
    if not rated:
        raise NothingToShow("This needs decisions that come with a confidence or a score.")
    parties, notes = first_few(rated, MOST_PANELS)
    return _accuracy([_by_confidence(results, party) for party in parties], "least sure", "most sure", notes)


def listening_time(results: Results) -> Finding:
    timed = [p for p in results.shown if p.is_people and not np.isnan(p.errors + _time(p)[0]).all()]
    if not timed:
        raise NothingToShow("This needs answers given in a study, which records the time spent listening.")
    parties, notes = first_few(timed, MOST_PANELS)
    notes.append(
        "People may listen longer to harder trials, so this does not show what more listening would do."
    )
    panels = [_by_ranges(results, party, *_time(party)) for party in parties]
    return _accuracy(panels, "quickest", "slowest", notes)


def within_groups(results: Results) -> Finding:
    rows: list[Row] = []
    for pool in (party for party in results.shown if party.kind == POOL):
        found = agreement(_decisions(pool, pool.met), results.trials.clusters[pool.met])
        if found.trials:
            sizes = {"Listeners": len(pool.members), "Trials": found.trials}
            measures = {"Agreement": Rate(found.observed), "Krippendorff’s alpha": Measure(found.alpha)}
            rows.append({"Judge": name_of(results, pool), **sizes, **measures})
    if not rows:
        raise NothingToShow("This needs a group in which several listeners answered the same trial.")
    sentence = f"{rows[0]['Judge']}: two members agree on {rows[0]['Agreement']} of trials."
    columns = ["Agreement", "Krippendorff’s alpha"]
    return Finding(
        sentence, Table.of(rows), partial(draw_forest, rows=rows, columns=columns, marked={columns[1]: 0})
    )


def between_judges(results: Results) -> Finding:
    pools = [party for party in results.shown if party.kind == POOL]
    # A panel agrees with its own members by construction, so the grid shows one or the other.
    singles: Sequence[Party] = [party for party in without_panels(results) if party.kind != POOL]
    notes: list[str] = []
    if sum(len(pool.members) for pool in pools) + len(singles) > MOST_IN_GRID:
        singles, notes = first_few([party for party in results.shown if party.kind != POOL], MOST_IN_GRID)
        notes += ["Large groups are shown by their panels: choose judges to see single listeners."] * bool(
            pools
        )
        pools = []
    names = [name for pool in pools for name in member_names(results, pool)]
    names += [name_of(results, party) for party in singles]
    if len(names) < 2:
        raise NothingToShow("This needs two judges.")
    trials = np.flatnonzero(np.bincount(results.answers.trial))
    decisions = np.vstack([_decisions(party, trials) for party in (*pools, *singles)])
    shared, _, kappa = pairwise_agreement(decisions)
    pairs = [pair for pair in combinations(range(len(names)), 2) if shared[pair]]
    if not pairs:
        raise NothingToShow("No two of these judges decided the same trial.")

    def row(pair: tuple[int, int]) -> Row:
        found = agreement(decisions[list(pair)], results.trials.clusters[trials], sampled=False)
        return {
            "Judge": names[pair[0]],
            "With": names[pair[1]],
            "Shared trials": found.trials,
            "Agreement": Rate(found.observed),
            "Krippendorff’s alpha": Measure(found.alpha),
            "Cohen’s kappa": Number(kappa[pair]),
        }

    notes.append(
        "Cells give Cohen’s kappa on shared trials: 0 is chance and 1 is full agreement. A dash is undefined."
    )
    sentence = f"{counted(len(pairs), 'pair')} of judges decided some of the same trials."
    table = Table(len(pairs), lambda part: [row(pair) for pair in pairs[part]])
    return Finding(sentence, table, partial(draw_grid, names=names, values=kappa), notes)


def _decisions(party: Party, trials: Codes) -> Floats:
    """A judge's first, where they met a trial twice."""
    return party.matrix(np.where(party.answers.repeat == 0, party.answers.decision, np.nan), trials)


def _time(party: Party) -> tuple[Floats, str]:
    if np.isnan(party.answers.listened_seconds).all():
        return party.answers.seconds, "Seconds to answer"
    return party.answers.listened_seconds, "Seconds listened"


def _by_confidence(results: Results, party: Party) -> tuple[Levels, Codes]:
    distance = np.abs(party.answers.score - turning_point(party.answers))
    known = ~np.isnan(distance + party.errors)
    levels = np.unique(distance[known])
    if party.score_kind != Judge.ScoreKind.ORDINAL or len(levels) > MOST_LEVELS:
        return _by_ranges(results, party, distance, "Score’s distance from the threshold")
    group = encode(distance[known])
    rates = rate_intervals(1 - party.errors[known], group, len(levels), party.clusters[known])
    # A listener's score is ±(confidence - 0.5).
    labels = [f"{level:g}" for level in levels + 0.5 * (levels % 1 == 0.5).all()]
    return Levels(name_of(results, party), labels, rates, "Confidence"), np.bincount(group)


def _by_ranges(results: Results, party: Party, values: Floats, title: str) -> tuple[Levels, Codes]:
    edges, counts, rates = rate_by_range(1 - party.errors, values, party.clusters, ranges=4)
    texts = [f"{edge:.0f}" if edge >= 10 else f"{edge:.2g}" for edge in edges]
    labels = [low if low == high else f"{low}–{high}" for low, high in pairwise(texts)]
    return Levels(name_of(results, party), labels, rates, title), counts


def _accuracy(
    panels: Sequence[tuple[Levels, Codes]], low_end: str, high_end: str, notes: list[str]
) -> Finding:
    rows: list[Row] = [
        {
            "Judge": panel.name,
            "By": panel.title,
            "Level": label,
            "Answers": counts[i],
            "Correct": Rate(panel.rates[i]),
        }
        for panel, counts in panels
        for i, label in enumerate(panel.labels)
    ]
    first = panels[0][0]
    sentence = f"{first.name}: {percent(first.rates.value[0])} correct"
    if len(first.labels) > 1:
        sentence += f" when {low_end}, and {percent(first.rates.value[-1])} when {high_end}."
    else:
        sentence += ", with every answer at one level."
    return Finding(
        sentence, Table.of(rows), partial(draw_levels, panels=[panel for panel, _ in panels]), notes
    )
