"""Who may open a view. An unmarked view is for admins only, so forgetting a mark leaks nothing."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from engine import limits
from hasr.accounts.models import User
from hasr.accounts.refusals import refusal

View = TypeVar("View", bound=Callable[..., Any])

# No form outside the admins' pages takes a file.
MAX_BODY_BYTES_WITHOUT_UPLOAD = 1024 * 1024


def researchers_too(view: View) -> View:
    vars(view)["audience"] = "researchers"
    return view


def public(view: View) -> View:
    """No account is needed: the view itself checks the listener's cookie or the token."""
    vars(view)["audience"] = "public"
    return view


def signed_in_user(request: HttpRequest) -> User:
    """The user of a view that is not public."""
    assert isinstance(request.user, User)
    return request.user


class AccessMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        audience = getattr(view, "audience", "admins")
        if audience != "public" and not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        if audience == "admins" and not signed_in_user(request).is_admin:
            return refusal(403, "This page is for admins", "Your account can read reports only.")
        size = int(request.headers.get("Content-Length") or 0)
        if audience == "admins" and size > limits.UPLOAD_BYTES:
            limit = f"An upload can be {limits.UPLOAD_BYTES // limits.GB} GB at most."
            return refusal(413, "Too large", f"{limit} For more, use hasr import on the server.")
        if audience != "admins" and size > MAX_BODY_BYTES_WITHOUT_UPLOAD:
            return refusal(413, "Too large", "This page takes at most 1 MB.")
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        # A listener may be the next to sit at this browser, and Back must not show them a key.
        if "Cache-Control" not in response:
            add_never_cache_headers(response)
        return response
