import pytest
from django.core import serializers

from engine.audio import headphones
from hasr.accounts.models import Change
from hasr.listening import places
from hasr.listening.exports import approval_list
from hasr.listening.models import Listener, Response
from hasr.listening.stages import headphone_seed
from hasr.listening.studies import publish_consent
from hasr.listening.views import entrance
from hasr.trials.models import Judge, Judgement
from tests.listening.visitor import Visitor, opened

pytestmark = pytest.mark.django_db
PANEL_ID = "5f1a2b3c4d5e6f7a8b9c0d1e"


def with_consent(group, text="May we keep your answers?"):
    publish_consent(group.study, text, None)
    group.study.refresh_from_db()
    return group


def test_a_double_click_on_start_takes_one_place():
    group = opened(joining="prolific")
    first, second = Visitor(group), Visitor(group)  # the first reply's cookie never arrived
    first.join(PANEL_ID, nonce="from-one-page")
    second.join(PANEL_ID, nonce="from-one-page")
    assert first.listener == second.listener == Listener.objects.get()


def test_a_prolific_id_is_no_password_but_the_personal_link_is():
    group = opened(joining="prolific")
    owner = Visitor.joined(group, PANEL_ID)
    owner.answer()
    impostor = Visitor(group)
    page = impostor.join(PANEL_ID.upper())
    assert "already started" in page
    assert owner.listener.secret not in page + str(impostor.client.cookies)
    assert owner.listener.personal_path in owner.client.get(owner.home + "place/").text
    assert Visitor.following(owner.listener).trial == owner.trial


def test_a_prolific_id_joins_one_group_of_a_study():
    group = opened(joining="prolific")
    Visitor.joined(group, PANEL_ID)
    assert "already started" in Visitor(group.study.groups.create(name="B", joining="prolific")).join(
        PANEL_ID
    )


def test_another_prolific_id_in_the_same_browser_is_another_listener():
    visitor = Visitor.joined(opened(joining="prolific"), PANEL_ID)
    visitor.join("housemate")
    assert list(Listener.objects.order_by("pk").values_list("label", flat=True)) == [PANEL_ID, "housemate"]


@pytest.mark.parametrize("panel_id", ["", "{{%PROLIFIC_PID%}}", "=1+1", "x" * 65])
def test_a_prolific_link_needs_a_real_id(panel_id):
    assert "id is missing" in Visitor(opened(1, joining="prolific")).join(panel_id)
    assert not Listener.objects.exists()


def test_each_exit_gives_its_own_code_and_the_excluded_are_still_approved():
    group = with_consent(opened(1, joining="prolific", places=2, least_median_seconds=60))
    assert f"cc={group.declined_code}" in Visitor(group).join("shy", decline=1)
    assert not Listener.objects.exists()
    leaver, hasty = Visitor.joined(group, "leaver"), Visitor.joined(group, "hasty")
    assert f"cc={group.stopped_code}" in Visitor(group).join("late", consent=1)
    assert group.finished_code not in hasty.page()
    assert f"cc={group.withdrawn_code}" in leaver.post("withdraw/", confirm="on")
    hasty.answer()
    assert f"cc={group.finished_code}" in hasty.page()
    assert hasty.listener.excluded_because
    assert approval_list(group) == ["hasty"]


def test_only_the_invited_can_join_an_invited_group():
    group = opened(joining="invitation")
    assert "by invitation" in Visitor(group).join()
    visitor = Visitor.following(places.invite(group, "Dr Private"))
    visitor.answer()
    assert "Private" not in serializers.serialize("json", [Judge.objects.get()])


def test_joins_from_one_address_are_limited(monkeypatch):
    monkeypatch.setattr(entrance, "JOINS_A_MINUTE", 2)
    monkeypatch.setattr("hasr.accounts.rates.current_minute", lambda: 1)
    group = opened(1)
    assert ["Too many" in Visitor(group).join() for _ in range(3)] == [False, False, True]
    assert Listener.objects.count() == 2


def test_a_new_consent_text_must_be_agreed_before_the_next_trial():
    group = with_consent(opened())
    visitor = Visitor.joined(group)
    with_consent(group, "And publish them?")
    assert visitor.answer() == {"accepted": True, "trial": None}
    assert "And publish them?" in visitor.post(consent=1)  # agreeing to the old text is not enough
    assert "And publish them?" in Visitor(group).join(consent=1)
    visitor.post(consent=2)
    assert visitor.trial["heading"] == "Pair 2 of 4"
    assert [version for version, _ in Listener.objects.get().consents] == [1, 2]


def test_answers_to_questions_become_attributes():
    visitor = Visitor.joined(opened(1, asks_questions=True, checks_volume=True))
    answers = {"step": "questions", "question_1": " welsh ", "question_2": "No", "question_3": "Some study"}
    assert "valid choice" in visitor.post(**answers | {"question_2": "Perhaps"})
    assert "Set your volume" in visitor.post(**answers)
    visitor.post(step="volume")
    visitor.answer()
    given = {"native language": "Welsh", "hearing": "No", "experience": "Some study"}
    assert Judge.objects.get().attributes.items() >= given.items()


def headphone_answers(visitor, wrong):
    targets = headphones.targets(headphone_seed(visitor.listener))
    choices = [target % 3 + 1 for target in targets[:wrong]] + targets[wrong:]
    return {"step": visitor.listener.turn} | {f"round_{n}": choice for n, choice in enumerate(choices, 1)}


def test_the_headphone_check_needs_six_of_six_and_gives_a_second_try():
    visitor = Visitor.joined(opened(1, checks_headphones=True))
    first_seed, nearly = headphone_seed(visitor.listener), headphone_answers(visitor, wrong=1)
    assert "one more try" in visitor.post(**nearly)
    assert "one more try" in visitor.post(**nearly)  # a double click does not use up the second
    assert headphone_seed(visitor.listener) != first_seed
    visitor.post(**headphone_answers(visitor, wrong=0))
    assert visitor.trial and visitor.listener.headphone_marks == [5, 6]


def test_failing_the_headphone_check_twice_ends_the_visit():
    group = opened(1, checks_headphones=True, joining="prolific", places=1)
    visitor = Visitor.joined(group, PANEL_ID)
    visitor.post(**headphone_answers(visitor, wrong=6))
    assert group.screened_code in visitor.post(**headphone_answers(visitor, wrong=1))
    assert not visitor.listener.plan.size and not places.is_full(group)


def test_withdrawal_erases_one_listeners_data_and_no_other():
    group = opened(joining="prolific", asks_questions=True, questions="town | Where?", expert_tools=True)
    leaver, stayer = Visitor.joined(group, PANEL_ID), Visitor.joined(group, "stayer")
    for visitor, town in (leaver, "Llanelli"), (stayer, "Bath"):
        visitor.post(step="questions", question_1=town)
        visitor.answer(notes=f"as in {town}")
    leaver.post("withdraw/")
    assert Judge.objects.count() == 2  # not confirmed

    leaver.post("withdraw/", confirm="on")
    rows = [row for model in (Listener, Response, Judge, Change) for row in model.objects.all()]
    stored = serializers.serialize("json", rows)
    assert "Bath" in stored and "Llanelli" not in stored and PANEL_ID not in stored
    assert Judgement.objects.get().judge == stayer.listener.judge
    assert "already started" in Visitor(group).join(PANEL_ID)


def test_a_shared_computer_is_handed_to_the_next_person():
    visitor = Visitor.joined(opened(1))
    visitor.answer()
    visitor.post("leave/")
    visitor.join()
    visitor.answer()
    assert Judge.objects.count() == 2
