"""Measures of decisions and of scores, and their curves."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from engine.evaluation.arrays import Flags, Floats
from engine.evaluation.curves import det_curve, score_distribution, tippett_curve
from engine.evaluation.intervals import Interval
from engine.evaluation.metrics import Cost
from engine.evaluation.resampling import score_intervals
from hasr.reports.figures.curves import ClassCurves, Det, draw_det, draw_distributions, draw_tippett
from hasr.reports.figures.forest import draw_forest
from hasr.reports.figures.sheet import Sheet
from hasr.reports.figures.style import SERIES
from hasr.reports.findings.by_judge import Entry
from hasr.reports.findings.choosing import (
    first_few,
    name_of,
    subject,
    uncrowded,
    unequal_trials,
    without_panels,
)
from hasr.reports.findings.finding import Finding, NothingToShow
from hasr.reports.findings.fusion import calibrated
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import Party
from hasr.reports.tables import Cell, Measure, Name, Number, Rate, Row, Share, Table, percent
from hasr.trials.models import Judge

MOST_PANELS, MOST_ROWS = 9, 60
NOT_AN_LLR = "not an LLR"
COST_NAMES = {"sre08": "SRE08", "sre10": "SRE10", "own": "own costs"}
SCORE_TITLES = {"llr": "Natural-log likelihood ratio", "raw": "Score", "ordinal": "Rating"}


def detection(results: Results) -> Finding:
    parties, notes = uncrowded(results, MOST_ROWS)
    rows = [
        Entry.of(results, party).row() | {"Balanced error": Rate(party.measures.balanced_error[0])}
        for party in parties
    ]
    leanings = [
        (subject(party, opening=True), party.measures.criterion[0]) for party in without_panels(results)
    ]
    told = [
        f"{label} leans to “{'different' if lean.low > 0 else 'same'}”."
        for label, lean in leanings
        if lean.low > 0 or lean.high < 0
    ]
    sentence = " ".join(told[:3]) or "These trials show no judge leaning to either answer."
    if not any(lean.defined for _, lean in leanings):
        sentence = "d′ and criterion are undefined without decisions on both kinds of trial."
    columns = ["Miss rate", "False alarm rate", "d′", "Criterion"]
    draw = partial(draw_forest, rows=rows, columns=columns, marked={"Criterion": 0})
    return Finding(sentence, Table.of(rows), draw, notes + unequal_trials(parties))


def scores(results: Results) -> Finding:
    parties, notes = uncrowded(results, MOST_ROWS)
    parties, costs = _with_scores(parties), results.filters.costs
    rows, reversed_ = [], []
    for party in parties:
        found = score_intervals(party.answers.score, party.is_same, party.clusters, costs)
        row: dict[str, Cell] = {
            "Judge": name_of(results, party),
            "Scores": int(np.sum(~np.isnan(party.answers.score))),
            "EER": Rate(found.eer),
            "Cllr": _if_llr(party, found.cllr),
            "minCllr": Measure(found.min_cllr),
            "AUC": Measure(found.auc),
        }
        for name in costs:
            row[f"minDCF, {COST_NAMES[name]}"] = Measure(found.min_dcf[name])
            row[f"actDCF, {COST_NAMES[name]}"] = _if_llr(party, found.act_dcf[name])
        rows.append(row)
        if found.auc.high < 0.5:
            reversed_.append(
                f"{party.label} scores different speakers higher than same ones, which an EER hides."
            )
    told = [
        f"{row['Judge']}: {row['EER']}"
        for row, party in zip(rows, parties, strict=True)
        if party in without_panels(results)
    ]
    drawn = COST_NAMES["own" if results.filters.own_cost else "sre08"]

    def draw(sheet: Sheet) -> None:
        cllr = ["Cllr"] * any(party.score_kind == Judge.ScoreKind.LLR for party in parties)
        draw_forest(sheet, rows, ["EER", "minCllr", *cllr, f"minDCF, {drawn}"], marked={"Cllr": 1})

    notes += [
        " ".join(_described(name, cost) for name, cost in costs.items()),
        *unequal_trials(parties),
        *reversed_,
    ]
    return Finding(f"EER of {'; '.join(told[:3] or ['panels only'])}.", Table.of(rows), draw, notes)


def det(results: Results) -> Finding:
    parties, notes = first_few(_with_both_classes(results.shown), len(SERIES))
    curves = [
        Det(
            name_of(results, party),
            *det_curve(party.answers.score, party.is_same, hull=True),
            party.measures.false_alarm_rate[0],
            party.measures.miss_rate[0],
        )
        for party in parties
    ]
    rows: list[Row] = [
        {"Judge": curve.name, "False alarm rate": Share(false_alarm), "Miss rate": Share(miss)}
        for curve in curves
        for false_alarm, miss in zip(curve.false_alarms, curve.misses, strict=True)
    ]
    commoner = max(results.trials.is_same.sum(), (~results.trials.is_same).sum())
    draw = partial(draw_det, curves=curves, smallest=2 / commoner)
    sentence = "A curve nearer the lower left separates speakers better at every threshold."
    return Finding(sentence, Table.of(rows), draw, notes + unequal_trials(parties))


def tippett(results: Results) -> Finding:
    parties, notes = first_few(_with_both_classes(without_panels(results)), MOST_PANELS)
    panels, told = [], []
    for party in parties:
        given = party.score_kind == Judge.ScoreKind.LLR
        try:
            llrs = party.answers.score if given else calibrated(party)
        except NothingToShow as reason:
            notes.append(f"{party.label}: {reason}")
            continue
        points, same, different = tippett_curve(llrs / np.log(10), party.is_same)
        name = Name(party.name, party.marks + ("calibrated on other speakers",) * (not given))
        panels.append(ClassCurves(name, points, same, different, "log10 likelihood ratio"))
        told.append(f"{subject(party)} in {_misleading(llrs, party.is_same)}")
    if not panels:
        raise NothingToShow(" ".join(notes))
    rows: list[Row] = [
        {
            "Judge": p.name,
            "log10 LR": Number(x),
            "Same at or above": Share(same),
            "Different at or above": Share(different),
        }
        for p in panels
        for x, same, different in zip(p.x, p.same, p.different, strict=True)
    ]
    sentence = f"The evidence points the wrong way for {'; '.join(told[:3])}."
    return Finding(sentence, Table.of(rows), partial(draw_tippett, panels=panels), notes)


def distributions(results: Results) -> Finding:
    parties, notes = first_few(_with_scores(without_panels(results)), MOST_PANELS)
    panels = []
    for party in parties:
        bins = int(np.clip(np.sqrt(len(party.answers)), 8, 60))
        shares = score_distribution(party.answers.score, party.is_same, bins)
        panels.append(ClassCurves(name_of(results, party), *shares, SCORE_TITLES[party.score_kind]))
    rows: list[Row] = [
        {
            "Judge": p.name,
            "From": Number(low),
            "To": Number(high),
            "Same": Share(same),
            "Different": Share(different),
        }
        for p in panels
        for low, high, same, different in zip(p.x, p.x[1:], p.same, p.different, strict=False)
    ]
    sentence = "Where a judge’s two distributions overlap, no threshold can avoid errors."
    return Finding(sentence, Table.of(rows), partial(draw_distributions, panels=panels), notes)


def _with_scores(parties: Sequence[Party]) -> list[Party]:
    if not (scoring := [party for party in parties if not np.isnan(party.answers.score).all()]):
        raise NothingToShow("This needs scores, and these judges gave none.")
    return scoring


def _with_both_classes(parties: Sequence[Party]) -> list[Party]:
    both = [p for p in _with_scores(parties) if 0 < p.is_same[~np.isnan(p.answers.score)].mean() < 1]
    if not both:
        raise NothingToShow(
            "This is undefined without scores on both same-speaker and different-speaker trials."
        )
    return both


def _if_llr(party: Party, interval: Interval) -> Measure:
    return Measure(interval) if party.score_kind == Judge.ScoreKind.LLR else Measure(Interval(), NOT_AN_LLR)


def _misleading(llrs: Floats, is_same: Flags) -> str:
    scored = ~np.isnan(llrs)
    return f"{percent(float(np.where(is_same, llrs < 0, llrs > 0)[scored].mean()))} of answers"


def _described(name: str, cost: Cost) -> str:
    return f"DCF, {COST_NAMES[name]}: Cmiss {cost.miss:g}, Cfa {cost.false_alarm:g}, Ptar {cost.prior:g}."
