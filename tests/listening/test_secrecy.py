"""A listener can learn nothing of the key, of the files or of a machine's score before its time."""

import re

import pytest
from django.core.exceptions import ValidationError
from django.db import transaction
from django.test import Client

from hasr.corpus.models import Recording
from hasr.listening import places
from hasr.listening.models import Study
from hasr.listening.secrecy import once_revealed, secret_trials, shared_trials
from hasr.listening.studies import move, save_group
from hasr.listening.urls import for_listeners
from hasr.trials.models import Judgement, Key, Trial
from tests.factories import make_audio, make_judge, make_trial_set
from tests.listening.visitor import Visitor, opened, other_set

pytestmark = pytest.mark.django_db
STRETCH = "start=0&end=0.5&columns=40&top=4000&window=wide"
VIEWS = ["", "?band=telephone"]
VIEWS += [f"?view={view}&{STRETCH}" for view in ("waveform", "spectrum", "spectrogram", "detail")]


class RecordingClient(Client):
    def __init__(self):
        super().__init__()
        self.seen, self.routes = [], set()

    def request(self, **request):
        response = super().request(**request)
        body = response.getvalue()
        if not response.streaming:
            body = re.sub(rb'(csrfmiddlewaretoken|nonce)" value="\w+', b"", body)
        self.seen.append(
            f"{request['PATH_INFO']} {response.status_code} {_headers(response)}".encode() + body
        )
        self.routes.add(response.resolver_match.url_name)
        return response


def _headers(response):
    return sorted((name, value) for name, value in response.items() if name != "Expires")


def everything_fetched(listener):
    """By one listener, on every route, from the invitation to withdrawal. Their own doing is rolled back."""
    visitor = Visitor(listener.group, client := RecordingClient())
    with transaction.atomic():
        client.get(listener.personal_path, follow=True)
        visitor.post(consent=0)
        for path in ("volume/", f"headphones/{listener.turn}/0/", "place/"):
            client.get(visitor.home + path)
        while visitor.trial:
            for url in visitor.trial["audio"]:
                for view in VIEWS:
                    assert client.get(url + view).status_code == 200
            client.post(visitor.home + "draft/", {"turn": visitor.trial["turn"], "notes": "hm"})
            client.get(visitor.home + "state/")
            visitor.page()
            visitor.answer(seconds=0)
        visitor.page()
        assert Judgement.objects.filter(judge__kind="listener").count() >= 4
        visitor.post("withdraw/", confirm="on")
        visitor.post("leave/")
        transaction.set_rollback(True)
    assert client.routes == {route.name for route in for_listeners} | {"resume"}
    return client.seen


@pytest.mark.parametrize(("advice", "expert_tools"), [("never", True), ("after", False)])
def test_nothing_that_a_listener_can_fetch_holds_or_depends_on_the_key(advice, expert_tools):
    trial_set = make_trial_set(4, seconds=0.5, name="Mostly impostors")
    settings = {"catch_set": other_set(2), "most_catch_errors": 0, "counterbalances": True}
    settings["expert_tools"] = expert_tools
    adviser = make_judge(trial_set, [1.0, 2.0, -3.0, 4.0])
    group = opened(trial_set=trial_set, joining="invitation", advice=advice, adviser=adviser, **settings)
    listener = places.invite(group, "Reader")
    seen = everything_fetched(listener)

    everything = b"\n".join(seen).lower()
    secrets = {
        trial_set.name,
        *Trial.objects.values_list("name", flat=True),
        "etag",
        "last-modified",
        "filename",
    }
    secrets.update(*Recording.objects.values_list("name", "speaker", "session", "audio"))
    assert [secret for secret in secrets if secret.lower().encode() in everything] == []

    for key in Key.objects.all():
        Key.objects.filter(pk=key.pk).update(packed_answers=(1 - key.answers).tobytes())
    Recording.objects.update(speaker="someone else")
    assert everything_fetched(listener) == seen


def test_a_recording_that_comes_up_again_has_a_new_address():
    trial_set = make_trial_set(3, seconds=0.5)
    Trial.objects.update(test=trial_set.trials()[0].test)
    visitor, addresses = Visitor.joined(opened(trial_set=trial_set)), set()
    while visitor.trial:
        addresses.add(visitor.trial["audio"][1])
        visitor.answer()
    assert len(addresses) == 3


def test_a_trial_is_secret_while_a_study_of_it_is_open_or_paused():
    study = opened(1).study
    scored = {study.trial_set.trials().get().pk}
    other_set(1)
    for state, secret in ("paused", scored), ("closed", set()), ("open", scored):
        move(study, state, None)
        assert secret_trials(Trial.objects.all()) == secret


@pytest.mark.parametrize(
    ("change", "shared"),
    [
        ({}, True),
        ({"start": 5, "end": 12}, True),
        ({"start": 10, "end": 20}, False),
        ({"channel": 1}, False),
        ("degraded", True),
        ("mirrored", True),
    ],
)
def test_the_same_pair_is_known_in_another_set(change, shared):
    scored, copy = make_trial_set(1, seconds=0.5), make_trial_set(1, seconds=0.5)
    Recording.objects.update(channel=0, start=0, end=10)
    trial = copy.trials().get()
    if change == "degraded":
        change = {"origin": trial.test.audio_id, "audio": make_audio(99, 0.5), "start": 50, "end": 60}
    elif change == "mirrored":
        [enrol] = trial.enrol_recordings()
        change = {"audio": enrol.audio}
        Recording.objects.filter(pk=enrol.pk).update(audio=trial.test.audio)
    Recording.objects.filter(pk=trial.test_id).update(**change)
    assert shared_trials(copy.trials(), [scored.trials()]) == ({trial.pk} if shared else set())


def test_practice_cannot_use_the_studys_own_pairs():
    with pytest.raises(ValidationError, match="pairs that this study scores"):
        opened(practice_set=make_trial_set(4, seconds=0.5))
    assert not Study.objects.exists()


def test_practice_cannot_begin_on_trials_that_are_being_scored():
    scored = opened(trial_set=other_set()).study.trial_set
    with pytest.raises(ValidationError, match="another open or paused study"):
        opened(practice_set=scored)
    running = opened()
    running.practice_set = scored
    with pytest.raises(ValidationError, match="another open or paused study"):
        save_group(running)
    running.refresh_from_db()
    assert running.practice_set is None


def test_scoring_cannot_begin_on_trials_that_are_being_practised():
    practising = opened(practice_set=other_set())
    with pytest.raises(ValidationError, match="reveals trials that this study scores"):
        opened(trial_set=other_set())
    Visitor.joined(practising).answer()
    move(practising.study, "closed", None)
    assert once_revealed(opened(trial_set=other_set()).study) == 1
    with pytest.raises(ValidationError, match="another open or paused study"):
        move(practising.study, "open", None)


def test_practice_gives_feedback_after_the_answer_and_no_judgement():
    visitor = Visitor.joined(opened(1, practice_set=other_set(2), practice_trials=2))
    told = {}
    for number in (1, 2):
        assert visitor.trial["heading"] == f"Practice {number} of 2" and "feedback" not in visitor.trial
        position = Trial.objects.get(pk=visitor.listener.current.trial_id).position
        told[position] = visitor.answer("same")["trial"]["feedback"]
        visitor.answer()
    assert told == {0: "Right: it was the same speaker.", 1: "Not this time: it was different speakers."}
    assert visitor.trial["heading"] == "Pair 1 of 1"
    assert not Judgement.objects.exists()
