"""A finding as HTML, as a figure's file, or as CSV."""

from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import islice
from numbers import Integral

from django.template.loader import render_to_string
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from engine.formats.tables import write_table
from hasr.plurals import counted
from hasr.reports.controls import caveats
from hasr.reports.figures.export import figure_file, inline_svg
from hasr.reports.findings.finding import Finding, View
from hasr.reports.results.filters import listed
from hasr.reports.results.loading import Results
from hasr.reports.tables import Cell, Measure, Name, Row

MEDIA_TYPES = {
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "png": "image/png",
    "csv": "text/csv; charset=utf-8",
}
ROWS_ON_A_DASHBOARD, ROWS_IN_PRINT = 16, 60
MOST_CAVEATS = 4


def render(view: View, finding: Finding, results: Results, format: str) -> bytes:
    """The finding must have a table for CSV, and a figure for the rest."""
    if format == "csv":
        assert finding.table, view.slug
        return b"".join(csv_pieces(finding.table.header(), finding.table.flat_rows()))
    assert finding.draw, view.slug
    # A file leaves the page, and the caveats that frame it, behind.
    carried = [str(caveat) for caveat in caveats(results, of_machines=view.shows_machines)[:MOST_CAVEATS]]
    return figure_file(finding.draw, _footnote([*finding.notes, *carried], results), format)


def csv_pieces(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """A CSV in pieces, to stream. It opens with the mark by which Excel knows UTF-8."""
    remaining = iter(rows)
    first: Sequence[object] | None = header
    yield "\ufeff".encode()
    while first is not None:
        write_table(piece := StringIO(), first, islice(remaining, 5000))  # type: ignore[arg-type]
        yield piece.getvalue().encode()
        first = next(remaining, None)


def finding_html(
    view: View, finding: Finding, results: Results, *, standalone: bool = False, part: slice | None = None
) -> SafeString:
    """`standalone` leaves out whatever needs the server. `part` chooses the table's rows, and opens it."""
    table, links = finding.table, not standalone
    rows = table.rows(part or slice(ROWS_IN_PRINT if standalone else ROWS_ON_A_DASHBOARD)) if table else []
    description = f"{view.title}. {finding.sentence}"
    context = {
        "view": view,
        "finding": finding,
        "figure": finding.draw
        and inline_svg(finding.draw, _footnote(finding.notes, results), description, links=links),
        "table": rows and table_html(rows, links=links),
        "rows_shown": len(rows),
        "standalone": standalone,
        "paged": part is not None,
        "trial_set": results.trial_set,
        "query": results.filters.as_query(),
        "formats": MEDIA_TYPES,
    }
    return render_to_string("reports/_finding.html", context)


def table_html(rows: Sequence[Row], *, links: bool = True) -> SafeString:
    """Built here, since a template takes a millisecond for every few cells."""
    kinds = ["" if isinstance(cell, str | Name) else ' class="number"' for cell in rows[0].values()]
    head = "".join(
        f'<th scope="col"{kind}>{escape(heading)}</th>' for heading, kind in zip(rows[0], kinds, strict=True)
    )
    body = "".join(
        "<tr>"
        + "".join(
            f"<td{kind}>{_cell_html(cell, links)}</td>"
            for cell, kind in zip(row.values(), kinds, strict=True)
        )
        + "</tr>"
        for row in rows
    )
    return mark_safe(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>")


def scope_of(results: Results) -> str:
    """Which trials and judges these are, for a figure that has left its page."""
    filters = results.filters
    parts = [
        (results.subset or results.trial_set).name,
        *(f"{name}: {value}" for name, value in listed(filters.conditions) + listed(filters.groups)),
        counted(len(results.keyed.trials) or len(results.trials), "trial"),
        f"key version {results.key.version}" if results.key else "no key",
        *[f"{counted(len(results.excluded), 'judge')} excluded"]
        * bool(results.excluded and not filters.with_excluded),
    ]
    return " · ".join(parts)


def _footnote(notes: Sequence[str], results: Results) -> str:
    return f"{' '.join(notes)}\n{scope_of(results)}"


def _cell_html(cell: Cell, links: bool) -> str:
    if isinstance(cell, Name):
        name = (
            format_html('<a href="{}">{}</a>', cell.url, cell.text)
            if links and cell.url
            else escape(cell.text)
        )
        return name + "".join(f' <span class="badge warning">{escape(mark)}</span>' for mark in cell.marks)
    if isinstance(cell, Measure):
        return (
            f"{cell.value}<small>{cell.bounds}</small>"
            if cell.interval.defined
            else f"<small>{cell.value}</small>"
        )
    return f"{cell:,}" if isinstance(cell, Integral) else "" if cell is None else escape(cell)
