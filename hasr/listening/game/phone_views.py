"""What the room's phones see. They get no audio, and an answer only once it is revealed."""

import secrets

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_http_methods

from hasr.accounts.access import public
from hasr.accounts.rates import refuse_past_rate
from hasr.accounts.refusals import refusal
from hasr.listening.game import playing
from hasr.listening.game.models import Game, Round

JOINS_A_MINUTE = 2000  # a whole lecture hall may share one address
COOKIE = "voter"
COOKIE_SECONDS = 24 * 3600


@public
def join(request: HttpRequest, code: str) -> HttpResponse:
    voter = request.get_signed_cookie(COOKIE, "", salt=code)
    if not voter and (refused := refuse_past_rate(request, "game joins", JOINS_A_MINUTE)):
        return refused
    game = get_object_or_404(Game, code=code)
    voter = voter or secrets.token_hex(16)
    response = _ballot(request, "game/phone.html", game, game.current_round(), voter)
    response.set_signed_cookie(
        COOKIE,
        voter,
        salt=code,
        max_age=COOKIE_SECONDS,
        path=request.path,
        secure=settings.BEHIND_PROXY,
        httponly=True,
        samesite="Lax",
    )
    return response


@public
@require_http_methods(["GET", "POST"])
def ballot(request: HttpRequest, code: str) -> HttpResponse:
    """A post is a vote. Every phone also asks each second, so "nothing new" is kept cheap."""
    voter = request.get_signed_cookie(COOKIE, "", salt=code)
    if not voter:
        return refusal(403, "Join the game first", "Scan the code again, with cookies allowed.")
    game = get_object_or_404(Game, code=code)
    if request.method == "POST":
        number, vote = request.POST.get("round", ""), request.POST.get("vote")
        if not (number.isdecimal() and len(number) < 4 and vote in ("same", "different")):
            return refusal(400, "That was not a vote", "Scan the code again.")
        playing.cast_vote(game, int(number), voter, vote == "same")
    current = game.current_round()
    if request.method == "GET" and request.GET.get("shown") == _stage(current):
        return HttpResponse(status=204)
    return _ballot(request, "game/_ballot.html", game, current, voter)


def _stage(current: Round | None) -> str:
    return f"{current.number}-{'revealed' if current.revealed else 'open'}" if current else "over"


def _ballot(
    request: HttpRequest, template: str, game: Game, current: Round | None, voter: str
) -> HttpResponse:
    tallies = playing.tallies(game, current, voter)
    marked = [one.own_vote == one.is_same for one in tallies if None not in (one.own_vote, one.is_same)]
    context = {"game": game, "round": current, "stage": _stage(current), "tallies": tallies}
    return render(request, template, {**context, "right": sum(marked), "marked": len(marked)})
