"""Copies of a collection, or of a trial set, through simulated channels."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from django.conf import settings

from engine import recording as engine
from engine.audio.channels import Condition
from engine.audio.channels.derivation import derive_recordings
from engine.errors import InputError
from engine.progress import stage
from hasr.accounts.models import User
from hasr.corpus.models import Collection, Recording
from hasr.corpus.staging import Staging
from hasr.corpus.storing import store_collection
from hasr.jobs.attempt import Attempt
from hasr.jobs.models import Job
from hasr.jobs.queue import enqueue
from hasr.trials.building import create_trial_set
from hasr.trials.models import Exposure, TrialSet, with_recordings
from hasr.trials.staged import fresh_staging, reveal

ORIGINAL = "original"


def start_deriving(
    source: Collection | TrialSet,
    name: str,
    conditions: Sequence[Condition],
    *,
    both_sides: bool = False,
    with_originals: bool = True,
    seed: int = 0,
    owner: User | None = None,
) -> Job:
    """A set's trials come once for each condition, which they carry, so that reports can break down by it."""
    arguments = {"source_id": source.pk, "name": name, "conditions": [*map(asdict, conditions)], "seed": seed}
    if isinstance(source, Collection):
        return enqueue(derive_collection, arguments, title=f"Derive {name}", lane="long", owner=owner)
    arguments |= {"both_sides": both_sides, "with_originals": with_originals}
    return enqueue(derive_trial_set, arguments, title=f"Derive {name}", lane="long", owner=owner)


def derive_collection(attempt: Attempt, source_id: int, name: str, conditions: list[Any], seed: int) -> str:
    staging = fresh_staging(attempt)
    if done := Collection.objects.filter(staged_by=staging.token).first():
        return done.get_absolute_url()
    recordings = list(Recording.objects.filter(collection=source_id).exclude(audio=None).order_by("pk"))
    collection, _ = _derive(attempt, staging, name, recordings, conditions, seed)
    with attempt.exclusively():
        reveal(staging)
    return collection.get_absolute_url()


def derive_trial_set(
    attempt: Attempt,
    source_id: int,
    name: str,
    conditions: list[Any],
    seed: int,
    both_sides: bool,
    with_originals: bool,
) -> str:
    staging = fresh_staging(attempt)
    if done := TrialSet.objects.filter(staged_by=staging.token).first():
        return done.get_absolute_url()
    source = TrialSet.objects.filter(pk=source_id).first()
    if not source:
        raise InputError("The trial set was deleted.")
    trials = list(with_recordings(source.trials()))
    originals = [(trial.enrol_recordings(), trial.test) for trial in trials]
    changed = [each for enrol, test in originals for each in [*(enrol if both_sides else []), test]]
    _, copies = _derive(attempt, staging, name, list(dict.fromkeys(changed)), conditions, seed)
    versions = {ORIGINAL: originals} if with_originals else {}
    for label, copy_of in copies.items():
        versions[label] = [
            ([copy_of[each] for each in enrol] if both_sides else enrol, copy_of[test])
            for enrol, test in originals
        ]
    inherited = dict.fromkeys(heading for trial in trials for heading in trial.conditions)
    columns = {
        heading: [trial.conditions.get(heading, "") for trial in trials] * len(versions)
        for heading in inherited
    }
    if "condition" in columns:
        columns["earlier condition"] = columns["condition"]
    columns["condition"] = [label for label in versions for _ in trials]
    key = source.current_key()
    derivation = {"derived_from": source.name, "original_set": source.original_id, "derivation_seed": seed}
    trial_set = create_trial_set(
        name,
        [pair for pairs in versions.values() for pair in pairs],
        key.answers[[trial.position for trial in trials]].tolist() * len(versions) if key else None,
        conditions=columns,
        provenance=source.provenance | derivation,
        staging=staging,
    )
    with attempt.exclusively():
        reveal(staging)
        for exposure in source.root.exposures.all():
            Exposure.note(trial_set, exposure.user_id, exposure.how)
    return trial_set.get_absolute_url()


def _derive(
    attempt: Attempt,
    staging: Staging,
    name: str,
    recordings: list[Recording],
    conditions: list[Any],
    seed: int,
) -> tuple[Collection, dict[str, dict[Recording, Recording]]]:
    """The new collection, and for each condition the copy of each recording."""
    if not recordings:
        raise InputError("There is no audio to derive from.")
    sources = [each.for_engine() for each in recordings]
    if len({each.name for each in sources}) < len(sources):  # a set may draw on several collections
        sources = [replace(each, name=f"{each.name} ({number})") for number, each in enumerate(sources, 1)]
    folder = settings.CACHE_DIR / "deriving" / staging.token
    derived: dict[str, list[engine.Recording]] = {}
    try:
        for done, condition in enumerate(Condition(**fields) for fields in conditions):
            progress = stage(
                attempt.progress, 0.7 * done / len(conditions), 0.7 * (done + 1) / len(conditions)
            )
            derived[str(condition)] = derive_recordings(
                sources, condition, folder, suffix=f" [{condition}]", seed=seed, progress=progress
            )
        collection = store_collection(
            name,
            [each for group in derived.values() for each in group],
            description=f"Derived with seed {seed} through: {'; '.join(derived)}.",
            progress=stage(attempt.progress, 0.7, 1),
            staging=staging,
        )
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    stored = {each.name: each for each in collection.recordings.all()}
    return collection, {
        label: {original: stored[copy.name] for original, copy in zip(recordings, group, strict=True)}
        for label, group in derived.items()
    }
