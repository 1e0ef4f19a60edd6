"""The unlabelled recordings that a run may be normalised against, and whether a set needs them."""

from dataclasses import replace
from random import Random

from django.conf import settings
from django.db.models import Q, QuerySet

from engine.errors import InputError
from engine.systems.reference import LEAST_REFERENCES
from hasr.corpus.models import Collection, Recording
from hasr.machines.models import Run, TrainedModel
from hasr.machines.shelf import open_model
from hasr.trials.models import EnrolledRecording, TrialSet

SAMPLED_RECORDINGS, SAMPLED_SECONDS = 7, 20  # few enough to judge while a form is being filled in


def with_audio(collection_id: int) -> QuerySet[Recording]:
    return Recording.objects.filter(collection=collection_id).exclude(audio=None).order_by("pk")


def audio_of(trial_set: TrialSet) -> QuerySet[Recording]:
    trials = trial_set.trials().order_by()
    enrolled = EnrolledRecording.objects.filter(enrolment__in=trials.values("enrolment")).values("recording")
    return Recording.objects.filter(Q(pk__in=trials.values("test")) | Q(pk__in=enrolled)).order_by("pk")


def reference_recordings(trial_set: TrialSet, reference: str) -> QuerySet[Recording]:
    """`reference` is as in `Run`."""
    if not reference:
        return Recording.objects.none()
    if reference != Run.OWN_AUDIO and not Collection.objects.filter(pk=reference).exists():
        raise InputError("The collection of reference recordings was deleted.")
    recordings = audio_of(trial_set) if reference == Run.OWN_AUDIO else with_audio(int(reference))
    if (count := recordings.count()) < LEAST_REFERENCES:
        raise InputError(
            f"A reference needs at least {LEAST_REFERENCES} recordings, and this one has {count}."
        )
    return recordings


def reference_name(reference: str) -> str:
    if reference.isdecimal():
        return f"“{Collection.objects.get(pk=reference)}”"
    return "the set's other audio" if reference else ""


def lies_far(trial_set: TrialSet, model: TrainedModel) -> bool:
    """Whether the set is unlike the model's background, going by the middle of a few of its recordings."""
    ids = list(audio_of(trial_set).values_list("pk", flat=True))
    sample = []
    for each in Recording.objects.filter(pk__in=Random(0).sample(ids, min(len(ids), SAMPLED_RECORDINGS))):
        recording = each.for_engine()
        if (spare := (each.seconds or 0) - SAMPLED_SECONDS) > 0:
            start = (recording.start or 0) + spare / 2
            recording = replace(recording, start=start, end=start + SAMPLED_SECONDS)
        sample.append(recording)
    try:
        return open_model(model).lies_far_from(sample, cache=settings.CACHE_DIR)
    except InputError:  # the run will name the audio that cannot be read
        return False
