import uuid
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from numpy.typing import NDArray

from engine.recording import Pair
from hasr.corpus.models import Collection, Imported, Recording
from hasr.jobs.models import Job


class TrialSet(Imported):
    """A nested set has a parent and lists its members. Trials, keys and judges all belong to the root."""

    name = models.CharField(max_length=200)
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="subsets")
    members = models.ManyToManyField("Trial", related_name="subsets")
    collections = models.ManyToManyField(Collection, related_name="trial_sets")  # that a root draws on
    size = models.IntegerField(default=0)
    has_audio = models.BooleanField(default=True)
    provenance = models.JSONField(default=dict)  # how it was selected or derived
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("trials:set", args=[self.pk])

    @property
    def root(self) -> "TrialSet":
        return self.parent or self

    @property
    def original_id(self) -> int:
        """Of the root set that this one was first derived from, or else of its own root."""
        return self.root.provenance.get("original_set", self.root.pk)

    def trials(self) -> models.QuerySet["Trial"]:
        return (self.members if self.parent_id else self.own_trials).order_by("position")

    def current_key(self) -> "Key | None":
        return self.root.keys.order_by("-version").first()


class Enrolment(models.Model):
    """The known speaker's side of a trial: one recording or several."""

    trial_set = models.ForeignKey(TrialSet, models.CASCADE, related_name="enrolments")
    name = models.TextField()
    recordings = models.ManyToManyField(Recording, through="EnrolledRecording", related_name="enrolments")


class EnrolledRecording(models.Model):
    enrolment = models.ForeignKey(Enrolment, models.CASCADE, related_name="entries")
    recording = models.ForeignKey(Recording, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["pk"]


class Trial(models.Model):
    trial_set = models.ForeignKey(TrialSet, models.CASCADE, related_name="own_trials", db_index=False)
    position = models.IntegerField()  # from 0, without gaps: the index into a key's answers
    name = models.TextField()
    enrolment = models.ForeignKey(Enrolment, models.RESTRICT, related_name="trials")
    test = models.ForeignKey(Recording, models.PROTECT, related_name="tested_in")
    conditions = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial_set", "position"], name="one_trial_a_position")]

    def listed_conditions(self) -> str:
        return ", ".join(f"{name}: {value}" for name, value in self.conditions.items())

    def enrol_recordings(self) -> list[Recording]:
        """For many trials, use `with_recordings`."""
        return [entry.recording for entry in self.enrolment.entries.all()]

    def for_engine(self) -> Pair:
        return Pair(
            tuple(recording.for_engine() for recording in self.enrol_recordings()), self.test.for_engine()
        )


def with_recordings(trials: models.QuerySet[Trial]) -> models.QuerySet[Trial]:
    """Joins, since prefetching a foreign key makes a chain of ORs that SQLite refuses past 1,000."""
    entries = models.Prefetch("enrolment__entries", EnrolledRecording.objects.select_related("recording"))
    return trials.select_related("test", "enrolment").prefetch_related(entries)


class Key(models.Model):
    """One version of a root set's right answers. A reissue is a new row."""

    SAME, DIFFERENT, NOT_SCORED = 1, 0, -1

    trial_set = models.ForeignKey(TrialSet, models.CASCADE, related_name="keys")
    version = models.IntegerField()
    packed_answers = models.BinaryField()  # one signed byte for each trial, by position
    note = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial_set", "version"], name="one_key_a_version")]

    @property
    def answers(self) -> NDArray[np.int8]:
        return np.frombuffer(self.packed_answers, np.int8)


class Exposure(models.Model):
    """This user has seen a root set's key, or screened its trials, and so cannot judge it blind."""

    trial_set = models.ForeignKey(TrialSet, models.CASCADE, related_name="exposures")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="exposures")
    how = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial_set", "user"], name="one_exposure_a_user")]

    @classmethod
    def note(cls, trial_set: TrialSet, user_id: int, how: str) -> None:
        """Derived sets repeat their original's key, so seeing that of one is seeing that of all."""
        original = trial_set.original_id
        alike = TrialSet.objects.filter(models.Q(pk=original) | models.Q(provenance__original_set=original))
        for root in alike.filter(parent=None).exclude(exposures__user=user_id):
            cls.objects.get_or_create(trial_set=root, user_id=user_id, defaults={"how": how})


class Judge(Imported):
    """Anything that answers a root set's trials. Panels and fusions are derived from judges, not stored."""

    class Kind(models.TextChoices):
        LISTENER = "listener"
        TEAM = "team"
        MACHINE = "machine"

    class ScoreKind(models.TextChoices):
        LLR = "llr", "Natural-log likelihood ratio"
        RAW = "raw", "Uncalibrated score"
        ORDINAL = "ordinal", "Rating"

    trial_set = models.ForeignKey(TrialSet, models.CASCADE, related_name="judges")
    name = models.TextField()  # shown in reports, so never a listener's real name or panel id
    kind = models.CharField(max_length=10, choices=Kind)
    score_kind = models.CharField(max_length=10, choices=ScoreKind)
    attributes = models.JSONField(default=dict)  # text to text, for grouping: study, group, site, expertise
    provenance = models.JSONField(default=dict)  # text to text, shown as the system description
    caveat = models.TextField(blank=True)  # shown beside every result
    # An assisted listener is two judges: this one answered after advice, that one before it.
    unaided = models.OneToOneField("self", models.CASCADE, null=True, related_name="aided")
    adviser = models.ForeignKey("self", models.RESTRICT, null=True, related_name="advised")
    uploaded = models.BooleanField(default=False)  # from a file, and not from a study or a run
    simulated = models.BooleanField(default=False)
    unblinded = models.BooleanField(default=False)
    chose_trials = models.BooleanField(default=False)
    excluded_because = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.name} (simulated)" if self.simulated else self.name


class Judgement(models.Model):
    """Final once written."""

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="judgements", db_index=False)
    trial = models.ForeignKey(Trial, models.RESTRICT, related_name="judgements")
    repeat = models.SmallIntegerField(default=0)  # 0 the first time that this judge met this trial
    said_same = models.BooleanField(null=True)  # None is no decision
    score = models.FloatField(null=True)  # higher means same; a listener's is ±(confidence - 0.5)
    cause = models.TextField(blank=True)  # of no decision
    seconds = models.FloatField(null=True)  # from seeing the trial to answering
    listened_seconds = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge", "trial", "repeat"], name="one_judgement")]


class Upload(models.Model):
    """Files that wait while the user checks how they were read."""

    class Kind(models.TextChoices):
        SET = "set", "trial set"
        COLLECTION = "collection", "collection"
        KEY = "key", "key"
        SCORES = "scores", "scores"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=10, choices=Kind)
    trial_set = models.ForeignKey(TrialSet, models.CASCADE, null=True, related_name="uploads")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    choices = models.JSONField(default=dict)  # the fields of importing.choices.Choices
    preview = models.JSONField(default=dict)  # what importing.draft.Draft.preview gives
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    result_url = models.TextField(blank=True)  # set by the transaction that reveals what was imported
    created = models.DateTimeField(default=timezone.now)

    def get_absolute_url(self) -> str:
        return reverse("trials:check_upload", args=[self.pk])

    @property
    def folder(self) -> Path:
        return settings.DATA_DIR / "uploads" / self.pk.hex
