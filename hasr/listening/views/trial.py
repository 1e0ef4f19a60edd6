"""The requests of the trial page. Hundreds of listeners make them at once, so each does little."""

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseNotFound, JsonResponse
from django.http.response import HttpResponseBase
from django.views.decorators.http import require_POST, require_safe

from hasr.accounts.access import public
from hasr.corpus.playback import audio_response
from hasr.listening.answering import give_answer, leave_feedback, save_draft
from hasr.listening.experts.views import side_response
from hasr.listening.forms.answers import read_answer, read_draft
from hasr.listening.models import Listener, Study
from hasr.listening.showing import trial_state
from hasr.listening.sides import recordings_of
from hasr.listening.teams import answering_for
from hasr.listening.views.cookies import listener_at, note_account


def _answerer(request: HttpRequest, entrance: str) -> Listener | None:
    listener = listener_at(request, entrance)
    return answering_for(listener) if listener else None


def _is_on_a_trial(listener: Listener) -> bool:
    """A pause lets the trial on the screen be finished, and holds back the next one's address."""
    return bool(listener.current) and (listener.is_preview or listener.group.study.state in Study.SCORING)


def _unknown() -> JsonResponse:
    return JsonResponse({"accepted": False, "trial": None}, status=403)


@public
@require_safe
def audio(request: HttpRequest, entrance: str, ticket: str, side: str) -> HttpResponseBase:
    listener = _answerer(request, entrance)
    if not listener or not listener.current or not _is_on_a_trial(listener) or ticket != listener.ticket:
        return HttpResponseNotFound()
    respond = side_response if listener.group.expert_tools else audio_response
    return respond(request, recordings_of(listener.current, side))


@public
@require_safe
def state(request: HttpRequest, entrance: str) -> HttpResponse:
    listener = _answerer(request, entrance)
    return JsonResponse({"trial": trial_state(listener)}) if listener else _unknown()


@public
@require_POST
def answer(request: HttpRequest, entrance: str) -> HttpResponse:
    """Sending an answer again is harmless: it is not accepted, and the reply holds the trial that is due."""
    if not (listener := _answerer(request, entrance)):
        return _unknown()
    if not _is_on_a_trial(listener) or request.POST.get("turn") != listener.turn:
        return JsonResponse({"accepted": False, "trial": trial_state(listener)})
    note_account(request, listener)
    try:
        if listener.phase == Listener.Phase.FEEDBACK:
            accepted = leave_feedback(listener)
        else:
            accepted = give_answer(listener, read_answer(request.POST, listener.group))
    except ValidationError as error:
        return JsonResponse({"error": error.message}, status=400)
    if not accepted:
        listener.refresh_from_db()
    return JsonResponse({"accepted": accepted, "trial": trial_state(listener)})


@public
@require_POST
def draft(request: HttpRequest, entrance: str) -> HttpResponse:
    if not (listener := _answerer(request, entrance)):
        return _unknown()
    if accepted := _is_on_a_trial(listener) and request.POST.get("turn") == listener.turn:
        try:
            save_draft(listener, read_draft(request.POST))
        except ValidationError as error:
            return JsonResponse({"error": error.message}, status=400)
    return JsonResponse({"accepted": accepted})
