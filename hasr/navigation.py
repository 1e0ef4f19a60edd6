"""The frame around admins' and researchers' pages."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from hasr.accounts.access import researchers_too, signed_in_user
from hasr.jobs.models import Worker

REPORTS = ("Reports", "/reports/")
TRIAL_SETS = ("Trial sets", "/sets/")
ADMIN_SECTIONS = [
    TRIAL_SETS,
    ("Collections", "/collections/"),
    ("Selections", "/selections/"),
    ("Studies", "/studies/"),
    ("Systems", "/systems/"),
    REPORTS,
    ("Jobs", "/jobs/"),
    ("Accounts", "/accounts/"),
]


def staff_frame(request: HttpRequest) -> dict[str, Any]:
    """Both values are callables, so that a listener's page, which uses neither, runs no query for them."""

    def sections() -> list[tuple[str, str, bool]]:
        visible = ADMIN_SECTIONS if signed_in_user(request).is_admin else [REPORTS]
        return [(label, url, request.path.startswith(url)) for label, url in visible]

    return {"sections": sections, "worker_alive": lambda: Worker.alive().exists()}


@researchers_too
def home(request: HttpRequest) -> HttpResponse:
    _, url = TRIAL_SETS if signed_in_user(request).is_admin else REPORTS
    return redirect(url)
