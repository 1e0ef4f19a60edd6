"""Whatever the judges did, every view says something, and draws if it has numbers."""

import re

import numpy as np
import pytest

from hasr.reports.findings.registry import VIEWS
from hasr.reports.rendering import finding_html, render
from hasr.reports.results.filters import Filters
from hasr.reports.results.loading import load_results
from hasr.trials.building import create_subset
from hasr.trials.models import Judge, Judgement, Key
from tests.factories import make_trial_set

SCORES = [[-4.5, -0.5, 0.5, 2.5], [1.5], [1, 2, 3, 4], [-1e30, -3, 0, 0.2, 7, 1e30], [None], [None, -1, 1]]
KEYS = [[0, 1], [0, 1], [0, 1, -1], [0], [1], [-1]]


def odd_results(seed):
    random = np.random.default_rng(seed)

    def one_of(choices):
        return choices[random.integers(len(choices))]

    trial_set = make_trial_set(size := one_of([1, 2, 7, 16]), audio=False, key=False)
    answers = random.choice(one_of(KEYS), size).astype(np.int8)
    Key.objects.create(trial_set=trial_set, version=1, packed_answers=answers.tobytes())
    create_subset(trial_set, "Small", range(1 + size // 3))
    trial_set.own_trials.filter(position__gte=size // 2).update(conditions={"condition": "noise"})
    trials, judges = list(trial_set.trials()), []
    for kind in random.choice(["listener", "listener", "machine", "team"], one_of([1, 2, 4, 7])):
        scores, decisions = one_of(SCORES), one_of([[True, False], [True, False, None], [True], [None]])
        judge = Judge(trial_set=trial_set, name=kind, kind=kind, score_kind=one_of(["llr", "raw", "ordinal"]))
        if kind == "listener" and len(judges) > 1 and random.random() < 0.4:
            judge.unaided, judge.adviser = judges[-1], judges[0]
        judge.save()
        judges.append(judge)
        share, seconds = one_of([1, 1, 0.4]), one_of([[None], [5], [0, 3, 80, None]])
        Judgement.objects.bulk_create(
            Judgement(
                judge=judge,
                trial=trial,
                repeat=repeat,
                score=one_of(scores),
                said_same=one_of(decisions),
                seconds=one_of(seconds),
            )
            for trial in trials
            for repeat in range(one_of([1, 1, 1, 2]))
            if random.random() < share
        )
    keys = tuple(str(judge.pk) for judge in judges)
    filters = [{}, {}, {"hindsight": True}, {"fused": keys[:2]}, {"shown": keys[:2]}, {"by": "judge:advice"}]
    return load_results(trial_set, Filters(**one_of(filters)))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_every_view_copes(db, seed):
    results = odd_results(seed)
    for view in VIEWS.values():
        finding = view.find(results)
        assert finding.sentence.endswith("."), view.slug
        assert not re.search(r"\bnan\b", finding_html(view, finding, results)), view.slug
        if finding.table:
            assert render(view, finding, results, "csv").count(b"\n") == finding.table.size + 1, view.slug
