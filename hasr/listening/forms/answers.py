"""Reading what the trial page posts. These run for every answer, so they are functions and not Forms."""

import json
import math
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError

from hasr.listening.answering import Answer, Heard
from hasr.listening.models import Group
from hasr.listening.wording import LN_10

LARGEST_LOG10_LR = 10
MOST_NOTE_CHARACTERS = 20_000
MOST_STRETCHES = 2000
LONGEST_SECONDS = 10**8


def read_answer(posted: Mapping[str, Any], group: Group) -> Answer:
    if posted.get("decision") not in ("same", "different"):
        raise ValidationError("Choose same speaker or different speakers.")
    said_same = posted["decision"] == "same"
    if group.scale == Group.Scale.LLR:
        score = _log10_lr(posted.get("llr", ""), said_same) * LN_10
    elif posted.get("confidence") in ("1", "2", "3", "4", "5"):
        score = (int(posted["confidence"]) - 0.5) * (1 if said_same else -1)
    else:
        raise ValidationError("Say how sure you are, from 1 to 5.")
    return Answer(said_same, score, **read_draft(posted))


def read_draft(posted: Mapping[str, Any]) -> dict[str, Any]:
    notes = posted.get("notes", "").replace("\0", "").replace("\r\n", "\n")
    if len(notes) > MOST_NOTE_CHARACTERS:
        raise ValidationError(f"Keep the notes within {MOST_NOTE_CHARACTERS:,} characters.")
    try:
        seconds = _time(posted["seconds"]) if "seconds" in posted else None
        first, second = json.loads(posted.get("heard", "[[], []]"))
        heard: Heard = [_merged(first), _merged(second)]
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise ValidationError("The record of your listening could not be read. Reload the page.") from None
    return {"heard": heard, "seconds": seconds, "notes": notes}


def _log10_lr(text: str, said_same: bool) -> float:
    try:
        value = float(text.replace("−", "-").replace(",", "."))
    except ValueError:
        value = math.nan
    if not abs(value) <= LARGEST_LOG10_LR:
        raise ValidationError(
            f"Give the log likelihood ratio as a number from −{LARGEST_LOG10_LR} to {LARGEST_LOG10_LR}."
        )
    if value and (value > 0) != said_same:
        raise ValidationError(
            "The number and the decision disagree: above 0 is same, and below 0 is different."
        )
    return value


def _time(value: Any) -> float:
    if not 0 <= float(value) < LONGEST_SECONDS:
        raise ValueError
    return round(float(value), 3)


def _merged(stretches: Any) -> list[list[float]]:
    merged: list[list[float]] = []
    for start, end in sorted((_time(start), _time(end)) for start, end in stretches):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        elif start < end:
            merged.append([start, end])
    if len(merged) > MOST_STRETCHES:
        raise ValueError
    return merged
