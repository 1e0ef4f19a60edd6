import hashlib
import secrets

import numpy as np
from django.conf import settings
from django.db import models
from django.utils import timezone
from numpy.typing import NDArray

from hasr.trials.models import Judge, TrialSet


def digest_of(secret: str) -> str:
    """A secret is long and random, so a fast hash protects it."""
    return hashlib.sha256(secret.encode()).hexdigest()


class Token(models.Model):
    """It reads results as its owner or, if it has an entry, takes blind trials. Never both."""

    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, unique=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    entry = models.OneToOneField("Entry", models.CASCADE, null=True, related_name="token")
    created = models.DateTimeField(default=timezone.now)
    revoked = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{'blind-trial' if self.entry_id else 'results'} token “{self.name}”"

    def renew(self) -> str:
        """Save with a new secret, which is given once and not kept."""
        secret = f"hasr_{'blind' if self.entry_id else 'results'}_{secrets.token_urlsafe(32)}"
        self.digest, self.revoked = digest_of(secret), None
        self.save()
        return secret


class Entry(models.Model):
    """An outside system's way through a set. Its judgements so far say where it has got to."""

    judge = models.OneToOneField(Judge, models.CASCADE, related_name="+")
    trial_set = models.ForeignKey(TrialSet, models.CASCADE, related_name="+")
    size = models.IntegerField()
    packed_order = models.BinaryField()  # the trials' positions as little-endian 32-bit integers

    @property
    def order(self) -> NDArray[np.int32]:
        return np.frombuffer(self.packed_order, "<i4")
