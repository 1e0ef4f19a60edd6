from collections import Counter
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from hasr.listening import exclusion, places
from hasr.listening.assignment import assign
from hasr.listening.models import Listener
from hasr.listening.models.listeners import Purpose
from hasr.listening.models.studies import new_token
from hasr.listening.studies import draft_study
from hasr.trials.models import Key, TrialSet
from tests.factories import make_trial_set

pytestmark = pytest.mark.django_db


def group_of(size, **settings):
    group = draft_study(make_trial_set(size, audio=False), **settings)
    group.study.seed = 1
    return group


def dealt(group):
    listener = places.join(group, new_token())
    assign(listener)
    return listener


def trials_of(listener):
    return listener.plan["trial_id"].tolist()


def test_each_listener_gets_every_trial_once_in_an_order_of_their_own():
    group = group_of(12)
    listed = list(group.study.trial_set.trials().values_list("pk", flat=True))
    plans = [dealt(group) for _ in range(3)]
    assert all(sorted(trials_of(each)) == listed and not each.plan["swapped"].any() for each in plans)
    assert len({tuple(listed), *(tuple(trials_of(each)) for each in plans)}) == 4


def test_a_fixed_order_is_shared_and_is_not_that_of_the_upload():
    group = group_of(12, order="fixed")
    first, second = trials_of(dealt(group)), trials_of(dealt(group))
    assert first == second != sorted(first)


def test_the_deal_is_the_same_whatever_the_key_says():
    group = group_of(12, trials_each=5, counterbalances=True)
    listener = dealt(group)
    before = bytes(listener.packed_plan)
    Key.objects.update(packed_answers=bytes([1] * 9 + [0] * 3))
    Listener.objects.update(packed_plan=b"", released=None)
    assign(listener)
    assert bytes(listener.packed_plan) == before


def test_a_nested_small_set_comes_first():
    group = group_of(12)
    root = group.study.trial_set
    small = list(root.trials().values_list("pk", flat=True))[4:7]
    TrialSet.objects.create(name="Small", parent=root, size=3).members.set(small)
    assert sorted(trials_of(dealt(group))[:3]) == small


def test_subsets_cover_trials_evenly_and_both_ways_round():
    group = group_of(10, trials_each=4, counterbalances=True)
    shown = Counter()
    for _ in range(10):
        listener = dealt(group)
        assert len(set(trials_of(listener))) == 4
        shown.update(listener.plan[["trial_id", "swapped"]].tolist())
    assert list(shown.values()) == [2] * 20


def test_the_next_listener_takes_over_what_a_drop_out_left():
    group = group_of(12, trials_each=4, places=3)
    gone, *_ = (dealt(group) for _ in range(3))
    assert places.is_full(group)
    Listener.objects.filter(pk=gone.pk).update(position=1, last_seen=timezone.now() - timedelta(minutes=61))
    assert set(trials_of(gone)[1:]) < set(trials_of(dealt(group)))


def test_the_next_listener_repeats_the_trials_of_an_excluded_one():
    group = group_of(12, trials_each=4, places=3)
    careless, *_ = (dealt(group) for _ in range(3))
    Listener.objects.update(position=4, outcome="finished")
    exclusion.exclude(careless, "careless", None)
    assert set(trials_of(dealt(group))) == set(trials_of(careless))


def test_practice_comes_first_and_catch_trials_fall_anywhere():
    practice, catch = make_trial_set(4, audio=False), make_trial_set(4, audio=False)
    group = group_of(6, practice_set=practice, practice_trials=2, catch_set=catch, catch_trials=1)
    purposes = np.array([dealt(group).plan["purpose"] for _ in range(8)])
    assert (purposes[:, :2] == Purpose.PRACTICE).all()
    assert (np.sort(purposes[:, 2:]) == [Purpose.SCORED] * 6 + [Purpose.CATCH]).all()
    assert len(set((purposes == Purpose.CATCH).argmax(axis=1))) > 1


def test_a_second_tab_does_not_deal_again():
    group = group_of(12, trials_each=4)
    listener = places.join(group, "nonce")
    in_other_tab = Listener.objects.get()
    assign(listener)
    assign(in_other_tab)
    assert trials_of(in_other_tab) == trials_of(listener)
