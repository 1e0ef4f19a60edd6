import pytest
from django.test import Client

from hasr.listening.game.choosing import start_game
from hasr.listening.models import Game, Study, Vote
from hasr.trials.models import Exposure, Judgement, Key, TrialSet
from tests.factories import make_judge, make_trial_set


@pytest.fixture
def trial_set(db):
    return make_trial_set(6, seconds=0.5)


def game_on(trial_set, *positions):
    game = Game.objects.create(trial_set=trial_set)
    for number, position in enumerate(positions, 1):
        game.rounds.create(number=number, trial=trial_set.trials()[position])
    return game


def phone_in(game):
    phone = Client()
    phone.get(f"/play/{game.code}/")
    return phone


def vote(phone, game, choice, number=1):
    return phone.post(f"/play/{game.code}/ballot/", {"round": number, "vote": choice})


def press(admin_client, game, button, number=1):
    return admin_client.post(f"/games/{game.pk}/{number}/", {button: ""}, follow=True).text


def positions(game):
    return sorted(game.rounds.values_list("trial__position", flat=True))


def test_the_hardest_of_each_kind_are_played(trial_set, admin_client, run_jobs):
    make_judge(trial_set, [1, -1, -1, -1, 1, 1])
    make_judge(trial_set, [-1, -1, -1, 1, 1, 1])
    for _ in range(3):
        make_judge(trial_set, [-1, 1, 1, -1, 1, -1], excluded_because="too fast")
    admin_client.post("/games/", {"set": trial_set.pk, "pairs": 2, "hardest": "on"})
    assert positions(Game.objects.get()) == [2, 5]
    assert run_jobs().state == "done"


def test_only_members_with_an_answer_and_audio_are_played(trial_set):
    small = TrialSet.objects.create(name="Small", parent=trial_set, size=4)
    small.members.set(trial_set.trials()[:4])
    Key.objects.create(trial_set=trial_set, version=2, packed_answers=bytes([1, 0, 255, 0, 1, 0]))
    trial_set.trials()[3].enrolment.recordings.update(audio=None)
    assert positions(start_game(small, 50, hardest=False)) == [0, 1]


@pytest.mark.parametrize("state", ["open", "paused"])
def test_trials_that_a_study_is_scoring_are_left_out(trial_set, admin_client, state):
    small = TrialSet.objects.create(name="Small", parent=trial_set, size=4)
    small.members.set(trial_set.trials()[:4])
    Study.objects.create(name="Panel", trial_set=small, state=state)
    assert positions(start_game(trial_set, 50, hardest=False)) == [4, 5]
    assert "study is scoring it" in admin_client.post("/games/", {"set": small.pk, "pairs": 2}).text
    assert Game.objects.count() == 1


def test_a_study_that_opens_mid_game_stops_every_answer(trial_set, admin_client):
    game = game_on(trial_set, 0, 1)
    phone = phone_in(game)
    vote(phone, game, "same")
    assert "It was the same speaker" in press(admin_client, game, "reveal")
    assert "You were right" in phone.get(f"/play/{game.code}/").text

    Study.objects.create(name="Panel", trial_set=trial_set, state="open")
    for page in phone.get(f"/play/{game.code}/"), admin_client.get(f"/games/{game.pk}/"):
        assert not any(sign in page.text for sign in ("It was", "You were", 'class="answer"'))
    press(admin_client, game, "next")
    assert "cannot be revealed" in press(admin_client, game, "reveal", 2)
    assert not game.current_round().revealed
    assert "Withheld" in press(admin_client, game, "next", 2)
    assert "You got" not in phone.get(f"/play/{game.code}/").text


def test_until_the_reveal_pages_are_the_same_whatever_the_answer(trial_set, admin_client):
    game = game_on(trial_set, 0)
    phone = phone_in(game)

    def seen():
        return vote(phone, game, "same").text, admin_client.get(f"/games/{game.pk}/tally/").text

    before = seen()
    Key.objects.create(trial_set=trial_set, version=2, packed_answers=bytes(6))
    assert seen() == before
    projected = admin_client.get(f"/games/{game.pk}/").text
    assert not any(name in projected for name in ("speaker0", "enrol0", "probe0", "pair0", trial_set.name))
    assert not Exposure.objects.exists()
    assert "They were different speakers" in press(admin_client, game, "reveal")
    assert Exposure.objects.get().user.username == "admin"
    Exposure.objects.all().delete()
    admin_client.get(f"/games/{game.pk}/")
    assert Exposure.objects.get().how == "saw answers in a game"


def test_a_phone_has_one_vote_which_is_fixed_by_the_reveal(trial_set, admin_client):
    game = game_on(trial_set, 0, 1)
    phone = phone_in(game)
    for choice in "same", "same", "different":
        vote(phone, game, choice)
    vote(phone, game, "same", number=2)
    press(admin_client, game, "reveal")
    assert "You were fooled" in vote(phone, game, "same").text
    assert "No vote of yours" in vote(phone_in(game), game, "same").text
    assert list(Vote.objects.values_list("round__number", "said_same")) == [(1, False)]
    assert not Judgement.objects.exists()


def test_a_double_click_does_not_touch_the_next_pair(trial_set, admin_client):
    game = game_on(trial_set, 0, 1)
    for button in "next", "next", "reveal":
        press(admin_client, game, button)
    assert list(game.rounds.values_list("revealed", "finished")) == [(False, True), (False, False)]


def test_strangers_and_bad_votes_are_refused(trial_set, client, researcher_client):
    game = game_on(trial_set, 0)
    phone = phone_in(game)
    assert vote(client, game, "same").status_code == 403
    assert client.get("/play/nothing/").status_code == 404
    for choice, number in ("maybe", 1), ("same", "x"), ("same", "9" * 5000):
        assert vote(phone, game, choice, number).status_code == 400
    assert phone.get(f"/games/{game.pk}/1/a/").status_code == 302
    assert researcher_client.post(f"/games/{game.pk}/1/", {"reveal": ""}).status_code == 403
    assert not Vote.objects.exists()


def test_a_poll_with_no_news_is_two_queries(trial_set, django_assert_num_queries):
    game = game_on(trial_set, 0)
    phone = phone_in(game)
    with django_assert_num_queries(2):
        assert phone.get(f"/play/{game.code}/ballot/?shown=1-open").status_code == 204


def test_deleting_votes_takes_a_confirmation(trial_set, admin_client):
    game = game_on(trial_set, 0)
    vote(phone_in(game), game, "same")
    assert "with its votes" in admin_client.get("/games/").text
    assert admin_client.post(f"/games/{game.pk}/delete/").status_code == 400
    admin_client.post(f"/games/{game.pk}/delete/", {"confirm": "on"})
    assert not Game.objects.exists()
