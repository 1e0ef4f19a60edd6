"""Creating, opening, pausing, closing and deleting studies."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q

from hasr.accounts.models import Change, User
from hasr.jobs.queue import cancel
from hasr.listening.advisers import advice_problems
from hasr.listening.assignment import keyed_trial_ids
from hasr.listening.exclusion import exclude_unfinished
from hasr.listening.models import Consent, Group, Listener, Study
from hasr.listening.models.studies import MOST_TRIALS_EACH
from hasr.listening.preparing import start_preparing
from hasr.listening.secrecy import secret_trials, shared_trials
from hasr.trials.models import Judge, TrialSet

MOVES: dict[str, tuple[Study.State, ...]] = {
    Study.State.DRAFT: (Study.State.OPEN,),
    Study.State.OPEN: (Study.State.PAUSED, Study.State.CLOSED),
    Study.State.PAUSED: (Study.State.OPEN, Study.State.CLOSED),
    Study.State.CLOSED: (Study.State.OPEN,),
}


@transaction.atomic
def draft_study(trial_set: TrialSet, owner: User | None = None, name: str = "", **settings: Any) -> Group:
    """A study with one group, which is returned. The settings are the group's."""
    if not name:
        # Reports pool listeners by the study's name, so each on a set needs its own.
        taken, number = study_names(trial_set), 1
        while (name := f"{trial_set.name[:180]}, study {number}") in taken:
            number += 1
    study = Study.objects.create(name=name, trial_set=trial_set, owner=owner)
    return Group.objects.create(study=study, **settings)


@transaction.atomic
def open_study(trial_set: TrialSet, owner: User | None = None, name: str = "", **settings: Any) -> Group:
    """As `draft_study`, but open at once. The group's `join_path` is the listeners' link."""
    group = draft_study(trial_set, owner, name, **settings)
    move(group.study, Study.State.OPEN, owner)
    return group


def study_names(trial_set: TrialSet) -> set[str]:
    root = trial_set.root
    return set(
        Study.objects.filter(Q(trial_set=root) | Q(trial_set__parent=root)).values_list("name", flat=True)
    )


@transaction.atomic
def move(study: Study, state: str, user: User | None) -> None:
    """Change a study's state, or raise ValidationError with every reason not to."""
    _lock_studies()
    study.refresh_from_db(fields=["state"])
    if state == study.state:
        return
    if state not in MOVES[study.state]:
        raise ValidationError(f"The study is {study.state}, so it cannot make that change.")
    if state == Study.State.OPEN and (found := problems(study)):
        raise ValidationError(found)
    if state == Study.State.OPEN and study.state != Study.State.PAUSED:
        start_preparing(study)
    if state == Study.State.CLOSED:
        exclude_unfinished(study)
    study.state = state
    study.save(update_fields=["state"])
    Change.log(user, f"The study “{study}” is now {state}")


@transaction.atomic
def save_group(group: Group) -> None:
    """A draft may be left incomplete. A running study must stay sound."""
    _lock_studies()
    group.save()
    group.listeners.filter(is_preview=True).delete()
    if Study.objects.filter(pk=group.study_id, state__in=Study.SCORING).exists():
        if found := list(group_problems(group)):
            raise ValidationError(found)
        start_preparing(group.study)


def _lock_studies() -> None:
    """So that two studies cannot each pass the check against the other and then both open."""
    list(Study.objects.select_for_update().order_by("pk").values_list("pk"))


def problems(study: Study) -> list[str]:
    """What stops the study from opening."""
    found = [f"{group}: {problem}" for group in study.groups.all() for problem in group_problems(group)]
    others = Group.objects.filter(study__state__in=Study.SCORING).exclude(study=study)
    for other in others.select_related("study", "practice_set"):
        if other.practice_set and shared_trials(other.practice_set.trials(), [study.trial_set.trials()]):
            found.append(
                f"Practice in “{other.study}” reveals trials that this study scores. Close that one first."
            )
    return found


def group_problems(group: Group) -> Iterator[str]:
    scored = group.study.trial_set
    if not scored.has_audio:
        yield f"“{scored}” has no audio."
    if group.scored_each > MOST_TRIALS_EACH:
        yield f"A listener can get at most {MOST_TRIALS_EACH:,} trials. Set how many each one gets."
    for use, extra, count in (
        ("practice", group.practice_set, group.practice_trials),
        ("catch", group.catch_set, group.catch_trials),
    ):
        if not extra:
            continue
        if (keyed := len(keyed_trial_ids(extra))) < count:
            yield f"It needs {count} {use} trials with a known answer, and “{extra}” has {keyed}."
        if shared_trials(extra.trials(), [scored.trials()]):
            yield f"The {use} set “{extra}” holds pairs that this study scores. Choose a set without them."
        elif use == "practice" and secret_trials(extra.trials()):
            yield f"Practice on “{extra}” would reveal trials that another open or paused study is scoring."
    if (
        group.practice_set
        and group.catch_set
        and shared_trials(group.catch_set.trials(), [group.practice_set.trials()])
    ):
        yield "Practice would reveal the catch trials. Choose sets that share no pair."
    yield from advice_problems(group)


@transaction.atomic
def publish_consent(study: Study, text: str, user: User | None) -> None:
    """Listeners who are under way are asked to agree again before their next trial."""
    study = Study.objects.select_for_update().get(pk=study.pk)
    current = study.current_consent()
    if current and current.text == text:
        return
    study.consent_version += 1
    study.save(update_fields=["consent_version"])
    Consent.objects.create(study=study, version=study.consent_version, text=text)
    Change.log(user, f"Published consent text {study.consent_version} of “{study}”")


@transaction.atomic
def delete_study(study: Study, user: User | None) -> None:
    listeners = Listener.objects.filter(group__study=study)
    Judge.objects.filter(pk__in=listeners.values("judge")).delete()  # the aided judges go with them
    if study.preparation:
        cancel(study.preparation)
    Change.log(user, f"Deleted the study “{study}” with its listeners and their answers")
    study.delete()
