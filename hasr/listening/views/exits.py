"""The pages on which a visit ends."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from hasr.listening.models import Group, Listener

PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc="

# The heading, the text, and the group's field that holds the completion code.
EXITS = {
    "finished": ("Thank you", "You have answered every pair, and your answers are saved.", "finished_code"),
    "screened": (
        "This study needs headphones",
        "The check suggests that the sound does not reach each of your ears separately, so you cannot go on. "
        "Thank you for trying.",
        "screened_code",
    ),
    "withdrawn": (
        "You have withdrawn",
        "Your answers and everything you told us are erased.",
        "withdrawn_code",
    ),
    "declined": ("You have not agreed to take part", "Thank you for considering it.", "declined_code"),
    "full": ("This study is full", "Every place is taken. Thank you for your interest.", "stopped_code"),
    "closed": (
        "This study has closed",
        "It takes no more answers. Those sent before it closed are saved.",
        "stopped_code",
    ),
    "paused": (
        "This study is paused",
        "Any answers that you gave are saved. Come back to this page later.",
        "",
    ),
    "draft": ("This study has not opened yet", "Come back to this page later.", ""),
    "uninvited": ("This study is by invitation", "Follow the personal link that you were sent.", ""),
    "no id": ("Your Prolific id is missing", "Open this study from its page on Prolific.", ""),
    "taken": (
        "This Prolific id has already started",
        "Go on in the browser where you began, or open your personal link here. If you have lost both, "
        "message the researcher through Prolific for the link.",
        "",
    ),
}


def exit_page(
    request: HttpRequest,
    group: Group,
    reason: str,
    listener: Listener | None = None,
    status: int = 200,
    **more: Any,
) -> HttpResponse:
    heading, text, code_field = EXITS[reason]
    context = {"heading": heading, "text": text, "group": group, "listener": listener, **more}
    if code_field and group.joining == Group.Joining.PROLIFIC:
        code = getattr(group, code_field)
        context |= {"code": code, "return_link": PROLIFIC_RETURN + code}
    return render(request, "listening/exit.html", context, status=status)
