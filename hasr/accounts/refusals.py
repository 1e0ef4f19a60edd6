from django.http import HttpResponse
from django.template.loader import render_to_string


def refusal(status: int, heading: str, explanation: str) -> HttpResponse:
    """A page that says why not. It needs no database, so it works when that is what failed."""
    page = render_to_string("refusal.html", {"heading": heading, "explanation": explanation})
    return HttpResponse(page, status=status)
