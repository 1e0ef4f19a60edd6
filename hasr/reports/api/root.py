"""The API's two halves, and how each kind of refusal is worded."""

from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, ValidationError

from engine.errors import InputError
from hasr.reports.api import blind_routes, result_routes
from hasr.reports.api.entries import OutOfTurn
from hasr.reports.api.reference import Reference

api = NinjaAPI(
    title="HASR API",
    version="1",
    description="A results token reads what a researcher can. A blind-trial token takes one set's trials, "
    "one at a time, and can read nothing else.",
    urls_namespace="api",
    docs=Reference(),
)
api.add_router("", result_routes.router)
api.add_router("/blind", blind_routes.router)


def _refusal(request: HttpRequest, status: int, detail: object) -> HttpResponse:
    return api.create_response(request, {"detail": str(detail)}, status=status)


@api.exception_handler(AuthenticationError)
def no_valid_token(request: HttpRequest, error: Exception) -> HttpResponse:
    response = _refusal(request, 401, "Send a token that is not revoked, as “Authorization: Bearer TOKEN”.")
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(Http404)
def not_found(request: HttpRequest, error: Exception) -> HttpResponse:
    return _refusal(request, 404, "There is no such trial set.")


@api.exception_handler(OutOfTurn)
def out_of_turn(request: HttpRequest, error: OutOfTurn) -> HttpResponse:
    return _refusal(request, 409, error)


@api.exception_handler(InputError)
def bad_input(request: HttpRequest, error: InputError) -> HttpResponse:
    return _refusal(request, 422, error)


@api.exception_handler(ValidationError)
def bad_field(request: HttpRequest, error: ValidationError) -> HttpResponse:
    return _refusal(request, 422, "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors))
