"""Deleting sets, collections and judges: hidden at once, then removed by a worker in short transactions."""

import shutil
from typing import Any

from django.db import models, transaction
from django.db.models import Q, QuerySet

from engine.errors import InputError
from hasr.accounts.models import Change, User
from hasr.corpus.models import Collection, Recording
from hasr.corpus.staging import AT_ONCE
from hasr.corpus.storing import release_originals
from hasr.jobs.attempt import Attempt
from hasr.jobs.models import Job
from hasr.jobs.queue import cancel, enqueue
from hasr.trials.models import Enrolment, Judge, Judgement, Trial, TrialSet, Upload

Deletable = TrialSet | Collection | Judge


@transaction.atomic
def delete(thing: Deletable, user: User | None) -> None:
    if reason := why_it_stays(thing):
        raise InputError(reason)
    token = f"deleted:{thing._meta.model_name}:{thing.pk}:"
    for rows in _with_its_parts(thing):
        for dependants in _dependants(rows, models.CASCADE):
            for field in dependants.model._meta.fields:
                if field.related_model is Job:
                    for job in Job.objects.filter(pk__in=dependants.values(field.name)):
                        cancel(job)
        rows.update(ready=False, staged_by=token)
    Change.log(user, f"Deleted the {thing._meta.verbose_name} “{thing}”")
    enqueue(remove, {"token": token}, title=f"Delete “{thing}”", lane="long", owner=user)


def why_it_stays(thing: Deletable) -> str:
    if isinstance(thing, Collection) and (users := TrialSet.including_unready.filter(collections=thing)[:5]):
        return f"Trials of {', '.join(f'“{each}”' for each in users)} use its recordings. Delete those first."
    if isinstance(thing, Judge):
        if not thing.uploaded:
            return "It belongs to a run or a study, and is deleted or excluded from there."
        if thing.advised.exists():
            return "It advised listeners, whose results depend on it."
    for rows in _with_its_parts(thing):
        for dependants in _dependants(rows, models.PROTECT, models.RESTRICT):
            if dependant := dependants.first():
                return f"The {dependant._meta.verbose_name} “{dependant}” uses it. Delete that first."
    return ""


def losses(thing: Deletable) -> dict[str, int]:
    """How many of each kind of thing would go with it."""
    if isinstance(thing, Collection):
        counts = {"recordings": thing.recordings.count()}
    elif isinstance(thing, Judge):
        counts = {"answers": thing.judgements.count()}
    else:
        answers = Judgement.objects.filter(judge__trial_set=thing).count()
        counts = {"judges": thing.judges.count(), "answers": answers, "nested sets": thing.subsets.count()}
    for dependants in _dependants(_with_its_parts(thing)[0], models.CASCADE):
        counts[str(dependants.model._meta.verbose_name_plural)] = dependants.count()
    return {name: count for name, count in counts.items() if count}


def remove(attempt: Attempt, token: str) -> None:
    discard_staged(token)


def discard_staged(token: str) -> None:
    """Remove everything hidden whose token begins with this one."""
    assert token
    hidden = Q(ready=False, staged_by__startswith=token)
    sets = TrialSet.including_unready.filter(hidden)
    for dependants in _dependants(sets, models.CASCADE):
        AT_ONCE.delete(dependants)
    for upload in Upload.objects.filter(trial_set__in=sets):
        shutil.rmtree(upload.folder, ignore_errors=True)
    judges = Judge.including_unready.filter(hidden | Q(trial_set__in=sets))
    AT_ONCE.delete(Judgement.objects.filter(judge__in=judges))
    judges.delete()
    AT_ONCE.delete(Trial.objects.filter(trial_set__in=sets))
    AT_ONCE.delete(Enrolment.objects.filter(trial_set__in=sets))
    sets.delete()
    collections = Collection.including_unready.filter(hidden)
    recordings = Recording.objects.filter(collection__in=collections)
    hashes = set(recordings.exclude(audio=None).values_list("audio_id", flat=True))
    AT_ONCE.delete(recordings)
    collections.delete()
    release_originals(hashes)


def _with_its_parts(thing: Deletable) -> list[QuerySet[Any]]:
    if not isinstance(thing, TrialSet):
        return [type(thing).including_unready.filter(pk=thing.pk)]
    ids_only = Collection.including_unready.filter(has_audio=False, trial_sets=thing)
    return [TrialSet.including_unready.filter(Q(pk=thing.pk) | Q(parent=thing)), ids_only]


def _dependants(rows: QuerySet[Any], *on_delete: object) -> list[QuerySet[Any]]:
    """The rows of higher apps that point at these, such as runs and studies."""
    return [
        relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": rows})
        for relation in rows.model._meta.get_fields(include_hidden=True)
        if isinstance(relation, models.ManyToOneRel)
        and relation.on_delete in on_delete
        and relation.related_model._meta.app_label not in ("corpus", "trials")
    ]
