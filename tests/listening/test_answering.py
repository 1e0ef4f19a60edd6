import json
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from hasr.corpus.playback import wav_file
from hasr.listening.answering import Answer, give_answer
from hasr.listening.models import Group, Listener, Response, Study
from hasr.listening.studies import move
from hasr.listening.views.cookies import with_secret
from hasr.trials.models import Exposure, Judge, Judgement, Trial
from tests.conftest import signed_in
from tests.factories import make_trial_set
from tests.listening.visitor import Visitor, opened, scores

pytestmark = pytest.mark.django_db


def let_pass(seconds):
    Listener.objects.update(released=F("released") - timedelta(seconds=seconds))


def sound(client, url):
    return client.get(url, headers={"Range": "bytes=0-"})


def test_an_admin_opens_a_study_and_a_listener_answers_every_trial(admin_client):
    trial_set = make_trial_set(3)
    page = admin_client.post("/studies/new/", {"trial_set": trial_set.pk}, follow=True)
    group = Group.objects.get()
    assert f"http://testserver{group.join_path}" in page.text
    assert "Links work only on this computer" in page.text

    visitor = Visitor(group)
    assert "Start" in visitor.page()
    assert not Listener.objects.exists()  # a chat program that fetches the link takes no place
    visitor.join()
    expected = {}
    for decision, confidence, score in [("same", 5, 4.5), ("different", 1, -0.5), ("different", 3, -2.5)]:
        expected[Trial.objects.get(pk=visitor.listener.current.trial_id).position] = score
        let_pass(30)
        assert visitor.answer(decision, confidence, heard="[[[0, 2]], [[0, 2]]]", seconds=12.5)["accepted"]

    assert "Thank you" in visitor.page()
    judge = Judge.objects.get()
    assert scores(judge) == expected
    assert (judge.kind, judge.score_kind, judge.unblinded) == ("listener", "ordinal", False)
    assert judge.attributes == {"study": "Test set, study 1", "group": "Listeners"}
    assert set(judge.judgements.values_list("seconds", "listened_seconds")) == {(12.5, 4.0)}


def test_a_repeated_answer_changes_nothing_and_is_told_what_is_due():
    visitor = Visitor.joined(opened())
    first_turn = visitor.trial["turn"]
    due = visitor.answer("same", 5)["trial"]
    assert visitor.answer("different", 1, turn=first_turn) == {"accepted": False, "trial": due}
    assert Judgement.objects.get().score == 4.5
    visitor.page()
    assert visitor.trial == due


def test_of_two_requests_that_both_read_the_turn_only_one_is_stored():
    visitor = Visitor.joined(opened())
    one, other = visitor.listener, visitor.listener
    assert give_answer(one, Answer(True, 1.5, [[], []]))
    assert not give_answer(other, Answer(False, -1.5, [[], []]))
    assert (Judgement.objects.get().score, Response.objects.count(), visitor.listener.position) == (1.5, 1, 1)


def test_audio_is_served_only_to_its_listener_and_only_for_the_current_trial():
    group = opened()
    visitor, neighbour = Visitor.joined(group), Visitor.joined(group)
    trial = Trial.objects.get(pk=visitor.listener.current.trial_id)
    a, b = visitor.trial["audio"]
    assert sound(visitor.client, a).content == wav_file(trial.enrol_recordings()).read_bytes()
    assert sound(visitor.client, b).content == wav_file([trial.test]).read_bytes()
    assert sound(neighbour.client, a).status_code == sound(Client(), a).status_code == 404
    visitor.answer()
    assert sound(visitor.client, a).status_code == 404


def test_a_cookie_opens_no_other_group():
    visitor, other = Visitor.joined(opened()), opened()
    visitor.client.cookies[f"listener-{other.token}"] = visitor.listener.secret
    assert visitor.client.get(other.join_path + "state/").status_code == 403


@pytest.mark.parametrize(
    "fields",
    [
        {"decision": ""},
        {"confidence": 0},
        {"confidence": "2.5"},
        {"seconds": "nan"},
        {"seconds": -1},
        {"heard": "{"},
        {"heard": "[[]]"},
        {"heard": "[[[0, NaN]], []]"},
        {"heard": "[[[0, null]], []]"},
        {"heard": "[[[0, 1" + "0" * 400 + "]], []]"},
        {"heard": "[" * 5000},
        {"notes": "x" * 20_001},
    ],
    ids=lambda fields: str(fields)[:30],
)
def test_a_bad_answer_is_refused_and_the_trial_stays(fields):
    visitor = Visitor.joined(opened(1))
    assert visitor.answer(**fields)["error"]
    assert not Response.objects.exists()
    assert visitor.answer()["accepted"]


def test_each_side_must_be_heard_for_as_long_as_the_admin_asks():
    visitor = Visitor.joined(opened(trial_set=make_trial_set(1, seconds=8), required_seconds=5))
    enough = json.dumps([[[0, 3], [2, 5]], [[1, 7]]])
    assert "recording A" in visitor.answer(heard=enough)["error"]  # claimed sooner than it could be played
    let_pass(60)
    assert "recording B" in visitor.answer(heard=json.dumps([[[0, 5]], [[0, 3], [0, 3]]]))["error"]
    assert visitor.answer(heard=enough, seconds=9999)["accepted"]
    response = Response.objects.get()
    assert response.heard == [[[0, 5]], [[1, 7]]]
    assert 60 <= response.seconds < 9999


def test_a_recording_shorter_than_the_requirement_need_only_be_heard_through():
    visitor = Visitor.joined(opened(1, required_seconds=30))
    let_pass(2)
    assert visitor.answer(heard="[[[0, 0.2]], [[0, 0.5]]]")["error"]
    assert visitor.answer(heard="[[[0, 0.48]], [[0, 0.5]]]")["accepted"]


def test_a_pause_keeps_the_answer_in_flight_and_releases_no_more():
    group = opened()
    visitor = Visitor.joined(group)
    move(group.study, Study.State.PAUSED, None)
    assert visitor.answer() == {"accepted": True, "trial": None}
    assert "paused" in visitor.page()
    assert "paused" in Visitor(group).join()
    move(group.study, Study.State.OPEN, None)
    visitor.page()
    assert visitor.trial["heading"] == "Pair 2 of 4"


def test_a_closed_study_gives_no_audio_and_takes_no_answer():
    group = opened()
    visitor = Visitor.joined(group)
    move(group.study, Study.State.CLOSED, None)
    assert sound(visitor.client, visitor.trial["audio"][0]).status_code == 404
    assert visitor.answer() == {"accepted": False, "trial": None}
    assert "closed" in visitor.page()


def test_an_experts_log10_ratio_is_stored_as_a_natural_log():
    visitor = Visitor.joined(opened(1, scale="llr", expert_tools=True))
    for wrong in ("", "inf", "nan", "11", "2"):
        assert visitor.answer("different", llr=wrong)["error"]
    assert visitor.answer("different", llr="−1,5")["accepted"]
    judgement = Judgement.objects.get()
    assert (judgement.score, judgement.judge.score_kind) == (pytest.approx(-3.4538776), "llr")


def test_notes_reach_another_device_and_never_the_next_trial():
    visitor = Visitor.joined(opened(expert_tools=True))
    turn = visitor.trial["turn"]
    visitor.client.post(visitor.home + "draft/", {"turn": turn, "notes": "creaky </script> voice"})
    laptop = Visitor.following(visitor.listener)
    assert laptop.trial["draft"]["notes"] == "creaky </script> voice"
    laptop.answer(notes="creaky")
    visitor.client.post(visitor.home + "draft/", {"turn": turn, "notes": "late"})
    assert (Response.objects.get().notes, visitor.listener.draft) == ("creaky", {})


def test_whoever_sees_the_key_before_their_last_answer_is_unblinded(admin_user):
    group = opened(2)
    visitor = Visitor.joined(group, client=signed_in(admin_user))
    visitor.answer()
    assert not Judge.objects.get().unblinded
    Exposure.note(group.study.trial_set, admin_user.pk, "read its report")
    visitor.answer()
    assert Judge.objects.get().unblinded


def test_answers_and_audio_take_few_queries(django_assert_max_num_queries):
    visitor = Visitor.joined(opened())
    visitor.answer()
    with django_assert_max_num_queries(6):  # one read, three writes, and the transaction's two
        visitor.answer()
    sound(visitor.client, visitor.trial["audio"][0])
    with django_assert_max_num_queries(2):
        sound(visitor.client, visitor.trial["audio"][0])


def test_the_compiled_lookup_reads_what_the_orm_reads():
    visitor = Visitor.joined(opened(hourly_pay=9.5))
    visitor.client.post(visitor.home + "draft/", {"turn": visitor.trial["turn"], "notes": "é"})

    def values(listener):
        rows = listener, listener.group, listener.group.study
        return [getattr(row, field.attname) for row in rows for field in row._meta.concrete_fields]

    assert values(with_secret(visitor.listener.secret)) == values(visitor.listener)
