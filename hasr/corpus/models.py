from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from engine import recording as engine_recording
from hasr.jobs.models import Staged


class AudioFile(models.Model):
    """An original, kept byte for byte under its content hash."""

    content_hash = models.CharField(max_length=64, primary_key=True)
    extension = models.CharField(max_length=8, blank=True)  # of the file that it first came as
    rate = models.IntegerField()
    channels = models.IntegerField()
    seconds = models.FloatField()

    @property
    def path(self) -> Path:
        return original_path(self.content_hash)


def original_path(content_hash: str) -> Path:
    return settings.DATA_DIR / "originals" / content_hash[:2] / content_hash


def playback_folder(content_hash: str | None) -> Path:
    """Where an original's copies are cached, or for None, sounds that are joined from several."""
    folder = settings.CACHE_DIR / "playback"
    return folder / content_hash[:2] / content_hash if content_hash else folder / "joined"


class Imported(Staged):
    staged_by = models.CharField(max_length=100, blank=True)  # the token of the Staging that wrote it

    class Meta:
        abstract = True


class Collection(Imported):
    name = models.CharField(max_length=200)
    has_audio = models.BooleanField(default=True)  # False when it only holds the ids of uploaded scores
    description = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("corpus:collection", args=[self.pk])


class Recording(models.Model):
    """One channel of one span of a file. It never changes: a trimmed or degraded copy is a new row."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="recordings")
    name = models.TextField()
    audio = models.ForeignKey(AudioFile, models.PROTECT, null=True, related_name="recordings")
    channel = models.SmallIntegerField(null=True)  # 0 is A
    start = models.FloatField(null=True)
    end = models.FloatField(null=True)
    speaker = models.TextField(blank=True)
    sex = models.CharField(max_length=1, blank=True)
    session = models.TextField(blank=True)
    source = models.TextField(blank=True)
    date = models.DateField(null=True)
    origin = models.CharField(max_length=64, blank=True)  # content hash of what it was first derived from
    attributes = models.JSONField(default=dict)
    seconds = models.FloatField(null=True)
    speech_seconds = models.FloatField(null=True)
    bandwidth_hz = models.FloatField(null=True)
    snr_db = models.FloatField(null=True)
    clipped_share = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "name"], name="one_name_a_collection")]

    def __str__(self) -> str:
        return self.name

    @property
    def clipped_percent(self) -> float:
        return 100 * (self.clipped_share or 0)

    def for_engine(self) -> engine_recording.Recording:
        assert self.audio_id, "only a recording with audio can be heard or scored"
        return engine_recording.Recording(
            name=self.name,
            path=original_path(self.audio_id),
            channel=self.channel,
            start=self.start,
            end=self.end,
            speaker=self.speaker,
            sex=self.sex,
            session=self.session,
            source=self.source,
            date=self.date,
            origin=self.origin,
            attributes=self.attributes,
        )
