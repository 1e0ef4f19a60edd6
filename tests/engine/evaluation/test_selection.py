import datetime
import itertools
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.evaluation.selection import ranking
from engine.evaluation.selection.choosing import choose, choose_small, top_up
from engine.evaluation.selection.decoys import decoy_pairs
from engine.evaluation.selection.plan import IMPOSTORS, PRESETS, STRATEGIES, Plan
from engine.evaluation.selection.pool import Pairs, Pool
from engine.evaluation.selection.ranking import rank_pairs
from engine.recording import Recording


def corpus(speakers=6, sessions=3):
    """Sessions are numbered afresh for each speaker, and each comes from two sources."""
    return [
        Recording(
            f"{speaker}-{session}-{source}",
            Path(f"{speaker}-{session}-{source}"),
            speaker=str(speaker),
            sex="fm"[speaker % 2],
            session=str(session),
            source=source,
            date=datetime.date(2010, 1 + session, 1 + speaker % 28),
        )
        for speaker in range(speakers)
        for session in range(sessions)
        for source in ("mic", "phone")
    ]


def pool_of(recordings):
    return Pool.of(recordings, [each.path.name for each in recordings])


def random_scores(recordings, seed=0):
    return np.random.default_rng(seed).normal(size=(len(recordings),) * 2).astype(np.float32)


def ranked(recordings, plan, scores=None):
    scores = random_scores(recordings) if scores is None else scores
    return rank_pairs(pool_of(recordings), plan, lambda rows, columns, _: scores[np.ix_(rows, columns)])


def select(recordings, plan, scores=None):
    shortlist = ranked(recordings, plan, scores).shortlist
    chosen = shortlist[np.array(choose(pool_of(recordings), plan, shortlist), int)]
    return [
        (recordings[enrol], recordings[test]) for enrol, test in zip(chosen.enrol, chosen.test, strict=True)
    ]


def session(recording):
    return recording.speaker, recording.session


plans = st.builds(
    Plan,
    strategy=st.sampled_from(list(STRATEGIES)),
    same=st.integers(1, 4),
    different=st.integers(1, 4),
    impostors=st.sampled_from(list(IMPOSTORS)),
    enrol_source=st.sampled_from(["", "mic"]),
    test_source=st.sampled_from(["", "phone"]),
    different_sessions=st.booleans(),
    session_pairs_once=st.booleans(),
    test_later=st.booleans(),
    balance_sexes=st.booleans(),
    speaker_cap=st.none() | st.integers(3, 6),
    session_cap=st.none() | st.integers(2, 4),
    seed=st.integers(0, 9),
)


@given(plans)
def test_whatever_is_chosen_meets_every_constraint(plan):
    pairs = select(corpus(12), plan)
    kinds = Counter(enrol.speaker == test.speaker for enrol, test in pairs)
    if plan.strategy != "exhaustive":
        assert kinds == {True: plan.same, False: plan.different}
    for enrol, test in pairs:
        assert enrol != test
        assert plan.enrol_source in ("", enrol.source) and plan.test_source in ("", test.source)
        assert not plan.different_sessions or session(enrol) != session(test)
        assert not plan.test_later or test.date > enrol.date
        if enrol.speaker != test.speaker and plan.impostors != "any":
            assert (enrol.sex == test.sex) == (plan.impostors == "same-sex")
    assert len(set(map(frozenset, pairs))) == len(pairs)
    if plan.session_pairs_once:
        assert len({frozenset(map(session, pair)) for pair in pairs}) == len(pairs)
    for cap, label in (plan.speaker_cap, lambda each: each.speaker), (plan.session_cap, session):
        assert (
            not cap or max(Counter(each for pair in pairs for each in set(map(label, pair))).values()) <= cap
        )
    if plan.balance_sexes and plan.strategy != "exhaustive":
        sexes = Counter((enrol.speaker == test.speaker, enrol.sex) for enrol, test in pairs)
        assert all(abs(sexes[kind, "f"] - sexes[kind, "m"]) <= 1 for kind in kinds)


@pytest.mark.parametrize(("impostors", "expected"), [("any", 270), ("same-sex", 108), ("cross-sex", 162)])
def test_exhaustive_takes_every_pair_counted_by_hand(impostors, expected):
    plan = Plan(
        "exhaustive", impostors=impostors, enrol_source="mic", test_source="phone", session_pairs_once=False
    )
    kinds = Counter(enrol.speaker == test.speaker for enrol, test in select(corpus(), plan))
    assert kinds == {True: 6 * 3 * 2, False: expected}


def test_hardest_takes_the_lowest_same_speaker_scores_and_prefers_confusable_speakers():
    recordings = corpus(20)
    scores = random_scores(recordings)
    scores[0:6, 12:18] += 5  # speakers 0 and 2 are alike throughout
    scores[24, 37] = 99  # speakers 4 and 6 only once
    plan = Plan(same=5, different=1)
    found = ranked(recordings, plan, scores)
    assert (found.confusable_by_rule, found.confusable_by_rank) == (1, 0)
    *same, impostor = select(recordings, plan, scores)
    assert [each.speaker for each in impostor] == ["0", "2"]
    lowest = {}
    for (row, enrol), (column, test) in itertools.product(enumerate(recordings), repeat=2):
        if enrol.speaker == test.speaker and enrol.session != test.session:
            pair = frozenset([session(enrol), session(test)])
            lowest[pair] = min(lowest.get(pair, np.inf), scores[row, column])
    assert [scores[recordings.index(a), recordings.index(b)] for a, b in same] == sorted(lowest.values())[:5]
    assert ranked(recordings, replace(plan, different=10), scores).confusable_by_rank == 9


def test_each_impostor_tries_only_their_nearest_speaker():
    recordings = corpus()
    speaker = np.array([int(each.speaker) for each in recordings])
    scores = random_scores(recordings) + 9 * (speaker[:, None] == (speaker[None, :] + 2) % 6)
    pairs = select(recordings, Plan("nearest", same=0, different=None), scores)
    assert {(int(enrol.speaker), int(test.speaker)) for enrol, test in pairs} == {
        ((n + 2) % 6, n) for n in range(6)
    }


def test_the_seed_fixes_a_random_choice():
    first, again, other = (select(corpus(), Plan("random", 5, 5, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_derived_copies_meet_neither_their_origin_nor_each_other_even_within_sessions():
    original, other = corpus(1, 2)[::2]
    copies = [replace(original, name=n, path=Path(n), origin=original.path.name, session=n) for n in "ab"]
    plan = Plan("random", None, 0, different_sessions=False, session_pairs_once=False)
    pairs = select([original, other, *copies], plan)
    assert len(pairs) == 3
    assert all(other in pair for pair in pairs)


def test_pairs_without_a_decision_are_not_the_hardest():
    recordings = corpus()
    scores = random_scores(recordings)
    scores[0], scores[:, 0] = np.nan, np.nan
    assert all(recordings[0] not in pair for pair in select(recordings, Plan(same=18, different=30), scores))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {"same": 50},
            "different sessions leaves 144; taking each pair of sessions once, mirrored or not leaves 18",
        ),
        ({"test_source": "video"}, "the sources give 0 pairs"),
        ({"speaker_cap": 1}, "the cap of 1 trials for a speaker"),
        ({"session_cap": 1}, "the cap of 1 trials for a session"),
    ],
)
def test_a_shortage_names_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        select(corpus(), replace(Plan(same=6, different=6), **changes))


def test_missing_labels_are_named_before_anything_is_scored():
    undated = [replace(each, date=None) for each in corpus()]
    with pytest.raises(InputError, match="36 recordings have no date"):
        rank_pairs(pool_of(undated), Plan(same=1, different=1, test_later=True), None)


def test_a_plan_that_best_first_cannot_fill_is_still_met():
    pool = pool_of(corpus(4, 1)[::2])
    chain = Pairs(np.array([1, 0, 2]), np.array([2, 1, 3]), np.zeros(3))
    plan = Plan(same=0, different=2, speaker_cap=1)
    assert top_up(pool, plan, chain) == [0]
    assert choose(pool, plan, chain) == [1, 2]


def test_a_short_shortlist_still_reaches_past_speakers_who_fill_the_top(monkeypatch):
    monkeypatch.setattr(ranking, "SHORTLIST_AT_LEAST", 1)
    recordings = corpus(12, 9)
    scores = random_scores(recordings)
    scores[:18, 36:54] += 20
    assert len(select(recordings, Plan(same=0, different=4, speaker_cap=1), scores)) == 4


@pytest.mark.parametrize(("preset", "same", "different"), [("15 in 150", 5, 10), ("20 in 200", 7, 13)])
def test_the_nested_set_has_the_mix_of_the_whole_and_no_session_twice(preset, same, different):
    recordings, plan = corpus(30), Plan(**PRESETS[preset])
    pool, shortlist = pool_of(recordings), ranked(recordings, plan).shortlist
    chosen = choose(pool, plan, shortlist)
    places = choose_small(pool, plan, shortlist, chosen, [])
    small = shortlist[np.array(places)]
    assert places[0] == chosen[0] and set(places) < set(chosen)
    assert Counter(small.are_same(pool)) == {True: same, False: different}
    assert len({*pool.session[small.enrol], *pool.session[small.test]}) == 2 * plan.small


def test_decoys_are_new_distinct_and_like_the_real_trials():
    pool = pool_of(corpus(10))
    enrol, test = pool.from_source("mic"), pool.from_source("phone")
    real = Pairs(np.array([0, 0, 2]), np.array([3, 13, 15]), np.zeros(3))
    decoys = decoy_pairs(pool, real, enrol, test, 90, seed=0)
    assert len({*zip(decoys.enrol, decoys.test, strict=True), *zip(real.enrol, real.test, strict=True)}) == 93
    assert decoys.are_same(pool).sum() == 30
    assert (pool.sex[decoys.enrol] == pool.sex[decoys.test]).all()
    with pytest.raises(InputError, match="at most 420"):
        decoy_pairs(pool, real, enrol, test, 500, seed=0)
