from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from hasr.corpus.models import Collection
from hasr.jobs.models import Job
from hasr.trials.models import Judge, TrialSet


class TrainedModel(models.Model):
    """A starter or a model trained here, with what pages say about it, so that they need not load it."""

    name = models.CharField(max_length=200)
    system = models.CharField(max_length=50)
    starter = models.CharField(max_length=50, blank=True)
    content_hash = models.CharField(max_length=64, blank=True)  # of its file; empty until it is trained
    # What an upgrade may outdate: a starter's shipped file by its hash, or else the model's format.
    edition = models.CharField(max_length=64, blank=True)
    collection = models.ForeignKey(Collection, models.SET_NULL, null=True, related_name="+")
    overrides = models.JSONField(default=dict)
    seed = models.IntegerField(default=0)
    description = models.JSONField(default=list)  # of [heading, text]: PostgreSQL would reorder a mapping
    thresholds = models.JSONField(default=dict)  # name to LLR; empty if it gives only raw scores
    caveat = models.TextField(blank=True)
    training_speakers = models.JSONField(default=list)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["starter", "content_hash"], condition=~models.Q(starter=""), name="one_row_a_starter"
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("machines:model", args=[self.pk])

    @property
    def path(self) -> Path:
        return settings.DATA_DIR / "models" / f"{self.content_hash}.npz"


class Run(models.Model):
    """One model scoring one set. Its result is a judge."""

    OWN_AUDIO = "set"

    trial_set = models.ForeignKey(TrialSet, models.CASCADE, related_name="runs")
    model = models.ForeignKey(TrainedModel, models.PROTECT, related_name="runs")
    threshold = models.CharField(max_length=20, default="default")  # one of the model's, by name
    summed_enrol = models.BooleanField(default=False)  # both speakers of a call are on one channel
    summed_test = models.BooleanField(default=False)
    reference = models.CharField(max_length=30, blank=True)  # OWN_AUDIO, a collection's id, or none
    reference_name = models.TextField(blank=True)
    used_other_trials = models.BooleanField(default=False)  # the reference holds audio files of the set
    judge = models.OneToOneField(Judge, models.CASCADE, null=True, related_name="run")
    description = models.JSONField(default=list)  # of [heading, text], as the judge's provenance but in order
    shared_trials = models.JSONField(default=list)  # ids of those with a speaker from the model's training
    notes = models.JSONField(default=list)  # of [text, how many trials it concerns, the first ones' ids]
    enrol_speech_seconds = models.FloatField(null=True)  # that the system used, on average
    test_speech_seconds = models.FloatField(null=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["trial_set", "model", "threshold", "summed_enrol", "summed_test", "reference"],
                name="one_run",
            )
        ]

    def __str__(self) -> str:
        return f"{self.model} on {self.trial_set}"

    def get_absolute_url(self) -> str:
        return reverse("machines:run", args=[self.pk])

    @property
    def judge_name(self) -> str:
        remarks = [
            self.threshold != "default" and f"{self.threshold} threshold",
            self.summed_enrol and "summed enrolment",
            self.summed_test and "summed test",
            self.reference and f"referenced to {self.reference_name}",
            self.trial_set.parent_id and f"only {self.trial_set}",
        ]
        return ", ".join([self.model.name, *(remark for remark in remarks if remark)])


class ScoredPart(models.Model):
    """What one worker found for one share of a run, kept until all shares are in."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="parts")
    first_test = models.BigIntegerField()
    verdicts = models.JSONField()  # the fields of running.Scored
    effort = models.JSONField()  # the fields of effort.Effort

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "first_test"], name="one_scored_part")]
