"""Taking a place in a group, and giving it up."""

from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from hasr.accounts.models import Change, User
from hasr.listening.assignment import participants, still_active
from hasr.listening.models import Group, Listener
from hasr.trials.models import Exposure


class GroupFull(Exception):
    pass


class AlreadyJoined(Exception):
    pass


def is_full(group: Group) -> bool:
    """Drop-outs, and listeners who were screened out or excluded, give their places back."""
    if not group.places:
        return False
    holding = still_active(group) | Q(outcome=Listener.Outcome.FINISHED)
    return participants(group).filter(holding, excluded_because="").count() >= group.places


def _digest(group: Group, panel_id: str) -> str:
    return salted_hmac(
        f"panel id in study {group.study_id}", panel_id.lower(), algorithm="sha256"
    ).hexdigest()


def has_joined(group: Group, panel_id: str) -> bool:
    """In any group of the study: a second go, with other settings, would not be blind."""
    return Listener.objects.filter(panel_digest=_digest(group, panel_id)).exists()


def is_panel_member(listener: Listener, panel_id: str) -> bool:
    return listener.panel_digest == _digest(listener.group, panel_id)


@transaction.atomic
def join(group: Group, nonce: str, panel_id: str = "") -> Listener:
    """The same nonce gives the same place, so a double click or a lost reply never makes two."""
    secret = salted_hmac(f"join {group.token}", nonce, algorithm="sha256").hexdigest()[:32]
    list(group.study.groups.select_for_update().values_list("pk"))
    if listener := group.listeners.filter(secret=secret).first():
        return listener
    if panel_id and has_joined(group, panel_id):
        raise AlreadyJoined
    if is_full(group):
        raise GroupFull
    digest = _digest(group, panel_id) if panel_id else ""
    return group.listeners.create(secret=secret, label=panel_id, panel_digest=digest, started=timezone.now())


def change(listener: Listener, **values: Any) -> None:
    """Record progress through the steps before the trials. Whoever has left stays as they are."""
    values["last_seen"] = timezone.now()
    Listener.objects.filter(pk=listener.pk, outcome="").update(**values)
    listener.refresh_from_db(fields=[*values, "outcome"])


def begin(listener: Listener, consent_version: int) -> None:
    """The listener pressed Start below this version of the consent text."""
    now = timezone.now()
    agreed = [[consent_version, now.isoformat()]] if consent_version > listener.consent_version else []
    change(
        listener,
        started=listener.started or now,
        consent_version=max(consent_version, listener.consent_version),
        consents=listener.consents + agreed,
    )


@transaction.atomic
def invite(group: Group, name: str, team_name: str = "", user: User | None = None) -> Listener:
    team = None
    if team_name:
        team = group.listeners.filter(is_team=True, label__iexact=team_name).first()
        team = team or group.listeners.create(is_team=True, label=team_name)
    return group.listeners.create(label=name, team=team, user=user)


@transaction.atomic
def start_preview(group: Group, user: User) -> Listener:
    group.listeners.filter(is_preview=True, user=user).delete()
    if group.practice_set:
        Exposure.note(group.practice_set, user.pk, "previewed it as practice, with feedback")
    return group.listeners.create(is_preview=True, user=user)


@transaction.atomic
def withdraw(listener: Listener, by: User | None = None) -> None:
    """Erase all that the listener gave. An empty place stays, so that they cannot join again."""
    listener = Listener.objects.select_for_update().get(pk=listener.pk)
    if listener.outcome == Listener.Outcome.WITHDRAWN:
        return
    listener.judges().delete()
    listener.responses.all().delete()
    if not listener.is_preview:
        Change.log(by, f"Erased the data of {listener} of “{listener.group.study}”, who withdrew")
    kept = ("pk", "group_id", "secret", "panel_digest", "is_preview")
    Listener(
        **{name: getattr(listener, name) for name in kept},
        outcome=Listener.Outcome.WITHDRAWN,
        step=listener.step + 1,
        started=timezone.now(),
    ).save()
