import numpy as np
import pytest
from django.conf import settings
from django.http import QueryDict

from engine.errors import InputError
from hasr.reports.results.attributes import Attribute
from hasr.reports.results.filters import Filters
from hasr.reports.results.loading import load_results
from hasr.trials.models import Judgement, Key, TrialSet
from tests.factories import make_judge, make_trial_set


@pytest.fixture
def trial_set(db):
    return make_trial_set(4, audio=False)


def listener(trial_set, scores, **fields):
    return make_judge(trial_set, scores, kind="listener", score_kind="ordinal", **fields)


def load(trial_set, query=""):
    return load_results(trial_set, Filters.from_query(QueryDict(query)))


def test_new_erased_and_excluded_answers_show_at_once(trial_set):
    first, second = listener(trial_set, [1.5, None, 0.5, None]), listener(trial_set, [2.5, -2.5, None, None])
    seen = [load(trial_set)]
    Judgement.objects.create(judge=first, trial=trial_set.trials()[1], said_same=False, score=-4.5)
    seen.append(load(trial_set))
    first.judgements.filter(trial__position=0).delete()
    seen.append(load(trial_set))
    second.excluded_because = "too fast"
    second.save()
    seen.append(load(trial_set))
    assert [results.answers.score.tolist() for results in seen] == [
        [1.5, 0.5, 2.5, -2.5],
        [1.5, -4.5, 0.5, 2.5, -2.5],
        [-4.5, 0.5, 2.5, -2.5],
        [-4.5, 0.5],
    ]
    assert len({results.fingerprint for results in seen}) == 4
    assert seen[-1].excluded == [second]


def test_an_erased_listener_leaves_nothing_in_the_cache(trial_set):
    judge = listener(trial_set, [1.5, 1.5, 1.5, 1.5])
    load(trial_set)
    folder = settings.CACHE_DIR / "reports" / str(trial_set.pk)
    assert folder.exists()
    judge.delete()
    assert not folder.exists()


def test_a_reissued_key_is_followed(trial_set):
    make_judge(trial_set, [1, 1, 1, 1])
    assert load(trial_set).keyed.parties[0].errors.tolist() == [0, 1, 0, 1]
    Key.objects.create(trial_set=trial_set, version=2, packed_answers=np.int8([0, -1, 1, 1]).tobytes())
    assert load(trial_set).keyed.parties[0].errors.tolist() == [1, 0, 0]


def test_filters_by_subset_condition_and_group(trial_set):
    small = TrialSet.objects.create(name="Small", parent=trial_set, size=3)
    small.members.set(trial_set.trials()[1:])
    listener(trial_set, [1, 2, 3, 4], attributes={"group": "Crowd"})
    listener(trial_set, [5, 6, 7, 8], attributes={"group": "Experts"})
    make_judge(trial_set, [9, 10, 11, 12])
    assert load(small, "condition=sex==f&group=group==Experts").answers.score.tolist() == [6, 10]
    assert load(trial_set).trials.attributes["source"].present() == ["mic / phone"]
    with pytest.raises(InputError, match="colour"):
        load(trial_set, "condition=colour==red")


def test_unblinded_and_simulated_listeners_are_never_pooled_with_others(trial_set):
    for marks in [{}, {}, {"unblinded": True}, {"simulated": True}, {"simulated": True}]:
        listener(trial_set, [1.5, -1.5, 1.5, -1.5], name="Ann", **marks)
    people = [(party.label, len(party.members)) for party in load(trial_set).parties if party.is_people]
    assert people == [("Listeners", 2), ("Listeners (simulated)", 2), ("Ann (unblinded)", 1)]


def test_panels_turn_where_the_scale_does(trial_set):
    for ratings in [[4, 1, 2, 3], [4, 2, 2, 3], [1, 1, 4, 1]]:
        listener(trial_set, ratings)
    Judgement.objects.filter(score__lt=3).update(said_same=False)
    _, vote, mean = load(trial_set).parties
    assert (vote.answers.decision.tolist(), mean.answers.decision.tolist()) == ([1, 0, 0, 1], [1, 0, 1, 0])


def test_hindsight_moves_only_machines_and_marks_them(trial_set):
    listener(trial_set, [4, 1, 3, 2], name="Ann")
    make_judge(trial_set, [4, 1, 3, 2], name="GMM")
    found = {party.label: party.errors.sum() for party in load(trial_set, "threshold=equal").parties}
    assert found == {"Ann": 2, "GMM (hindsight)": 0}


def test_many_numbers_become_ranges_and_few_stay_labels():
    assert Attribute.of(["10", "9", None]).labels == ["9", "10", "not given"]
    ages = Attribute.of([*range(20, 61), ""])
    assert ages.labels == ["under 30", "30 to under 40", "40 to under 50", "50 or more", "not given"]
    assert np.bincount(ages.codes).tolist() == [10, 10, 10, 11, 1]
