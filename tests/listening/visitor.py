"""A listener's browser without the browser."""

import json
import re

from django.test import Client

from hasr.listening.models import Listener
from hasr.listening.studies import open_study
from hasr.trials.models import Judgement
from tests.factories import make_audio, make_trial_set


def opened(size=4, trial_set=None, **settings):
    return open_study(trial_set or make_trial_set(size, seconds=0.5), **{"required_seconds": 0, **settings})


def other_set(size=4, name="Other set", first_seed=1000):
    """With sounds of its own: the factory gives every set the same ones."""
    trial_set = make_trial_set(size, seconds=0.5, name=name)
    for trial in trial_set.trials():
        for side, recording in enumerate([*trial.enrol_recordings(), trial.test]):
            recording.audio = make_audio(first_seed + 2 * trial.position + side, 0.5)
            recording.save()
    return trial_set


def scores(judge):
    return dict(Judgement.objects.filter(judge=judge).values_list("trial__position", "score"))


class Visitor:
    def __init__(self, group, client=None):
        self.client = client or Client()
        self.home = group.join_path
        self.trial = None

    @classmethod
    def joined(cls, group, panel_id="", client=None):
        visitor = cls(group, client)
        visitor.join(panel_id, consent=group.study.consent_version)
        return visitor

    @classmethod
    def following(cls, listener):
        visitor = cls(listener.group)
        visitor.client.get(listener.personal_path)
        visitor.post(consent=listener.group.study.consent_version)
        return visitor

    @property
    def listener(self):
        return Listener.objects.get(secret=self.client.cookies[f"listener-{self.home.split('/')[2]}"].value)

    def join(self, panel_id="", **fields):
        query = f"?PROLIFIC_PID={panel_id}" if panel_id else ""
        return self._read(self.client.post(self.home + query, fields, follow=True))

    def page(self):
        return self._read(self.client.get(self.home, follow=True))

    def post(self, path="", **fields):
        return self._read(self.client.post(self.home + path, fields, follow=True))

    def answer(self, decision="same", confidence=3, **fields):
        fields = {"turn": self.trial["turn"], "decision": decision, "confidence": confidence, **fields}
        reply = self.client.post(self.home + "answer/", fields).json()
        self.trial = reply.get("trial", self.trial)
        return reply

    def answer_all(self, *arguments, **fields):
        while self.trial:
            assert self.answer(*arguments, **fields)["accepted"]

    def _read(self, response):
        state = re.search(r'<script id="state"[^>]*>(.*?)</script>', response.text)
        self.trial = json.loads(state[1]) if state else None
        return response.text
