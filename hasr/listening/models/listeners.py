from enum import IntEnum
from typing import NamedTuple

import numpy as np
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from numpy.typing import NDArray

from hasr.listening.models.studies import Group, new_token
from hasr.trials.models import Judge, Trial

PLAN = np.dtype([("trial_id", "<i8"), ("purpose", "i1"), ("swapped", "?")])


class Purpose(IntEnum):
    SCORED = 0
    PRACTICE = 1
    CATCH = 2


class Presentation(NamedTuple):
    """One entry of a listener's plan."""

    trial_id: int
    purpose: int
    swapped: bool  # the test recording is A


class Listener(models.Model):
    """One person's place in a group, or the place from which a team gives its joint answers."""

    class Phase(models.TextChoices):
        ANSWERING = "answering"
        ADVISED = "advised"  # the unaided answer is in, and the machine's evidence shows
        FEEDBACK = "feedback"  # on a practice trial

    class Outcome(models.TextChoices):
        FINISHED = "finished"
        SCREENED = "screened", "Failed the headphone check"
        WITHDRAWN = "withdrawn", "Withdrew"

    group = models.ForeignKey(Group, models.CASCADE, related_name="listeners")
    secret = models.CharField(max_length=32, unique=True, default=new_token)  # in the cookie and own link
    label = models.CharField(max_length=200, blank=True)  # an invited name, a team's name or a Prolific id
    panel_digest = models.CharField(max_length=64, blank=True, db_index=True)  # stops an id joining twice
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    is_preview = models.BooleanField(default=False)
    is_team = models.BooleanField(default=False)
    team = models.ForeignKey("self", models.SET_NULL, null=True, related_name="members")
    method = models.TextField(blank=True)  # a team's own description

    consent_version = models.IntegerField(default=0)
    consents = models.JSONField(default=list)  # of [version, time]
    attributes = models.JSONField(null=True)  # answers to the group's questions, once given
    volume_set = models.BooleanField(default=False)
    headphone_marks = models.JSONField(default=list)  # right answers in each attempt

    packed_plan = models.BinaryField(default=b"")  # of PLAN; empty until the checks are passed
    position = models.IntegerField(default=0)  # in the plan
    phase = models.CharField(max_length=9, choices=Phase, default=Phase.ANSWERING)
    step = models.IntegerField(default=0)  # rises with every accepted answer, so none is taken twice
    draft = models.JSONField(default=dict)  # notes, heard and seconds of the current trial
    released = models.DateTimeField(null=True)  # when the current trial became available

    judge = models.OneToOneField(Judge, models.SET_NULL, null=True, related_name="+")
    aided_judge = models.OneToOneField(Judge, models.SET_NULL, null=True, related_name="+")
    unblinded = models.BooleanField(default=False)
    excluded_because = models.TextField(blank=True)
    rules_waived = models.BooleanField(default=False)  # an admin undid an exclusion
    outcome = models.CharField(max_length=9, choices=Outcome, blank=True)
    started = models.DateTimeField(null=True)  # None for an invitation not yet taken up
    last_seen = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        """As reports show it, so never a real name or a panel id."""
        return f"Team {self.label}" if self.is_team else f"Listener {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("listening:listener", args=[self.pk])

    @property
    def entrance(self) -> str:
        """A preview has addresses of its own, so that its cookie never replaces a real place."""
        return f"preview-{self.group_id}" if self.is_preview else self.group.token

    @property
    def home_path(self) -> str:
        return reverse("listening:listen", args=[self.entrance])

    @property
    def personal_path(self) -> str:
        return reverse("listening:resume", args=[self.secret])

    @property
    def plan(self) -> NDArray[np.void]:
        return np.frombuffer(self.packed_plan, PLAN)

    @property
    def current(self) -> Presentation | None:
        return Presentation(*self.plan[self.position].item()) if self.position < len(self.plan) else None

    @property
    def ticket(self) -> str:
        """Names the current presentation in addresses. It says nothing about the trial."""
        return f"{self.secret_seed(f'presentation {self.position}'):015x}"

    @property
    def turn(self) -> str:
        """Names the one answer that is due now."""
        return f"{self.ticket}-{self.step}"

    @property
    def advice(self) -> str:
        # A team's members have already seen the machine, so its joint answer is never unaided.
        if self.is_team and self.group.advice == Group.Advice.AFTER:
            return Group.Advice.FIRST
        return self.group.advice

    def secret_seed(self, purpose: str) -> int:
        """The same each time, and not to be worked out from anything that the listener holds."""
        return int(salted_hmac(purpose, self.secret, algorithm="sha256").hexdigest()[:15], 16)

    def judges(self) -> models.QuerySet[Judge]:
        return Judge.objects.filter(pk__in=[self.judge_id, self.aided_judge_id])


class Response(models.Model):
    """Everything about one answer, also to a practice or catch trial. A scored one is a Judgement too."""

    listener = models.ForeignKey(Listener, models.CASCADE, related_name="responses", db_index=False)
    position = models.IntegerField()
    after_advice = models.BooleanField(default=False)  # the second answer to this trial
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="+")
    purpose = models.SmallIntegerField()
    swapped = models.BooleanField()
    said_same = models.BooleanField()
    score = models.FloatField()
    correct = models.BooleanField(null=True)  # of practice and catch trials only
    seconds = models.FloatField()
    heard = models.JSONField()  # for sides A and B as shown, the [start, end] of each stretch
    notes = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["listener", "position", "after_advice"], name="one_response")
        ]
