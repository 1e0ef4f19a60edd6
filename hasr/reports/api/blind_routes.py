"""What a blind-trial token can do. Nothing here depends on the key."""

from typing import Literal

from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from ninja import Field, Router, Schema

from hasr.accounts.links import shareable_link
from hasr.corpus.playback import audio_response
from hasr.reports.api import entries
from hasr.reports.api.models import Entry
from hasr.reports.api.tokens import BlindToken, token_of

router = Router(auth=BlindToken(), tags=["Blind trials"])

WAV = {"responses": {200: {"description": "WAV audio", "content": {"audio/wav": {}}}}}


class BlindTrial(Schema):
    number: int = Field(description="From 1, in this token's own shuffled order")
    enrol: str = Field(description="The address of the known speaker's audio")
    test: str = Field(description="The address of the audio in question")
    answer: str = Field(description="The address to post the answer to")


class Standing(Schema):
    answered: int
    total: int
    trial: BlindTrial | None = Field(description="Null once every trial is answered")


class BlindAnswer(Schema):
    decision: Literal["same", "different"] | None = Field(description="Null for no decision")
    score: float | None = Field(None, ge=-1e30, le=1e30, strict=True, description="Higher means same")
    cause: str = Field("", max_length=500, pattern=r"^[^\x00]*$", description="Why there is no decision")


@router.get("/trial", response=Standing, summary="The current trial")
def current(request: HttpRequest) -> Standing:
    """The same trial until it is answered."""
    entry = _entry(request)
    done = entries.answered(entry)
    if done == entry.size:
        return Standing(answered=done, total=entry.size, trial=None)

    def link(route: str, *rest: str) -> str:
        return shareable_link(request, reverse(f"api:{route}", args=[done + 1, *rest]))

    trial = BlindTrial(
        number=done + 1, enrol=link("audio", "enrol"), test=link("audio", "test"), answer=link("answer")
    )
    return Standing(answered=done, total=entry.size, trial=trial)


@router.get("/trials/{int:number}/{side}.wav", summary="One side of the current trial", openapi_extra=WAV)
def audio(request: HttpRequest, number: int, side: Literal["enrol", "test"]) -> HttpResponseBase:
    """What a listener hears: mono 16-bit WAV at matched loudness. Several enrolment recordings are joined."""
    trial = entries.current_trial(_entry(request), number)
    return audio_response(request, trial.enrol_recordings() if side == "enrol" else [trial.test])


@router.post("/trials/{int:number}/answer", response=Standing, summary="Answer the current trial")
def answer(request: HttpRequest, number: int, given: BlindAnswer) -> Standing:
    """The answer is stored and final, and the reply holds the next trial. Repeating a request is safe."""
    said_same = None if given.decision is None else given.decision == "same"
    entries.answer(_entry(request), number, said_same, given.score, given.cause)
    return current(request)


def _entry(request: HttpRequest) -> Entry:
    entry = token_of(request).entry
    assert entry, "BlindToken admits no other"
    return entry
