from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from hasr.accounts.access import signed_in_user
from hasr.reports.opening import with_results
from hasr.reports.protocol.forms import StatementsForm
from hasr.reports.protocol.material import load_material
from hasr.reports.protocol.report import describe_protocol, save_statements
from hasr.reports.rendering import scope_of
from hasr.reports.results.loading import Results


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


@with_results
def edit_protocol(request: HttpRequest, results: Results) -> HttpResponse:
    described = describe_protocol(load_material(results))
    form = StatementsForm(described, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "reports/protocol/edit.html", {"trial_set": results.trial_set, "form": form})
    save_statements(results.trial_set, form.changes(), signed_in_user(request))
    messages.success(request, "The protocol is saved.")
    return redirect(reverse("reports:protocol", args=[results.trial_set.pk]) + results.filters.as_query())
