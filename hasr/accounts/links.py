from django.conf import settings
from django.http import HttpRequest


def shareable_link(request: HttpRequest, path: str) -> str:
    """A full address that works for others, also when the admin is browsing on loopback."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
