"""Several people at a site answer alone, and then give one answer to each trial together."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from hasr.listening.models import Listener, Response
from hasr.listening.wording import describe_answer


def awaited_members(team: Listener) -> QuerySet[Listener]:
    """An admin excludes a member who will never finish, and the team goes on without them."""
    return team.members.filter(outcome="", excluded_because="")


def answering_for(listener: Listener) -> Listener:
    """The team's place once every member has answered alone, and until then the listener's own."""
    if listener.outcome != Listener.Outcome.FINISHED or not (team := listener.team):
        return listener
    if listener.excluded_because or awaited_members(team).exists():
        return listener
    team.group = listener.group
    return team


@transaction.atomic
def describe_method(team: Listener, method: str) -> None:
    Listener.objects.filter(pk=team.pk).update(method=method, started=team.started or timezone.now())
    team.refresh_from_db(fields=["method", "judge"])
    if team.judge:
        team.judge.provenance["Method"] = method
        team.judge.save(update_fields=["provenance"])


def members_answers(team: Listener, trial_id: int) -> list[dict[str, Any]]:
    responses = Response.objects.filter(listener__team=team, listener__excluded_because="", trial=trial_id)
    latest = {each.listener: each for each in responses.select_related("listener").order_by("listener", "pk")}
    return [
        {"name": member.label, "answer": describe_answer(response, team.group.scale), "notes": response.notes}
        for member, response in latest.items()
    ]
