import math

import pytest
from django.core.exceptions import ValidationError

from engine.systems.evidence import Evidence, Stretch
from hasr.listening import exclusion, places
from hasr.listening.models import Listener
from hasr.listening.wording import describe_evidence
from hasr.trials.models import Exposure, Judge
from tests.factories import make_judge, make_trial_set
from tests.listening.visitor import Visitor, opened, other_set, scores

pytestmark = pytest.mark.django_db


def assisted(advice, **settings):
    trial_set = make_trial_set(2, seconds=0.5)
    return opened(
        trial_set=trial_set, advice=advice, adviser=make_judge(trial_set, [math.log(37)] * 2), **settings
    )


def test_advice_follows_a_committed_answer_and_both_answers_are_kept():
    group = assisted("after")
    visitor = Visitor.joined(group)
    for _ in range(2):
        assert "37 times" not in visitor.page() and "advice" not in visitor.trial
        audio = visitor.trial["audio"]
        assert "37 times" in visitor.answer("different", 2)["trial"]["advice"]["detail"]
        assert "37 times" in visitor.page() and visitor.trial["audio"] == audio
        visitor.answer("same", 4)
    aided = Judge.objects.get(unaided__isnull=False)
    assert (scores(aided.unaided), scores(aided)) == ({0: -1.5, 1: -1.5}, {0: 3.5, 1: 3.5})
    assert (aided.adviser, aided.unaided.adviser) == (group.adviser, None)
    visitor.post("withdraw/", confirm="on")
    assert list(Judge.objects.all()) == [group.adviser]


@pytest.mark.parametrize(("advice", "is_shown"), [("first", True), ("never", False)])
def test_other_groups_see_the_machine_first_or_never(advice, is_shown):
    visitor = Visitor.joined(assisted(advice))
    assert ("37 times" in visitor.page()) == ("advice" in visitor.answer()["trial"]) == is_shown
    assert bool(Judge.objects.get(kind="listener").adviser) == is_shown


def test_where_advice_comes_first_catch_trials_have_it_too():
    trial_set, catch = make_trial_set(1, seconds=0.5), other_set(1)
    adviser = make_judge(trial_set, [math.log(37)], name="Outside", uploaded=True)
    settings = {"advice": "first", "adviser": adviser, "catch_set": catch, "catch_trials": 1}
    make_judge(catch, [1.0], name="Another machine", uploaded=True)
    with pytest.raises(ValidationError, match="would stand out"):
        opened(trial_set=trial_set, **settings)
    make_judge(catch, [math.log(37)], name="Outside", uploaded=True)
    visitor = Visitor.joined(opened(trial_set=trial_set, **settings))
    first = visitor.trial["advice"]
    assert "37 times" in first["detail"] and visitor.answer()["trial"]["advice"] == first


def test_evidence_follows_its_side_when_the_sides_are_swapped(monkeypatch):
    evidence = Evidence(-2.0, "", [Stretch(0, 5, 1.0), Stretch(65, 70, -3.0)], [Stretch(10, 15, -1.0)])
    monkeypatch.setattr("hasr.listening.showing.advice", lambda judge, trial: evidence)
    visitor = Visitor.joined(assisted("first"))
    plan = visitor.listener.plan.copy()
    plan["swapped"] = True
    Listener.objects.update(packed_plan=plan.tobytes())
    visitor.page()
    assert (
        visitor.trial["advice"]["where"] == "The voices are least alike at 0:10–0:15 in A and 1:05–1:10 in B."
    )
    assert [len(side) for side in visitor.trial["advice"]["marks"]] == [1, 2]


def test_a_study_cannot_open_without_advice_on_every_trial():
    trial_set = make_trial_set(2, seconds=0.5)
    with pytest.raises(ValidationError, match="needs a machine"):
        opened(trial_set=trial_set, advice="after")
    with pytest.raises(ValidationError, match="has not scored 1"):
        opened(trial_set=trial_set, advice="after", adviser=make_judge(trial_set, [1.0, None]))


@pytest.mark.parametrize(
    ("llr", "headline", "detail"),
    [
        (None, "no opinion", "what you hear"),
        (0.5, "no real support", "about as likely"),
        (math.log(3), "weak support for the same speaker", "about 3 times as likely from one speaker"),
        (
            -math.log(1234),
            "finds strong support for different speakers",
            "about 1,200 times as likely from two",
        ),
        (5000.0, "very strong support for the same", "over 1,000,000 times"),
    ],
)
def test_evidence_is_worded_as_strength_of_support(llr, headline, detail):
    assert headline in describe_evidence(llr)[0] and detail in describe_evidence(llr)[1]


def test_a_team_answers_alone_and_then_once_together(researcher):
    group = opened(2, joining="invitation")
    Exposure.note(group.study.trial_set, researcher.pk, "read its report")
    one = Visitor.following(places.invite(group, "First member", "Site 1"))
    two = Visitor.following(places.invite(group, "Second member", "site 1", researcher))
    one.answer_all("same", 5, notes="same lisp")
    assert "Still answering: Second member" in one.page()
    assert "lisp" not in two.page()
    two.answer_all("different", 1)

    one.post(step="method", method="We argue.")
    two.page()
    assert two.trial["members"] == [
        {"name": "First member", "answer": "the same speaker, confidence 5 of 5", "notes": "same lisp"},
        {"name": "Second member", "answer": "different speakers, confidence 1 of 5", "notes": ""},
    ]
    assert one.answer("same", 2)["accepted"] and not two.answer("different", 2)["accepted"]
    two.answer("different", 3)
    two.post(step="method", method="We argue, then vote.")
    team = Judge.objects.get(kind="team")
    assert sorted(scores(team).values()) == [-2.5, 1.5]
    assert (team.name, team.provenance["Method"], team.unblinded) == (
        "Team Site 1",
        "We argue, then vote.",
        True,
    )
    assert [judge.attributes["site"] for judge in Judge.objects.all()] == ["Site 1"] * 3


def test_a_team_goes_on_without_an_excluded_member_who_cannot_then_answer_for_it():
    group = opened(1, joining="invitation")
    one = Visitor.following(places.invite(group, "Present", "Site"))
    absent = Visitor.following(places.invite(group, "Absent", "Site"))
    one.answer()
    exclusion.exclude(absent.listener, "left the lab", None)
    assert "Now answer as Team Site" in one.page()
    absent.answer()
    assert "Team Site" not in absent.page()
