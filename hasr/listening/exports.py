"""A group's own records as tables. Results are in the reports."""

import json
from collections.abc import Iterator

from hasr.listening.models import Group, Listener, Response
from hasr.listening.models.listeners import Purpose
from hasr.listening.progress import STATUSES, with_status

Row = tuple[object, ...]

LISTENER_COLUMNS = (
    *("listener", "name_or_prolific_id", "status", "completion_code", "answered", "started", "last_seen"),
    *("excluded_because", "unblinded", "headphone_marks", "consents"),
)
RESPONSE_COLUMNS = (
    *("listener", "position", "purpose", "trial", "a_was", "after_advice", "decision", "score", "correct"),
    *("seconds", "heard_of_enrol", "heard_of_test", "notes", "at"),
)


def approval_list(group: Group) -> list[str]:
    """Everyone who did the work, also those whose answers are excluded: paying is a separate decision."""
    finished = group.listeners.filter(outcome=Listener.Outcome.FINISHED).exclude(panel_digest="")
    return list(finished.order_by("pk").values_list("label", flat=True))


def listener_rows(group: Group) -> Iterator[Row]:
    for each in with_status(group).defer("packed_plan", "draft").order_by("pk"):
        yield (
            str(each),
            each.label,
            STATUSES[each.status],
            getattr(group, f"{each.outcome}_code") if each.outcome and each.panel_digest else "",
            each.position,
            each.started and each.started.isoformat(timespec="seconds"),
            each.last_seen.isoformat(timespec="seconds"),
            each.excluded_because,
            each.unblinded,
            " ".join(map(str, each.headphone_marks)),
            "; ".join(f"version {version} at {time}" for version, time in each.consents),
        )


def response_rows(group: Group) -> Iterator[Row]:
    listeners = group.listeners.filter(is_preview=False).only("is_team", "label", "group")
    names = {listener.pk: str(listener) for listener in listeners}
    responses = Response.objects.filter(listener__in=names).order_by("listener", "position", "after_advice")
    fields = (
        "listener",
        "position",
        "purpose",
        "trial__name",
        "swapped",
        "after_advice",
        "said_same",
        "score",
    )
    for each in responses.values_list(*fields, "correct", "seconds", "heard", "notes", "at", named=True):
        yield (
            names[each.listener],
            each.position + 1,
            Purpose(each.purpose).name.lower(),
            each.trial__name,
            "test" if each.swapped else "enrol",
            each.after_advice,
            "same" if each.said_same else "different",
            each.score,
            each.correct,
            round(each.seconds, 3),
            *map(json.dumps, reversed(each.heard) if each.swapped else each.heard),
            each.notes,
            each.at.isoformat(timespec="seconds"),
        )
