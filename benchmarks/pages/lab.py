"""An installation with one of everything, and a client for each kind of visitor."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import islice

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import resolve

from engine.evaluation.selection.plan import Plan
from engine.recording import Recording
from hasr.accounts.models import User
from hasr.accounts.passwords import password_link
from hasr.corpus.storing import store_collection
from hasr.listening import places
from hasr.listening.answering import Answer, give_answer
from hasr.listening.assignment import assign
from hasr.listening.game.choosing import start_game
from hasr.listening.models import Group, Listener, Response
from hasr.listening.studies import open_study
from hasr.machines.models import TrainedModel
from hasr.machines.running import start_run
from hasr.machines.shelf import starter
from hasr.reports.api import entries, tokens
from hasr.reports.api.models import Token
from hasr.reports.bundle.jobs import start_bundle
from hasr.reports.results.filters import Filters
from hasr.selection.hiding import start_hiding
from hasr.selection.ranking import start_selection
from hasr.trials import judging
from hasr.trials.building import create_trial_set
from hasr.trials.importing import uploads
from hasr.trials.importing.choices import Choices
from hasr.trials.keys import current_answers
from hasr.trials.models import Upload

HEARD = [[[0.0, 4.0]], [[0.0, 4.0]]]


def build_lab(
    recordings: Sequence[Recording], listeners: int, finish_jobs: Callable[[], object]
) -> tuple[dict[str, object], dict[str, Client]]:
    """One trial for each recording but four, which are the game's. Gives the things and the clients."""
    admin = User.objects.create(username="admin", role=User.Role.ADMIN)
    researcher = User.objects.create(username="researcher", role=User.Role.RESEARCHER)
    collection = store_collection("Corpus", recordings)
    *scored, a, b, c, d = collection.recordings.order_by("pk")
    pairs = [([one], other) for one, other in zip(scored, scored[1:] + scored[:1], strict=True)]
    trial_set = create_trial_set(
        "Trials", pairs, [int(one.speaker == other.speaker) for (one,), other in pairs]
    )
    game = start_game(create_trial_set("For the room", [([a], b), ([c], d)], [1, 0]), 2, hardest=False)

    run = start_run(trial_set, starter("eigenchannel"))
    model = TrainedModel.objects.create(
        name="Own", system=run.model.system, content_hash=run.model.content_hash
    )
    plan = Plan("random", same=len(pairs) // 8, different=len(pairs) // 4, session_pairs_once=False)
    selection = start_selection("Selection", collection, plan, None, with_excerpts=True)
    hidden = start_hiding(trial_set, 2 * len(pairs))
    upload = Upload.objects.create(kind="scores", trial_set=trial_set, choices=asdict(Choices(name="Scores")))
    rows = "".join(f"{one.name},{other.name},{row % 7 - 3}\n" for row, ((one,), other) in enumerate(pairs))
    uploads.receive(upload, [SimpleUploadedFile("scores.csv", f"enrol,test,score\n{rows}".encode())])
    uploads.start(upload, commit=False)

    group, other_group, checked_group = (
        open_study(trial_set, admin, required_seconds=0, checks_headphones=checks)
        for checks in (False, False, True)
    )
    panel = [_simulate(group, number) for number in range(listeners)]
    listener, other, at_check = (places.join(each, "visitor") for each in (group, other_group, checked_group))
    assign(listener)
    assign(other)
    finish_jobs()
    bundle = start_bundle(trial_set, Filters(), researcher)
    finish_jobs()

    results_token = Token(owner=researcher, name="Notebook")
    blind_token = Token(owner=admin, name="Site", entry=entries.enter(trial_set, "Site", "machine", "llr"))
    clients = {
        "stranger": _client(),
        "admin": _client(user=admin),
        "researcher": _client(user=researcher),
        "listener": _client(listener.personal_path),
        "listener of another study": _client(other.personal_path),
        "listener at the headphone check": _client(at_check.personal_path),
        "voter": _client(f"/play/{game.code}/"),
        "results token": _client(secret=tokens.issue(results_token, admin)),
        "blind token": _client(secret=tokens.issue(blind_token, admin)),
    }
    stored = {
        **{"user": researcher, "job": bundle, "collection": collection, "recording": scored[0]},
        **{"set": trial_set, "trial": trial_set.trials()[0], "judge": panel[0].judges().get()},
        **{"upload": upload, "model": model, "run": run, "hidden": hidden, "game": game},
        **{"selection": selection, "candidate": selection.candidates.all()[0]},
        **{"study": group.study, "group": group, "listener": panel[0]},
        **{"results_token": results_token, "blind_token": blind_token},
    }
    newcomer = User.objects.create(username="newcomer", role=User.Role.RESEARCHER)
    user_code, password_token = resolve(password_link(newcomer)).kwargs.values()
    things = {name: thing.pk for name, thing in stored.items()} | {
        **{"entrance": group.token, "ticket": listener.ticket, "check_entrance": checked_group.token},
        **{"turn": at_check.turn, "secret": places.invite(open_study(trial_set), "Invited").secret},
        **{"user_code": user_code, "password_token": password_token, "code": game.code},
        **{"view": "trials", "format": "svg", "one": 1, "side": "enrol"},
    }
    finish_jobs()
    return things, clients


def _client(link: str = "", user: User | None = None, secret: str = "") -> Client:
    client = Client(headers={"Host": "localhost"} | ({"Authorization": f"Bearer {secret}"} if secret else {}))
    if user:
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    if link:
        client.get(link)
    return client


def _simulate(group: Group, number: int) -> Listener:
    """The first answer goes the usual way, which makes the judge. The rest are written in bulk."""
    listener = places.join(group, str(number))
    assign(listener)
    give_answer(listener, Answer(True, 0.5, HEARD))
    judge = listener.judges().get()
    trial_set, random = group.study.trial_set, np.random.default_rng(number)
    heard = 2 * current_answers(trial_set) - 1 + random.normal(0, 1.5, trial_set.size)
    scores = dict(
        zip(
            trial_set.trials().values_list("pk", flat=True),
            np.clip(np.floor(heard), -5, 4) + 0.5,
            strict=True,
        )
    )
    responses = Response.objects.bulk_create(
        Response(
            listener=listener,
            position=position,
            trial_id=trial_id,
            purpose=purpose,
            swapped=swapped,
            said_same=bool(scores[trial_id] > 0),
            score=float(scores[trial_id]),
            seconds=random.uniform(10, 60),
            heard=HEARD,
        )
        for position, (trial_id, purpose, swapped) in islice(enumerate(listener.plan.tolist()), 1, None)
    )
    judging.add_judgements(
        judge,
        (
            judging.Answer(one.trial_id, one.said_same, one.score, "", 0, one.seconds, one.seconds / 2)
            for one in responses
        ),
    )
    listener.judges().update(simulated=True)
    places.change(listener, position=len(listener.plan), outcome=Listener.Outcome.FINISHED)
    return listener
