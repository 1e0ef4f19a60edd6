"""Small downloads that are made in memory."""

from collections.abc import Iterable, Sequence

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from engine.formats.tables import write_table


def attachment(name: str, content: bytes, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(True, name)
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})


def csv_attachment(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponse:
    """It begins with the mark by which Excel knows UTF-8."""
    response = attachment(name, "\ufeff".encode(), "text/csv; charset=utf-8")
    write_table(response, header, rows)
    return response
