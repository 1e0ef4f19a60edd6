"""A game is for a room's entertainment: its votes are not judgements and reach no report."""

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import get_random_string

from hasr.trials.models import Trial, TrialSet


def new_code() -> str:
    """Short enough to type from a screen, without characters that look alike."""
    return get_random_string(8, "abcdefghjkmnpqrstuvwxyz23456789")


class Game(models.Model):
    trial_set = models.ForeignKey(TrialSet, models.CASCADE, related_name="games")
    code = models.CharField(max_length=8, unique=True, default=new_code)
    created = models.DateTimeField(default=timezone.now)

    def get_absolute_url(self) -> str:
        return reverse("game:present", args=[self.pk])

    def current_round(self) -> "Round | None":
        return self.rounds.filter(finished=False).first()


class Round(models.Model):
    game = models.ForeignKey(Game, models.CASCADE, related_name="rounds")
    number = models.SmallIntegerField()  # from 1
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="rounds")
    revealed = models.BooleanField(default=False)
    finished = models.BooleanField(default=False)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["game", "number"], name="one_round_a_number")]


class Vote(models.Model):
    round = models.ForeignKey(Round, models.CASCADE, related_name="votes", db_index=False)
    voter = models.CharField(max_length=32)  # a random token in the phone's cookie
    said_same = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "voter"], name="one_vote_a_round")]
