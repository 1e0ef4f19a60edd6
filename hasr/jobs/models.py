from datetime import timedelta
from typing import Any, ClassVar, Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

# Workers beat every second or so; this much silence means that one is gone.
SILENCE = timedelta(seconds=45)


class Worker(models.Model):
    host = models.CharField(max_length=255)
    pid = models.IntegerField()
    lanes = models.CharField(max_length=20)
    seen = models.DateTimeField(default=timezone.now)

    @classmethod
    def alive(cls) -> models.QuerySet["Worker"]:
        return cls.objects.filter(seen__gte=timezone.now() - SILENCE)


class Job(models.Model):
    """The truth about one piece of background work. The broker carries only its id."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        SPLIT = "split", "Running"  # waiting for its parts
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.QUEUED, State.RUNNING, State.SPLIT)

    title = models.TextField()
    handler = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    lane = models.CharField(max_length=5)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    state = models.CharField(max_length=9, choices=State, default=State.QUEUED, db_index=True)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    problems = models.JSONField(default=list)  # of {file, row, cause}
    result_url = models.TextField(blank=True)
    attempts = models.IntegerField(default=0)
    claim = models.UUIDField(null=True)  # changes with every attempt, so that a superseded one cannot write
    worker = models.ForeignKey(Worker, models.SET_NULL, null=True, related_name="jobs")
    heartbeat = models.DateTimeField(default=timezone.now)
    created = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)

    def get_absolute_url(self) -> str:
        return reverse("jobs:detail", args=[self.pk])

    @property
    def is_unfinished(self) -> bool:
        return self.state in self.UNFINISHED

    @property
    def can_retry(self) -> bool:
        return self.state in (self.State.FAILED, self.State.CANCELLED)

    @property
    def fraction_done(self) -> float:
        if self.state == self.State.SPLIT:
            return self.parts.aggregate(mean=models.Avg("progress"))["mean"]
        return self.progress


class ReadyManager(models.Manager[Any]):
    def get_queryset(self) -> models.QuerySet[Any]:
        return super().get_queryset().filter(ready=True)


class Staged(models.Model):
    """Something that a job writes in many short transactions and reveals in one.

    On SQLite a single long transaction would hold up listeners' answers.
    """

    ready = models.BooleanField(default=True)

    objects: ClassVar[models.Manager[Self]] = ReadyManager()
    including_unready: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True
