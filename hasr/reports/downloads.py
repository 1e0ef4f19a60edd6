"""A view as a file, and every judgement as CSV."""

from collections.abc import Iterable
from tempfile import SpooledTemporaryFile

import numpy as np
from django.http import FileResponse, Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.text import slugify

from hasr.accounts.refusals import refusal
from hasr.reports.judgements import judgement_header, judgement_rows
from hasr.reports.opening import note_exposure, with_results
from hasr.reports.pages import named_view
from hasr.reports.rendering import MEDIA_TYPES, csv_pieces, render
from hasr.reports.results.loading import Results


@with_results
def view_file(request: HttpRequest, results: Results, slug: str, format: str) -> HttpResponseBase:
    view = named_view(slug)
    if format not in MEDIA_TYPES:
        raise Http404
    finding = view.find(results)
    if not (finding.table and finding.draw):
        return refusal(404, "Nothing to download", finding.sentence)
    if format == "csv":
        return _attachment(
            results, slug, format, csv_pieces(finding.table.header(), finding.table.flat_rows())
        )
    return _attachment(results, slug, format, [render(view, finding, results, format)])


@with_results
def judgements(request: HttpRequest, results: Results) -> HttpResponseBase:
    note_exposure(request, results.trial_set)  # even without a key, the speakers' labels give it away
    if results.filters.shown:
        chosen = [judge.pk for party in results.shown for judge in party.members]
        results = results.narrowed(judges=np.isin([judge.pk for judge in results.judges], chosen))
    return _attachment(
        results, "judgements", "csv", csv_pieces(judgement_header(results), judgement_rows(results))
    )


def _attachment(results: Results, name: str, format: str, pieces: Iterable[bytes]) -> FileResponse:
    """Written whole before it is sent, so that the work is done while this request holds its place."""
    file = SpooledTemporaryFile(2**22)  # noqa: SIM115 - the response closes it
    for piece in pieces:
        file.write(piece)
    file.seek(0)
    stem = slugify((results.subset or results.trial_set).name)[:60] or "trials"
    return FileResponse(
        file, as_attachment=True, filename=f"{stem}-{name}.{format}", content_type=MEDIA_TYPES[format]
    )
