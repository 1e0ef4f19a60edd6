"""The admin's pages. The presenter's is meant to be projected, so it names no set, file or speaker."""

from typing import Any

import segno
from django import forms
from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from engine.errors import InputError
from hasr.accounts.access import signed_in_user
from hasr.accounts.links import shareable_link
from hasr.accounts.refusals import refusal
from hasr.corpus.playback import audio_response
from hasr.listening.game import playing
from hasr.listening.game.choosing import start_game
from hasr.listening.game.models import Game, Round
from hasr.trials.models import Exposure, TrialSet

MOST_PAIRS = 50


class GameForm(forms.Form):
    set = forms.ModelChoiceField(
        TrialSet.objects.filter(Q(keys__isnull=False) | Q(parent__keys__isnull=False), has_audio=True)
        .distinct()
        .order_by("-pk"),
        label="Trial set",
        empty_label=None,
        help_text="Trials that an open or paused study is scoring are left out.",
    )
    pairs = forms.IntegerField(min_value=1, max_value=MOST_PAIRS, initial=4)
    hardest = forms.BooleanField(
        label="Play the trials that judges got wrong most often",
        required=False,
        initial=True,
        help_text="Otherwise they are drawn at random.",
    )


def games(request: HttpRequest) -> HttpResponse:
    form = GameForm(request.POST or None, initial=request.GET.dict())
    if form.is_valid():
        chosen = form.cleaned_data
        try:
            return redirect(start_game(chosen["set"], chosen["pairs"], hardest=chosen["hardest"]))
        except InputError as error:
            form.add_error("set", str(error))
    listed = Game.objects.select_related("trial_set").order_by("-pk")
    listed = listed.annotate(
        pairs=Count("rounds", distinct=True),
        played=Count("rounds", filter=Q(rounds__finished=True), distinct=True),
        voters=Count("rounds__votes__voter", distinct=True),
    )
    page = Paginator(listed, 25).get_page(request.GET.get("page"))
    return render(request, "game/games.html", {"form": form, "page": page})


def present(request: HttpRequest, pk: int) -> HttpResponse:
    game = get_object_or_404(Game, pk=pk)
    link = shareable_link(request, reverse("game:join", args=[game.code]))
    standing = _standing(game)
    if any(one.is_same is not None for one in standing["tallies"]):
        Exposure.note(game.trial_set, signed_in_user(request).pk, "saw answers in a game")
    context = {
        **standing,
        "pairs": game.rounds.count(),
        "link": link,
        "qr_code": segno.make_qr(link).svg_inline(omitsize=True, light="#fff", title="QR code of the link"),
        "is_reachable": bool(settings.PUBLIC_URL),
    }
    return render(request, "game/present.html", context)


def tally(request: HttpRequest, pk: int) -> HttpResponse:
    return render(request, "game/_tally.html", _standing(get_object_or_404(Game, pk=pk)))


def _standing(game: Game) -> dict[str, Any]:
    current = game.current_round()
    return {
        "game": game,
        "round": current,
        "tallies": playing.tallies(game, current),
        "is_withheld": current is not None and not playing.allowed_answers(game, [current]),
    }


@require_POST
def advance(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    """The round is named, so that a double click or a second tab cannot reveal or skip the next one."""
    game = get_object_or_404(Game, pk=pk)
    current = game.current_round()
    if current and current.number == number:
        if "reveal" in request.POST:
            playing.reveal(game, current, signed_in_user(request).pk)
        else:
            game.rounds.filter(pk=current.pk).update(finished=True)
    return redirect(game)


def audio(request: HttpRequest, pk: int, number: int, is_test: bool) -> HttpResponseBase:
    trial = get_object_or_404(Round.objects.select_related("trial"), game=pk, number=number).trial
    return audio_response(request, [trial.test] if is_test else trial.enrol_recordings())


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    game = get_object_or_404(Game, pk=pk)
    if "confirm" not in request.POST and game.rounds.filter(votes__isnull=False).exists():
        return refusal(400, "This game has votes", "Go back, and tick the box to delete them with it.")
    game.delete()
    return redirect("game:games")
