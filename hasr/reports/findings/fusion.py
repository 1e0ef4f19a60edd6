"""Panels, calibration and fusion. Whatever is fitted is judged on speakers that it has not seen."""

from functools import partial

import numpy as np

from engine.evaluation.arrays import Floats
from engine.evaluation.comparison import compare_cllr, holm
from engine.evaluation.fusion import calibrate_listeners
from engine.evaluation.metrics import measure_scores
from engine.evaluation.panels import error_by_panel_size
from engine.evaluation.resampling import score_intervals
from hasr.plurals import counted
from hasr.reports.figures.curves import Trend, draw_trends
from hasr.reports.figures.forest import draw_forest
from hasr.reports.figures.plot import Scale
from hasr.reports.findings.choosing import first_few, name_of, people_by_standing, without_panels
from hasr.reports.findings.comparisons import SIGNIFICANCE, p_text
from hasr.reports.findings.finding import Finding, NothingToShow
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import FUSION, MOST_FITTED_TRIALS, POOL, Party, fusion_of, turning_point
from hasr.reports.tables import Measure, Name, Number, Rate, Row, Table, percent
from hasr.trials.models import Judge

MOST_CALIBRATED = 8
MOST_FUSED_MACHINES = 3
TOO_FEW = "There are too few speakers to fit on some and judge on others."


def panels(results: Results) -> Finding:
    trends, rows = [], []
    pools, notes = first_few([party for party in results.shown if party.kind == POOL], 6)
    for pool in pools:
        decisions = pool.matrix(pool.answers.decision, pool.met)
        scores = pool.matrix(pool.answers.score - turning_point(pool.answers), pool.met)
        scores = np.where(np.isnan(scores), decisions - 0.5, scores)
        trials = results.trials[pool.met]
        found = error_by_panel_size(decisions, scores, trials.is_same, trials.clusters)
        if len(found.sizes) > 1:
            name = name_of(results, pool)
            trends.append(
                Trend(
                    name, found.sizes.astype(float), [("By vote", found.vote), ("By mean score", found.mean)]
                )
            )
            rows += [
                {
                    "Judge": name,
                    "Panel size": size,
                    "Trials": found.trials,
                    "Errors by vote": Rate(found.vote[i]),
                    "Errors by mean score": Rate(found.mean[i]),
                }
                for i, size in enumerate(found.sizes.tolist())
            ]
    if not trends:
        raise NothingToShow("This needs a group in which most trials were answered by several listeners.")
    first, (vote, mean) = trends[0], (rates.value for _, rates in trends[0].series)
    sentence = (
        f"{first.name}: one listener errs on {percent(vote[0])} of trials; a panel of {first.x[-1]:g} on "
        f"{percent(vote[-1])} by vote and {percent(mean[-1])} by mean score."
    )
    largest = max(trend.x[-1] for trend in trends)
    across = Scale.around([largest], "Listeners in the panel", steps=8, whole=True).cut(0.5, 1.02 * largest)
    notes.append(
        "Panels are drawn at random from each trial’s listeners. An undecided panel counts as half wrong."
    )
    return Finding(sentence, Table.of(rows), partial(draw_trends, panels=trends, across=across), notes)


def calibrated(party: Party, *, own: bool = False) -> Floats:
    """Held-out LLRs for each of a party's answers."""
    if len(party.met) > MOST_FITTED_TRIALS:
        raise NothingToShow(f"Calibration takes up to {MOST_FITTED_TRIALS:,} trials: filter these first.")
    if party.kind == POOL:
        trials = party.trials[party.met]
        by_trial = calibrate_listeners(
            party.matrix(party.answers.score, party.met), trials.is_same, trials.clusters, own=own
        )
    else:
        by_trial = fusion_of([party]).answers.score[None]
    llrs = by_trial[party.answers.judge, np.searchsorted(party.met, party.answers.trial)]
    if np.isnan(llrs).all():
        raise NothingToShow(TOO_FEW)
    return llrs


def calibration(results: Results) -> Finding:
    scoring = [p for p in without_panels(results) if p.kind != FUSION and not np.isnan(p.answers.score).all()]
    parties, notes = first_few(scoring, MOST_CALIBRATED)
    rows: list[Row] = []
    for party in parties:
        maps = {}
        if party.score_kind == Judge.ScoreKind.LLR:
            maps["As given"] = party.answers.score
        try:
            maps["One map for all" if party.kind == POOL else "Calibrated here"] = calibrated(party)
            if party.kind == POOL:
                maps["A map for each listener"] = calibrated(party, own=True)
        except NothingToShow as reason:
            notes.append(f"{party.label}: {reason}")
        floor = measure_scores(party.answers.score, party.is_same, {}).min_cllr
        for how, llrs in maps.items():
            found = score_intervals(llrs, party.is_same, party.clusters, {})
            scored = int(np.sum(~np.isnan(llrs)))
            measures: Row = {"Cllr": Measure(found.cllr), "Best single map, in hindsight": Number(floor)}
            rows.append({"Judge": name_of(results, party), "Calibration": how, "Scores": scored, **measures})
    if not rows:
        raise NothingToShow(" ".join(notes) or "This needs scores, and these judges gave none.")
    first = rows[0]
    sentence = (
        f"{first['Judge']}, {str(first['Calibration']).lower()}: Cllr {first['Cllr']}, "
        "where 1 is no use and 0 is perfect."
    )
    notes.append("Each trial is scored by a map fitted without either of its speakers.")
    draw = partial(
        draw_forest,
        rows=rows,
        columns=["Cllr"],
        label="Calibration",
        under="Judge",
        marked={"Cllr": 1},
    )
    return Finding(sentence, Table.of(rows), draw, notes)


def fusion(results: Results) -> Finding:
    inputs = [
        party for key in results.filters.fused if (party := results.party(key)) and party.kind != FUSION
    ]
    if not results.filters.fused:
        scoring = [party for party in results.shown if not np.isnan(party.answers.score).all()]
        machines = [party for party in scoring if party.is_machine][:MOST_FUSED_MACHINES]
        inputs = people_by_standing(scoring)[:1] + machines
    if len(inputs) < 2:
        raise NothingToShow(
            "This needs two judges with scores: choose them under “Judges, fusion and costs”."
        )
    fused = fusion_of(inputs)
    if not len(fused.met):
        raise NothingToShow("These judges have no trial in common.")
    if np.isnan(fused.answers.score).all():
        raise NothingToShow(TOO_FEW)
    # Each input alone is calibrated on the same trials and folds, so that only fusing differs.
    shared = results.narrowed(trials=fused.by_trial(~np.isnan(fused.answers.score) * 1.0) > 0)
    inputs = [party for known in inputs if (party := shared.party(known.key))]
    fused, alone = fusion_of(inputs), [fusion_of([party]) for party in inputs]
    gains = [
        compare_cllr(fused.answers.score, party.answers.score, fused.is_same, fused.clusters)
        for party in alone
    ]
    if not all(gain.difference.defined for gain in gains):
        raise NothingToShow(TOO_FEW)
    adjusted = holm([gain.p_value for gain in gains])

    def row(name: Name, party: Party) -> Row:
        found = score_intervals(party.answers.score, party.is_same, party.clusters, {})
        measures = {
            "Error rate": Rate(party.measures.error_rate[0]),
            "EER": Rate(found.eer),
            "Cllr": Measure(found.cllr),
        }
        return {"Judge": name, "Trials": int(np.sum(~np.isnan(party.answers.score))), **measures}

    names = [
        Name(party.name + ": mean score" * (party.kind == POOL), single.marks)
        for party, single in zip(inputs, alone, strict=True)
    ]
    rows = [*map(row, names, alone), row(Name("Fused", fused.marks), fused)]
    best = int(np.argmin([gain.second for gain in gains]))
    gain, telling = gains[best], "can" if adjusted[best] < SIGNIFICANCE else "cannot"
    sentence = (
        f"Fused, they have a Cllr of {gain.first:.3f} against {gain.second:.3f} for {names[best]}, the best "
        f"alone. These {counted(gain.trials, 'trial')} {telling} tell the two apart "
        f"({p_text(adjusted[best], len(gains))})."
    )
    notes = [
        "Every row is calibrated, and each trial is scored by a map fitted without either of its speakers."
    ]
    draw = partial(draw_forest, rows=rows, columns=["Error rate", "EER", "Cllr"])
    return Finding(sentence, Table.of(rows), draw, notes)
