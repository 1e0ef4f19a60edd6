"""From a trial set and filters to arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np
from django.urls import reverse

from engine.errors import InputError
from engine.evaluation.arrays import Codes, Flags
from engine.evaluation.decisions import decide
from engine.evaluation.metrics import equal_counts_threshold
from hasr.reports.results.answers import Answers, load_judgements
from hasr.reports.results.attributes import NOT_GIVEN, Attribute, attributes_of
from hasr.reports.results.filters import Choices, Filters
from hasr.reports.results.parties import FUSION, Party, judge_attributes, line_up, single_judge
from hasr.reports.results.trials import Trials, load_trials
from hasr.trials.models import Judge, Key, Trial, TrialSet


@dataclass(frozen=True)
class Results:
    """The trials and judges that pass the filters, and every judgement between them, repeats included."""

    trial_set: TrialSet  # the root
    subset: TrialSet | None
    key: Key | None
    filters: Filters
    trials: Trials
    judges: list[Judge]  # those with an answer here
    judge_attributes: dict[str, Attribute]
    answers: Answers
    excluded: list[Judge]  # left out of everything else, unless the filters ask for them
    fingerprint: str  # changes with anything that could change a report

    @property
    def keyed(self) -> "Results":
        """Only the trials that the key scores. Anything about right and wrong starts here."""
        return self._partly_keyed or self

    @cached_property
    def _partly_keyed(self) -> "Results | None":
        """Never this object itself: in a cycle, its arrays would outlive the request."""
        scored = self.trials.answer != Key.NOT_SCORED
        return None if scored.all() else self.narrowed(trials=scored)

    @cached_property
    def parties(self) -> list[Party]:
        """Listeners pooled by group, their panels, teams, machines, and the fusion if one was asked for."""
        return line_up(self.judges, self.answers, self.trials, self.filters)

    @cached_property
    def shown(self) -> list[Party]:
        """The parties that the reader chose, which may be single listeners; or else all of `parties`."""
        if not self.filters.shown:
            return self.parties
        keys = dict.fromkeys([*self.filters.shown, FUSION])
        return [party for key in keys if (party := self.party(key))]

    def party(self, key: str) -> Party | None:
        for place, judge in enumerate(self.judges):
            if str(judge.pk) == key:
                return single_judge(self.judges, place, self.answers, self.trials, self.filters)
        return next((party for party in self.parties if party.key == key), None)

    def narrowed(self, *, trials: Flags | None = None, judges: Flags | None = None) -> "Results":
        trials = np.ones(len(self.trials), bool) if trials is None else trials
        answers = self.answers
        rows = trials[answers.trial] if judges is None else trials[answers.trial] & judges[answers.judge]
        present = np.bincount(answers.judge[rows], minlength=len(self.judges)) > 0
        if trials.all() and present.all():
            return self
        answers = answers[rows]
        judge, trial = np.cumsum(present)[answers.judge] - 1, np.cumsum(trials)[answers.trial] - 1
        return replace(
            self,
            trials=self.trials[trials],
            judges=[self.judges[place] for place in np.flatnonzero(present)],
            judge_attributes={name: values[present] for name, values in self.judge_attributes.items()},
            answers=replace(answers, judge=judge, trial=trial),
        )

    def trial_url(self, place: int) -> str:
        return f"{self._url}trials/{self.trials.pk[place]}/"

    def party_url(self, key: object) -> str:
        return f"{self._url}judges/{key}/{self._query}"

    @cached_property
    def _url(self) -> str:
        """Found once, since a figure may have a thousand links."""
        return reverse("reports:dashboard", args=[self.trial_set.pk])

    @cached_property
    def _query(self) -> str:
        return replace(self.filters, shown=()).as_query()

    def members(self, subset: TrialSet) -> Flags:
        return np.isin(self.trials.pk, list(subset.members.values_list("pk", flat=True)))

    def trial_names(self, places: Codes | Sequence[int]) -> list[str]:
        pks = self.trials.pk[np.asarray(places, np.int64)].tolist()
        trials = Trial.objects.filter(pk__in=pks) if len(pks) < 1000 else self.trial_set.own_trials
        names = dict(trials.values_list("pk", "name"))
        return [names[pk] for pk in pks]


def load_results(trial_set: TrialSet, filters: Filters | None = None) -> Results:
    """Raises InputError for a filter that names nothing in this set."""
    filters = filters or Filters()
    everything = load_unfiltered(trial_set.root)
    return apply_filters(
        everything, replace(filters, subset=trial_set.pk) if trial_set.parent_id else filters
    )


def load_unfiltered(root: TrialSet) -> Results:
    """Excluded judges are still among these."""
    key = root.current_key()
    judges = list(root.judges.order_by("pk"))
    judge_pks = np.array([judge.pk for judge in judges], np.int64)
    rows = load_judgements(root, judge_pks)
    trials = load_trials(root, key, frozen=rows.size > 0)
    pk, judge_pk, trial_pk, repeat = rows[:4].astype(np.int64)
    by_pk = np.argsort(trials.pk, kind="stable")
    trial = by_pk[np.searchsorted(trials.pk[by_pk], trial_pk)]
    answers = Answers(np.searchsorted(judge_pks, judge_pk), trial, repeat, *rows[4:])

    described = [[value for name, value in vars(row).items() if name[0] != "_"] for row in (root, *judges)]
    state = (
        described,
        list(root.subsets.values_list("pk", "name", "size")),
        key and key.pk,
        len(pk),
        pk.sum(),
        trials.pk.sum(),
    )
    fingerprint = blake2b(repr(state).encode(), digest_size=16).hexdigest()
    excluded = [judge for judge in judges if judge.excluded_because]
    attributes = attributes_of([judge_attributes(judge) for judge in judges])
    return Results(root, None, key, Filters(), trials, judges, attributes, answers, excluded, fingerprint)


def apply_filters(everything: Results, filters: Filters) -> Results:
    subset, trials = None, np.ones(len(everything.trials), bool)
    if filters.subset is not None:
        if not (subset := everything.trial_set.subsets.filter(pk=filters.subset).first()):
            raise InputError("This trial set has no such subset.")
        trials = everything.members(subset)
    for name, values in filters.conditions.items():
        trials &= _named(everything.trials.attributes, name, "trial").among(values)
    fingerprint = blake2b(repr((everything.fingerprint, filters)).encode(), digest_size=16)
    results = replace(everything, subset=subset, filters=filters, fingerprint=fingerprint.hexdigest())
    counted = np.array(
        [filters.with_excluded or not judge.excluded_because for judge in results.judges], bool
    )
    results = results.narrowed(trials=trials, judges=_in_groups(everything, filters.groups) & counted)
    return at_equal_counts(results) if filters.hindsight else results


def _in_groups(results: Results, groups: Choices) -> Flags:
    """Choosing a group of people keeps the machines beside them, unless they have that attribute too."""
    is_machine = np.array([judge.kind == Judge.Kind.MACHINE for judge in results.judges], bool)
    kept = np.ones(len(is_machine), bool)
    for name, values in groups.items():
        attribute = _named(results.judge_attributes, name, "judge")
        concerned = np.isin(is_machine, is_machine[~attribute.among([NOT_GIVEN])])
        kept &= attribute.among(values) | ~concerned
    return kept


def _named(attributes: dict[str, Attribute], name: str, owner: str) -> Attribute:
    if name not in attributes:
        raise InputError(f"No {owner} of this set has an attribute “{name}”.")
    return attributes[name]


def at_equal_counts(results: Results) -> Results:
    """Machines decide again, at the threshold that the key shows to give equal counts of the two errors."""
    answers, decision = results.answers, results.answers.decision.copy()
    for place, judge in enumerate(results.judges):
        if judge.kind == Judge.Kind.MACHINE:
            rows = slice(*np.searchsorted(answers.judge, [place, place + 1]))
            score, answer = answers.score[rows], results.trials.answer[answers.trial[rows]]
            scored = answer != Key.NOT_SCORED
            threshold = equal_counts_threshold(score[scored], answer[scored] == Key.SAME)
            if not np.isnan(threshold):
                decision[rows] = decide(score, threshold)
    filters = replace(results.filters, hindsight=True)
    return replace(results, filters=filters, answers=replace(answers, decision=decision))
