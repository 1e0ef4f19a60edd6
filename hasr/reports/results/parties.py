"""Who stands in a comparison: one judge, a group's listeners pooled, a panel, or a fusion."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np

from engine.errors import InputError
from engine.evaluation.arrays import Codes, Flags, Floats, encode, ratio
from engine.evaluation.clusters import Clusters
from engine.evaluation.decisions import DecisionMeasures, decide, errors_of, measure_decisions
from engine.evaluation.fusion import fuse
from engine.evaluation.metrics import equal_counts_threshold
from engine.evaluation.panels import panel_mean, panel_vote
from hasr.reports.results.answers import Answers
from hasr.reports.results.attributes import natural_order
from hasr.reports.results.filters import Filters
from hasr.reports.results.trials import Trials
from hasr.trials.models import Judge

POOL, PANEL, FUSION = "listeners", "panel", "fusion"  # kinds beside those of stored judges
SIMULATED, UNBLINDED, CHOSE_TRIALS, HINDSIGHT = "simulated", "unblinded", "chose the trials", "hindsight"
EXCLUDED = "excluded"
AFTER_ADVICE, MACHINE_FIRST, UNAIDED = "after advice", "machine first", "unaided"
BEFORE_ADVICE = "before advice"
UNGROUPED = "Listeners"
MOST_FITTED_TRIALS = 200_000  # cross-validation fits dozens of maps while the reader waits


@dataclass(frozen=True, eq=False)
class Party:
    key: str  # a judge's id, or a name that stays the same as answers come in
    name: str
    kind: str
    score_kind: str
    marks: tuple[str, ...]  # what a reader must know wherever the name shows
    members: list[Judge]  # whose answers it is made from
    answers: Answers  # `judge` is the place in `members` for a pool, and otherwise 0
    trials: Trials

    @property
    def label(self) -> str:
        return marked(self.name, self.marks)

    @property
    def is_people(self) -> bool:
        """People as they answered, each alone or as a team."""
        return self.kind in (POOL, Judge.Kind.LISTENER, Judge.Kind.TEAM)

    @property
    def is_machine(self) -> bool:
        return self.kind == Judge.Kind.MACHINE

    @cached_property
    def is_same(self) -> Flags:
        return self.trials.is_same[self.answers.trial]

    @cached_property
    def errors(self) -> Floats:
        return errors_of(self.answers.decision, self.is_same)

    @cached_property
    def clusters(self) -> Clusters:
        return replace(self.trials.clusters[self.answers.trial], listener=self.answers.judge)

    @cached_property
    def measures(self) -> DecisionMeasures:
        return measure_decisions(self.answers.decision, self.is_same, self.clusters)

    @cached_property
    def met(self) -> Codes:
        """The trials that it was given."""
        return np.flatnonzero(np.bincount(self.answers.trial))

    def shared_with(self, other: "Party") -> Codes:
        return self.met[np.isin(self.met, other.met, kind="table")]

    def matrix(self, values: Floats, trials: Codes) -> Floats:
        """One value for each answer, laid out as (members, trials). Repeats are averaged; none is NaN."""
        column = np.full(len(self.trials), -1)
        column[trials] = np.arange(len(trials))
        column = column[self.answers.trial]
        rows = (column >= 0) & ~np.isnan(values)
        shape = (len(self.members) if self.kind == POOL else 1, len(trials))
        cell, cells = self.answers.judge[rows] * len(trials) + column[rows], shape[0] * shape[1]
        return ratio(np.bincount(cell, values[rows], cells), np.bincount(cell, minlength=cells)).reshape(
            shape
        )

    def by_trial(self, values: Floats) -> Floats:
        """The sum of one value for each answer, on each of `trials`."""
        return np.asarray(np.bincount(self.answers.trial, values, len(self.trials)), float)

    def mean_scores(self, trials: Codes) -> Floats:
        return panel_mean(self.matrix(self.answers.score, trials))[1]


def marked(name: str, marks: Sequence[str]) -> str:
    return f"{name} ({', '.join(marks)})" if marks else name


def marks_of(judge: Judge, *, hindsight: bool = False) -> tuple[str, ...]:
    applies = {
        SIMULATED: judge.simulated,
        UNBLINDED: judge.unblinded,
        CHOSE_TRIALS: judge.chose_trials,
        EXCLUDED: bool(judge.excluded_because),
        HINDSIGHT: hindsight and judge.kind == Judge.Kind.MACHINE,
    }
    return tuple(mark for mark, applied in applies.items() if applied)


def advice_of(judge: Judge) -> str:
    return AFTER_ADVICE if judge.unaided_id else MACHINE_FIRST if judge.adviser_id else UNAIDED


def judge_attributes(judge: Judge) -> dict[str, str]:
    advice = {} if judge.kind == Judge.Kind.MACHINE else {"advice": advice_of(judge)}
    return advice | judge.attributes


def line_up(judges: list[Judge], answers: Answers, trials: Trials, filters: Filters) -> list[Party]:
    people, groups = [], _listener_groups(judges)
    several_groups = len({group or UNGROUPED for _, _, group, *_ in groups}) > 1
    for name, places in groups.items():
        if len(places) == 1:
            alone = single_judge(judges, places[0], answers, trials, filters)
            group = name[2] * several_groups
            people.append(replace(alone, name=f"{group}: {alone.name}") if group else alone)
        else:
            pool = _pool(name, places, judges, answers, trials)
            people += [pool, *_panels(pool)]
    others = [
        single_judge(judges, place, answers, trials, filters)
        for kind in (Judge.Kind.TEAM, Judge.Kind.MACHINE)
        for place, judge in enumerate(judges)
        if judge.kind == kind
    ]
    parties = people + others
    by_key = {party.key: party for party in parties}
    for place, judge in enumerate(judges):
        if str(judge.pk) in filters.fused:
            by_key[str(judge.pk)] = single_judge(judges, place, answers, trials, filters)
    inputs = [by_key[key] for key in filters.fused if key in by_key]
    return [*parties, fusion_of(inputs)] if inputs else parties


def single_judge(
    judges: list[Judge], place: int, answers: Answers, trials: Trials, filters: Filters
) -> Party:
    judge, own = judges[place], answers[slice(*np.searchsorted(answers.judge, [place, place + 1]))]
    marks = marks_of(judge, hindsight=filters.hindsight)
    own = replace(own, judge=np.zeros(len(own), np.int64))
    return Party(str(judge.pk), judge.name, judge.kind, judge.score_kind, marks, [judge], own, trials)


def fusion_of(inputs: Sequence[Party]) -> Party:
    """Scored by maps fitted on other speakers, on the keyed trials that all inputs met."""
    trials = inputs[0].trials
    shared = np.flatnonzero(trials.answer >= 0)
    for party in inputs:
        shared = np.intersect1d(shared, party.met, assume_unique=True)
    if len(shared) > MOST_FITTED_TRIALS:
        raise InputError(
            f"Calibration and fusion take up to {MOST_FITTED_TRIALS:,} trials: filter these first."
        )
    scores = np.stack([party.mean_scores(shared) for party in inputs])
    llrs = fuse(scores, trials.is_same[shared], trials.clusters[shared])
    names = " + ".join(party.name for party in inputs)
    name = f"Fusion of {names}" if len(inputs) > 1 else f"{names}, calibrated"
    marks = tuple(dict.fromkeys(mark for party in inputs for mark in party.marks if mark != HINDSIGHT))
    members = [judge for party in inputs for judge in party.members]
    answers = Answers.derived(shared, decide(llrs), llrs)
    return Party(FUSION, name, FUSION, Judge.ScoreKind.LLR, marks, members, answers, trials)


def _listener_groups(judges: list[Judge]) -> dict[tuple[str, ...], list[int]]:
    """Listeners are pooled only with others who had the same task, scale and marks."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for place, judge in enumerate(judges):
        if judge.kind == Judge.Kind.LISTENER:
            study, group = (str(judge.attributes.get(name, "")) for name in ("study", "group"))
            task = (study, group, advice_of(judge), judge.score_kind, *marks_of(judge))
            groups.setdefault(task, []).append(place)

    sizes = Counter(task[:2] for task, places in groups.items() if task[2] != AFTER_ADVICE for _ in places)
    later_advised = {task[:2] for task in groups if task[2] == AFTER_ADVICE}

    def order(task: tuple[str, ...]) -> tuple[object, ...]:
        return -sizes[task[:2]], natural_order(task[0]), natural_order(task[1]), task[2] != UNAIDED, task[4:]

    several_studies = len({task[0] for task in groups}) > 1
    named = {}
    for task in sorted(groups, key=order):
        study, group, advice, score_kind = task[:4]
        other_scale = any(other[:3] == task[:3] and other[3] != score_kind for other in groups)
        parts = [
            study * several_studies,
            group or UNGROUPED * (not (study and several_studies)),
            advice if advice != UNAIDED else BEFORE_ADVICE * (task[:2] in later_advised),
            score_kind * other_scale,
        ]
        named[", ".join(filter(None, parts)), *task] = groups[task]
    return named


def _pool(
    name: tuple[str, ...], places: list[int], judges: list[Judge], answers: Answers, trials: Trials
) -> Party:
    members, own = [judges[place] for place in places], answers[np.isin(answers.judge, places)]
    key = "g" + blake2b(repr(name[1:]).encode(), digest_size=4).hexdigest()
    own = replace(own, judge=encode(own.judge))
    return Party(key, name[0], POOL, members[0].score_kind, marks_of(members[0]), members, own, trials)


def _panels(pool: Party) -> list[Party]:
    if len(pool.met) == len(pool.answers):  # nobody shares a trial, so there is nothing to pool
        return []
    decisions, scores = (
        pool.matrix(values, pool.met) for values in (pool.answers.decision, pool.answers.score)
    )
    scores -= turning_point(pool.answers)
    verdicts = {"vote": panel_vote(decisions, scores)}
    if not np.isnan(scores).all():
        verdicts["mean"] = panel_mean(scores)
    return [
        replace(
            pool,
            key=f"{pool.key}-{method}",
            name=f"{pool.name}: panel by {method}",
            kind=PANEL,
            score_kind=Judge.ScoreKind.RAW,
            answers=Answers.derived(pool.met, *verdict),
        )
        for method, verdict in verdicts.items()
    ]


def turning_point(answers: Answers) -> float:
    """The score at which "different" becomes "same": 0 on HASR's scale, 2.5 for ratings from 1 to 4."""
    scored = ~np.isnan(answers.score)
    same, different = (answers.score[scored & (answers.decision == said)] for said in (1, 0))
    if not (len(same) and len(different)) or different.max() <= 0 <= same.min():
        return 0
    return equal_counts_threshold(
        np.append(same, different), np.arange(len(same) + len(different)) < len(same)
    )
