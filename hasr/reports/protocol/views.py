from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from hasr.accounts.access import researchers_too, signed_in_user
from hasr.reports.opening import with_results
from hasr.reports.protocol.forms import StatementsForm
from hasr.reports.protocol.material import load_material
from hasr.reports.protocol.report import describe_protocol, save_statements
from hasr.reports.rendering import scope_of
from hasr.reports.results.loading import Results
from hasr.trials.models import TrialSet


@with_results
def protocol(request: HttpRequest, results: Results) -> HttpResponse:
    query = results.filters.as_query()
    context = {
        "trial_set": results.trial_set,
        "section": "protocol",
        "query": query,
        "scope": scope_of(results),
        "protocol": describe_protocol(load_material(results)),
        "edit_url": reverse("reports:edit_protocol", args=[results.trial_set.pk]) + query,
    }
    return render(request, "reports/protocol/protocol.html", context)


@researchers_too
def edit_protocol(request: HttpRequest, pk: int) -> HttpResponseBase:
    """Saving loads no results, so a server that is busy with reports still takes what was typed."""
    trial_set = get_object_or_404(TrialSet, pk=pk)
    form = StatementsForm(trial_set, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return _form_page(request, pk, form=form)
    save_statements(trial_set, form.changes(), signed_in_user(request))
    messages.success(request, "The protocol is saved.")
    return redirect(reverse("reports:protocol", args=[pk], query=request.GET))


@with_results
def _form_page(request: HttpRequest, results: Results, form: StatementsForm) -> HttpResponse:
    rows = [(item, form[item.key]) for item in describe_protocol(load_material(results)).items]
    return render(request, "reports/protocol/edit.html", {"trial_set": results.trial_set, "rows": rows})
