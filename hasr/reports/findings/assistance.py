"""What people and machines do for each other: different errors, advice, and referral."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.evaluation.arrays import Codes, Floats, mean_over_judges
from engine.evaluation.assistance import advice_effect, overlap, referral_curve
from engine.evaluation.decisions import decide
from hasr.plurals import counted
from hasr.reports.figures.curves import Trend, draw_scatter, draw_trends
from hasr.reports.figures.forest import draw_forest
from hasr.reports.figures.lettering import short_label
from hasr.reports.figures.plot import Scale
from hasr.reports.figures.sheet import Sheet
from hasr.reports.findings.by_trial import WORDS
from hasr.reports.findings.choosing import name_of, people_with_machines, subject
from hasr.reports.findings.comparisons import before_and_after, match, p_text
from hasr.reports.findings.finding import Finding, NothingToShow
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import POOL, Party, turning_point
from hasr.reports.tables import Name, Number, Points, PValue, Rate, Row, Share, Table, percent

MOST_LINKS, MOST_POINTS = 400, 5000


def who_was_right(results: Results) -> Finding:
    rows: list[Row] = []
    for people, machine in (pairs := people_with_machines(results)):
        shared = people.shared_with(machine)
        errors = [mean_over_judges(party.matrix(party.errors, shared)) for party in (people, machine)]
        found = overlap(errors[0], errors[1], results.trials.clusters[shared])
        rows.append(
            {
                "People": name_of(results, people),
                "Machine": name_of(results, machine),
                "Trials": found.trials,
                "Both right": Rate(found.both_right),
                "Only people right": Rate(found.only_first_right),
                "Only machine right": Rate(found.only_second_right),
                "Both wrong": Rate(found.both_wrong),
            }
        )
    first, columns = rows[0], ["Only people right", "Only machine right", "Both wrong"]
    sentence = (
        f"{subject(pairs[0][0], opening=True)} was right where {first['Machine']} was wrong on "
        f"{first['Only people right']} of trials, and the reverse on {first['Only machine right']}."
    )
    draw = partial(draw_forest, rows=rows, columns=columns, label="Machine", under="People")
    return Finding(sentence, Table.of(rows), draw)


def disagreements(results: Results) -> Finding:
    people, machine = people_with_machines(results)[0]
    shared = people.shared_with(machine)
    votes, decision = (mean_over_judges(p.matrix(p.answers.decision, shared)) for p in (people, machine))
    score, is_same = machine.mean_scores(shared), results.trials.is_same[shared]
    opposed = np.abs(votes - decision) > 0.5
    order = np.argsort(-np.nan_to_num(np.abs(votes - decision)), kind="stable")
    listed, machine_right = order[: opposed.sum()], decision == is_same

    def rows(part: slice) -> list[Row]:
        return [
            {
                "Trial": Name(name, url=results.trial_url(shared[i])),
                "Answer": WORDS[int(is_same[i])],
                "Right": (machine if machine_right[i] else people).label,
                "Wrong": (people if machine_right[i] else machine).label,
                "People saying same": Share(votes[i]),
                "Machine’s score": Number(score[i]),
            }
            for i, name in zip(listed[part], results.trial_names(shared[listed[part]]), strict=True)
        ]

    def draw(sheet: Sheet) -> None:
        drawn = order[~np.isnan(score + votes)[order]][:MOST_POINTS]
        linked = shared[drawn[:MOST_LINKS]]
        targets = list(zip(map(results.trial_url, linked), results.trial_names(linked), strict=True))
        title = f"Score of {short_label(name_of(results, machine))}, from its threshold"
        x = score[drawn] - turning_point(machine.answers)
        draw_scatter(sheet, x, votes[drawn], is_same[drawn], title, targets)

    sentence = (
        f"{people.label}{', by majority,' * (people.kind == POOL)} got it right and {machine.label} wrong on "
        f"{counted(int(np.sum(opposed & ~machine_right)), 'trial')}; "
        f"the reverse on {np.sum(opposed & machine_right):,}."
    )
    notes = [f"The people are {people.label}. They disagree with the machine at upper left and lower right."]
    notes += [f"Only the {MOST_POINTS:,} most disputed trials are drawn."] * (len(order) > MOST_POINTS)
    return Finding(sentence, Table(len(listed), rows), draw, notes)


def advice(results: Results) -> Finding:
    people = [party for party in results.parties if party.is_people]
    rows, told = [], []
    for after in results.shown:
        for before in people:
            if len(before_and_after(before, after)[0]):
                row, sentence = _advice(results, before, after)
                rows.append(row)
                told.append(sentence)
    if not rows:
        raise NothingToShow(
            "This needs an assisted group, whose listeners answer before and after seeing the machine."
        )
    columns = ["Wrong ones fixed", "Right ones spoiled", "Change in errors"]
    draw = partial(draw_forest, rows=rows, columns=columns, marked={"Change in errors": 0})
    return Finding(" ".join(told[:3]), Table.of(rows), draw)


def referral(results: Results) -> Finding:
    trends = []
    rows: list[Row] = []
    for people, machine in people_with_machines(results):
        shared = people.shared_with(machine)
        scores, errors = machine.mean_scores(shared), people.matrix(people.errors, shared)
        trials = results.trials[shared]
        found = referral_curve(
            scores, errors, trials.is_same, trials.clusters, threshold=turning_point(machine.answers)
        )
        if not found.trials or np.isnan(machine.answers.decision + machine.answers.score).all():
            continue
        name = Name(f"{machine.name} to {people.name}", tuple(dict.fromkeys(machine.marks + people.marks)))
        baseline = ("Referred at random", found.at_random)
        trends.append(Trend(name, found.referred, [("Least sure referred first", found.error)], baseline))
        names: Row = {
            "Machine": name_of(results, machine),
            "People": name_of(results, people),
            "Trials": found.trials,
        }
        rows += [
            {
                **names,
                "Referred": Share(share),
                "Errors": Rate(found.error[i]),
                "If at random": Share(found.at_random[i]),
            }
            for i, share in enumerate(found.referred)
        ]
    if not trends:
        raise NothingToShow("This needs a machine that gave both scores and decisions.")
    first, errors = trends[0], trends[0].series[0][1].value
    fifth = int(np.argmin(np.abs(first.x - 0.2)))
    sentence = (
        f"{first.name}: errors are {percent(errors[0])} with the machine alone, {percent(errors[fifth])} "
        f"with {percent(first.x[fifth])} of trials referred, and {percent(errors[-1])} with all."
    )
    across = Scale.around([1], "Share of trials referred to one person", percent=True)
    notes = ["A trial that the machine did not decide is referred first, and is half wrong until then."]
    return Finding(sentence, Table.of(rows), partial(draw_trends, panels=trends, across=across), notes)


def _advice(results: Results, before: Party, after: Party) -> tuple[Row, str]:
    own, advised = before_and_after(before, after)
    shared = before.shared_with(after)
    first = before.matrix(before.answers.decision, shared)[own]
    final = after.matrix(after.answers.decision, shared)[advised]
    advisers = [after.members[place].adviser_id for place in advised]
    given = {pk: _advice_given(results.party(str(pk)), shared) for pk in set(advisers)}
    listener, trial = np.nonzero(~np.isnan(first + final))
    clusters = replace(results.trials.clusters[shared[trial]], listener=listener)
    said = np.array([given[pk] for pk in advisers])[listener, trial]
    effect = advice_effect(
        first[listener, trial], final[listener, trial], said, results.trials.is_same[shared[trial]], clusters
    )
    change = match(after, before).errors
    row: Row = {
        "Judge": name_of(results, after),
        "Answers": effect.answers,
        "Fixed": effect.fixed,
        "Spoiled": effect.spoiled,
        "Wrong ones fixed": Rate(effect.fixed_rate),
        "Right ones spoiled": Rate(effect.spoiled_rate),
        "Good advice taken": Rate(effect.followed_good),
        "Bad advice taken": Rate(effect.followed_bad),
        "Change in errors": Points(change.difference),
        "p": PValue(change.p_value),
    }
    sentence = (
        f"{after.label}: advice fixed {effect.fixed:,} and spoiled {effect.spoiled:,} of "
        f"{counted(effect.answers, 'answer')}, taking errors from {percent(change.second)} to "
        f"{percent(change.first)} ({p_text(change.p_value)})."
    )
    return row, sentence


def _advice_given(machine: Party | None, trials: Codes) -> Floats:
    """Listeners saw which way the likelihood ratio pointed, whatever threshold the report uses."""
    return decide(machine.mean_scores(trials)) if machine else np.full(len(trials), np.nan)
