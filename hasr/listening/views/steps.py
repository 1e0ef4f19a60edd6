"""The listener's page at each stage. A form that was meant for another stage is ignored."""

from collections.abc import Callable
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from engine.audio import headphones
from hasr.accounts.access import public
from hasr.corpus.playback import wav_response
from hasr.listening import places, teams
from hasr.listening.answering import SHARE_OF_A_SHORT_SIDE
from hasr.listening.assignment import assign
from hasr.listening.forms.answers import MOST_NOTE_CHARACTERS
from hasr.listening.forms.steps import HeadphonesForm, MethodForm, QuestionsForm
from hasr.listening.models import Group, Listener, Study
from hasr.listening.models.studies import new_token
from hasr.listening.showing import is_running, trial_state
from hasr.listening.stages import Stage, headphone_seed, mark_headphones, stage_of
from hasr.listening.views.cookies import listener_at
from hasr.listening.views.exits import exit_page

CONFIDENCES = ("Guessing", "Unsure", "Fairly sure", "Sure", "Certain")


def next_step(request: HttpRequest, person: Listener) -> HttpResponse:
    listener = teams.answering_for(person)
    stage = stage_of(listener)
    if stage != Stage.ENDED and not is_running(listener):
        return exit_page(request, person.group, person.group.study.state, person)
    return PAGES[stage](request, listener)


def saw_current_consent(request: HttpRequest, study: Study) -> bool:
    return request.POST.get("consent", "0") == str(study.consent_version)


def welcome_page(request: HttpRequest, group: Group, listener: Listener | None = None) -> HttpResponse:
    context = {
        "group": group,
        "listener": listener,
        "consent": group.study.current_consent(),
        "pairs": group.scored_each + (group.catch_trials if group.catch_set_id else 0),
        "nonce": new_token(),
        "changed": request.method == "POST" or bool(listener and listener.started),
    }
    return render(request, "listening/welcome.html", context)


def _posted(request: HttpRequest, step: str) -> Any:
    return request.POST if request.POST.get("step") == step else None


def _page(request: HttpRequest, name: str, listener: Listener, **context: Any) -> HttpResponse:
    return render(
        request, f"listening/{name}.html", {"listener": listener, "group": listener.group, **context}
    )


def _welcome(request: HttpRequest, listener: Listener) -> HttpResponse:
    study = listener.group.study
    if "decline" in request.POST:
        return exit_page(request, listener.group, "declined", listener, may_reconsider=True)
    if request.method == "POST" and saw_current_consent(request, study):
        places.begin(listener, study.consent_version)
        return redirect(listener.home_path)
    return welcome_page(request, listener.group, listener)


def _questions(request: HttpRequest, listener: Listener) -> HttpResponse:
    form = QuestionsForm(listener.group.questions, _posted(request, "questions"))
    if form.is_valid():
        places.change(listener, attributes=form.attributes())
        return redirect(listener.home_path)
    return _page(request, "questions", listener, form=form)


def _volume(request: HttpRequest, listener: Listener) -> HttpResponse:
    if _posted(request, "volume"):
        places.change(listener, volume_set=True)
        return redirect(listener.home_path)
    return _page(request, "volume", listener)


def _headphones(request: HttpRequest, listener: Listener) -> HttpResponse:
    form = HeadphonesForm(_posted(request, listener.turn))
    if form.is_valid():
        mark_headphones(listener, list(form.cleaned_data.values()))
        return redirect(listener.home_path)
    return _page(request, "headphones", listener, form=form)


def _method(request: HttpRequest, team: Listener) -> HttpResponse:
    form = MethodForm(_posted(request, "method"), initial={"method": team.method})
    if form.is_valid():
        teams.describe_method(team, form.cleaned_data["method"])
        return redirect(team.home_path)
    return _page(request, "method", team, form=form)


def _trials(request: HttpRequest, listener: Listener) -> HttpResponse:
    if not listener.released:
        assign(listener)
    if request.method == "POST" or not (state := trial_state(listener)):
        return redirect(listener.home_path)
    return _page(
        request,
        "trial",
        listener,
        state=state,
        confidences=CONFIDENCES,
        required_seconds=0 if listener.is_team else listener.group.required_seconds,
        short_share=SHARE_OF_A_SHORT_SIDE,
        most_note_characters=MOST_NOTE_CHARACTERS,
    )


def _ended(request: HttpRequest, listener: Listener) -> HttpResponse:
    if listener.is_team:
        return _method(request, listener)
    team = listener.team if listener.outcome == Listener.Outcome.FINISHED else None
    awaited = teams.awaited_members(team) if team else None
    return exit_page(request, listener.group, listener.outcome, listener, awaited=awaited)


PAGES: dict[Stage, Callable[[HttpRequest, Listener], HttpResponse]] = {
    Stage.WELCOME: _welcome,
    Stage.QUESTIONS: _questions,
    Stage.VOLUME: _volume,
    Stage.HEADPHONES: _headphones,
    Stage.METHOD: _method,
    Stage.TRIALS: _trials,
    Stage.ENDED: _ended,
}


@public
def volume_sound(request: HttpRequest, entrance: str) -> HttpResponseBase:
    if not listener_at(request, entrance):
        raise Http404
    return wav_response(request, headphones.volume_wav())


@public
def headphone_sound(request: HttpRequest, entrance: str, turn: str, index: int) -> HttpResponseBase:
    listener = listener_at(request, entrance)
    if (
        not listener
        or stage_of(listener) != Stage.HEADPHONES
        or turn != listener.turn
        or index >= headphones.ROUNDS
    ):
        raise Http404
    return wav_response(request, headphones.round_wav(headphone_seed(listener), index))
