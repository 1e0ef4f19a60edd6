"""Trial sets with simulated judges, written straight to the database."""

import math
from typing import Any

import numpy as np
from django.test import Client

from engine.evaluation.arrays import Floats
from hasr.accounts.models import User
from hasr.corpus.models import Collection, Recording
from hasr.trials.building import create_subset, create_trial_set
from hasr.trials.judging import Answer, save_judge
from hasr.trials.models import Judge, Judgement, TrialSet

SPEAKERS = 60


class SimulatedSet:
    """A third of the trials are same-speaker. Speakers repeat, and people find the same trials hard."""

    def __init__(self, size: int, seed: int = 0) -> None:
        self.random = random = np.random.default_rng(seed)
        speakers = max(SPEAKERS, round(size**0.5))
        collection = Collection.objects.create(name=f"Simulated {size}")
        mic, phone = (
            Recording.objects.bulk_create(
                Recording(
                    collection=collection,
                    name=f"{speaker}-{source}",
                    speaker=str(speaker),
                    sex="fm"[speaker % 2],
                    source=source,
                    speech_seconds=random.uniform(30, 150),
                    attributes={"native language": "Spanish" if speaker % 5 == 0 else "English"},
                )
                for speaker in range(speakers)
            )
            for source in ("mic", "phone")
        )
        self.is_same = np.arange(size) % 3 == 0
        enrol = random.integers(speakers, size=size)
        test = np.where(self.is_same, enrol, (enrol + 2 * random.integers(1, speakers // 2, size)) % speakers)
        pairs = [((mic[one],), phone[two]) for one, two in zip(enrol.tolist(), test.tolist(), strict=True)]
        self.trial_set = create_trial_set(f"Simulated {size:,}", pairs, self.is_same.astype(int).tolist())
        if 100 <= size <= 2000:
            create_subset(self.trial_set, "Small set", range(size // 10))
        self.trial_pks = np.array(self.trial_set.trials().values_list("pk", flat=True))
        self.truth = np.where(self.is_same, 1.0, -1.0)
        self.impression = 0.8 * self.truth + 0.8 * random.standard_normal(size)

    def add_machine(self, name: str, separation: float) -> Judge:
        noise = self.random.standard_normal(len(self.truth))
        self.advice = separation**2 / 2 * self.truth + separation * noise
        self.adviser = self._save(name, self.advice, kind="machine", score_kind="llr")
        return self.adviser

    def add_listeners(
        self, count: int, group: str = "Crowd", *, each: int | None = None, assisted: bool = False
    ) -> None:
        """`each` gives them balanced subsets of that many trials. The machine added last advises."""
        size = len(self.truth)
        deck = np.concatenate([self.random.permutation(size) for _ in range(count)])
        for number in range(count):
            heard = self._heard()
            if each:
                heard[np.isin(np.arange(size), deck[number * each :][:each], invert=True)] = np.nan
            attributes = {"group": group, "native language": ("English", "Polish", "Spanish")[number % 3]}
            common = {"kind": "listener", "score_kind": "ordinal", "attributes": attributes}
            unaided = self._save(f"{group} {number + 1}", _rated(heard), **common)
            if assisted:
                final = _rated(heard + 0.3 * self.advice)
                self._save(unaided.name, final, unaided=unaided, adviser=self.adviser, **common)

    def add_team(self, name: str) -> None:
        self._save(name, _rated((self._heard() + self._heard()) / 2), kind="team", score_kind="ordinal")

    def _heard(self) -> Floats:
        noise = self.random.uniform(0.6, 1.6) * self.random.standard_normal(len(self.truth))
        return self.impression + noise + self.random.normal(0, 0.4)

    def _save(self, name: str, scores: Floats, **fields: Any) -> Judge:
        judge = Judge(trial_set=self.trial_set, name=name, simulated=True, **fields)
        listened = self.random.lognormal(3, 0.6, len(scores)).tolist()
        answers = (
            Answer(pk, score > 0, score, listened_seconds=None if judge.kind == "machine" else seconds)
            for pk, score, seconds in zip(self.trial_pks.tolist(), scores.tolist(), listened, strict=True)
            if not math.isnan(score)
        )
        return save_judge(judge, answers)


def fill(trials: int, listeners: int) -> int:
    """Two machines and the listeners, a tenth of whom are assisted. Gives the set's id."""
    simulated = SimulatedSet(trials)
    simulated.add_machine("gmm", 1.8)
    simulated.add_machine("eigenchannel", 2.6)
    simulated.add_listeners(listeners - listeners // 10)
    simulated.add_listeners(listeners // 10, "Assisted", assisted=True)
    return simulated.trial_set.pk


def fill_by_machine(trials: int) -> int:
    simulated = SimulatedSet(trials)
    simulated.add_machine("gmm", 3)
    return simulated.trial_set.pk


def admin_session() -> str:
    client = Client()
    client.force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")
    return client.cookies["sessionid"].value


def answer_once_more(set_pk: int) -> None:
    """The first listener meets the first trial again."""
    trial_set = TrialSet.objects.get(pk=set_pk)
    judge, trial = trial_set.judges.filter(kind="listener").earliest("pk"), trial_set.trials()[0]
    repeat = judge.judgements.filter(trial=trial).count()
    Judgement.objects.create(judge=judge, trial=trial, repeat=repeat, said_same=True, score=1.5)


def _rated(heard: Floats) -> Floats:
    return np.clip(np.floor(1.6 * heard), -5, 4) + 0.5
