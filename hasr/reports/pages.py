"""The list of reports, a report's three sections, and one view by itself."""

from django.core.cache import cache
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString

from hasr.accounts.access import researchers_too
from hasr.reports import controls
from hasr.reports.findings.finding import View
from hasr.reports.findings.registry import SECTIONS, VIEWS
from hasr.reports.opening import LARGE_SET, with_results
from hasr.reports.rendering import finding_html
from hasr.reports.results.loading import Results
from hasr.trials.models import Judge, Key, TrialSet

SHOWN_AT_ONCE = ("trials", "judges", "listeners")  # the rest follow one by one
ROWS_A_PAGE = 100
KEPT_SECONDS = 3600


@researchers_too
def index(request: HttpRequest) -> HttpResponse:
    counted = Q(judges__ready=True, judges__excluded_because="", judges__unaided=None)
    is_machine = Q(judges__kind=Judge.Kind.MACHINE)
    sets = TrialSet.objects.filter(parent=None).annotate(
        people=Count("judges", filter=counted & ~is_machine),
        machines=Count("judges", filter=counted & is_machine),
        simulated=Count("judges", filter=counted & Q(judges__simulated=True)),
        has_key=Exists(Key.objects.filter(trial_set=OuterRef("pk"))),
    )
    page = Paginator(sets.order_by("-created").prefetch_related("subsets"), 50).get_page(
        request.GET.get("page")
    )
    return render(request, "reports/index.html", {"page": page})


@with_results
def section(request: HttpRequest, results: Results, section: str) -> HttpResponse:
    views = [view for view in VIEWS.values() if view.section == section and view.slug != "lead"]
    if not len(results.keyed.answers):
        views = [view for view in views if not view.needs_key]
    at_once = SHOWN_AT_ONCE if len(results.answers) and len(results.trials) <= LARGE_SET else ()
    context = {
        **controls.frame(results),
        "section": section,
        "title": SECTIONS[section],
        "lead": section == "talk" and _lead_sentence(results),
        "views": [(view, view.slug in at_once and view_html(view, results)) for view in views],
    }
    return render(request, "reports/section.html", context)


@with_results
def one_view(request: HttpRequest, results: Results, slug: str) -> HttpResponse:
    """A fragment for a section's page; or a page, and then its fragment, with the whole table."""
    view = named_view(slug)
    if "fragment" not in request.GET:
        context = {**controls.frame(results), "section": view.section, "view": view}
        return render(request, "reports/view.html", context | {"page": request.GET.get("page") or 1})
    if "page" not in request.GET:
        return HttpResponse(view_html(view, results))
    finding = view.find(results)
    rows = range(finding.table.size if finding.table else 0)
    page = Paginator(rows, ROWS_A_PAGE).get_page(request.GET["page"])
    part = slice((page.number - 1) * ROWS_A_PAGE, page.number * ROWS_A_PAGE)
    context = {"body": finding_html(view, finding, results, part=part), "page": page}
    query = request.GET.copy()
    del query["fragment"]  # the links to other pages keep the rest
    request.GET = query  # type: ignore[assignment]
    return render(request, "reports/_whole_view.html", context)


def named_view(slug: str) -> View:
    if slug not in VIEWS:
        raise Http404
    return VIEWS[slug]


def view_html(view: View, results: Results) -> SafeString | None:
    def made() -> SafeString:
        return finding_html(view, view.find(results), results)

    return cache.get_or_set(f"report:{view.slug}:{results.fingerprint}", made, KEPT_SECONDS)


def _lead_sentence(results: Results) -> str | None:
    def made() -> str:
        return VIEWS["lead"].find(results).sentence

    return cache.get_or_set(f"report:sentence:{results.fingerprint}", made, KEPT_SECONDS)
