"""Marking listeners who may know the answers."""

from django.db import transaction

from hasr.accounts.models import Change, User
from hasr.listening.models import Group, Listener
from hasr.trials.models import Exposure


def check_blinding(listener: Listener) -> None:
    """Call with each answer: a key seen after the last one changes nothing."""
    if listener.unblinded:
        return
    if listener.is_team:
        exposed = listener.members.filter(unblinded=True).exists()
        accounts = list(listener.members.exclude(user=None).values_list("user", flat=True))
    else:
        exposed, accounts = False, [listener.user_id] if listener.user_id else []
    if accounts and not exposed:
        root = listener.group.study.trial_set.root
        exposed = Exposure.objects.filter(trial_set=root, user__in=accounts).exists()
    if exposed:
        set_unblinded(listener, True, None)


def note_marks_seen(group: Group, user: User) -> None:
    """An answer that is marked right or wrong gives the key away."""
    for marked in filter(None, (group.practice_set, group.catch_set)):
        Exposure.note(marked, user.pk, "saw marked answers to it as practice or catch trials")


@transaction.atomic
def set_unblinded(listener: Listener, unblinded: bool, user: User | None) -> None:
    Listener.objects.filter(pk=listener.pk).update(unblinded=unblinded)
    listener.refresh_from_db(fields=["unblinded", "judge", "aided_judge"])
    listener.judges().update(unblinded=unblinded)
    Change.log(
        user, f"Marked {listener} of “{listener.group.study}” as {'unblinded' if unblinded else 'blind'}"
    )
    if unblinded and listener.team and listener.team.judge_id:
        set_unblinded(listener.team, True, user)
