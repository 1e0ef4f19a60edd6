import io
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from django.conf import settings
from django.db import models
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from engine.evaluation.selection.plan import Plan
from engine.evaluation.selection.pool import Indices, Pairs, Pool
from engine.systems.recipe import nested, under
from hasr.corpus.models import Collection, Recording
from hasr.jobs.models import Job
from hasr.machines.models import TrainedModel
from hasr.trials.models import TrialSet


class Shortlist(NamedTuple):
    """All that screening needs to replace a candidate, without reading the recordings again."""

    recording_ids: Indices
    pool: Pool
    pairs: Pairs  # ranked

    def pack(self) -> bytes:
        file = io.BytesIO()
        arrays = nested("pool", vars(self.pool)) | nested("pairs", vars(self.pairs))
        np.savez(file, allow_pickle=False, ids=self.recording_ids, **arrays)
        return file.getvalue()

    @classmethod
    def unpack(cls, packed: bytes | memoryview) -> "Shortlist":
        arrays = dict(np.load(io.BytesIO(packed)))
        return cls(arrays["ids"], Pool(**under("pool", arrays)), Pairs(**under("pairs", arrays)))


class Selection(models.Model):
    """A trial set in the making: ranked by a job, screened by ear, then fixed by another job."""

    name = models.CharField(max_length=200)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="selections")
    settings_chosen = models.JSONField()  # the fields of a Plan
    min_seconds = models.FloatField(default=0)
    with_excerpts = models.BooleanField(default=False)
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True, related_name="selections")
    findings = models.JSONField(default=list)  # of [heading, text]; empty until ranked
    packed_shortlist = models.BinaryField(default=b"")
    seen_by = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # the latest
    trial_set = models.OneToOneField(TrialSet, models.CASCADE, null=True, related_name="selection")
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("selection:detail", args=[self.pk])

    @property
    def plan(self) -> Plan:
        return Plan(**self.settings_chosen)

    @cached_property
    def shortlist(self) -> Shortlist:
        return Shortlist.unpack(self.packed_shortlist)

    @property
    def is_open(self) -> bool:
        """Whether its candidates may still change."""
        return bool(self.findings) and not self.trial_set_id and not (self.job and self.job.is_unfinished)


class Candidate(models.Model):
    class State(models.TextChoices):
        UNHEARD = "unheard", "Not screened"
        KEPT = "kept"
        TOO_EASY = "too_easy", "Too easy"
        CLUE = "clue", "Clue in the content"

    DROPPED = (State.TOO_EASY, State.CLUE)

    selection = models.ForeignKey(Selection, models.CASCADE, related_name="candidates")
    place = models.IntegerField()  # in the shortlist
    enrol = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    test = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    same = models.BooleanField()
    score = models.FloatField(null=True)
    in_small = models.BooleanField(default=False)
    state = models.CharField(max_length=8, choices=State, default=State.UNHEARD)
    note = models.TextField(blank=True)
    trims = models.JSONField(default=dict)  # "enrol" or "test" to the [from, to] that stays, in its seconds

    class Meta:
        ordering = ["-in_small", "place"]
        constraints = [models.UniqueConstraint(fields=["selection", "place"], name="one_candidate_a_place")]

    def get_absolute_url(self) -> str:
        return reverse("selection:candidate", args=[self.pk])

    @property
    def is_dropped(self) -> bool:
        return self.state in self.DROPPED


class HiddenList(models.Model):
    """A long trial list under meaningless names, with a set's own trials scattered through it."""

    trial_set = models.ForeignKey(TrialSet, models.CASCADE, related_name="hidden_lists")
    size = models.IntegerField()
    # Secret, unlike a selection's: with it the list could be drawn again, and the real trials found.
    seed = models.BigIntegerField()
    real_trials = models.JSONField(default=list)  # of [enrol alias, test alias], in the set's order
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    def get_absolute_url(self) -> str:
        return reverse("selection:hidden", args=[self.pk])

    @property
    def archive(self) -> Path:
        return settings.CACHE_DIR / "hidden" / f"{self.seed:x}.zip"


@receiver(pre_delete, sender=HiddenList)
def _remove_archive(instance: HiddenList, **_: Any) -> None:
    """It holds copies of the set's audio."""
    instance.archive.unlink(missing_ok=True)
