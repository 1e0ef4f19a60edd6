from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from hasr.accounts.access import researchers_too, signed_in_user
from hasr.reports.bundle.anonymity import LEAST_SHARING
from hasr.reports.bundle.building import file_stem
from hasr.reports.bundle.jobs import bundle_file, bundle_jobs, start_bundle
from hasr.reports.opening import note_exposure, with_results
from hasr.reports.protocol.material import load_material
from hasr.reports.protocol.report import describe_protocol
from hasr.reports.rendering import scope_of
from hasr.reports.results.loading import Results
from hasr.trials.models import TrialSet


@with_results
def prepare(request: HttpRequest, results: Results) -> HttpResponse:
    if request.method == "POST":
        job = start_bundle(results.trial_set, results.filters, signed_in_user(request))
        return redirect("reports:bundle_status", results.trial_set.pk, job.pk)
    context = {
        "trial_set": results.trial_set,
        "query": results.filters.as_query(),
        "scope": scope_of(results),
        "protocol": describe_protocol(load_material(results)),
        "least_sharing": LEAST_SHARING,
    }
    return render(request, "reports/bundle/prepare.html", context)


@researchers_too
def status(request: HttpRequest, pk: int, job_pk: int) -> HttpResponse:
    """Researchers cannot open the jobs' own pages."""
    trial_set = get_object_or_404(TrialSet, pk=pk)
    job = get_object_or_404(bundle_jobs(trial_set), pk=job_pk)
    file = bundle_file(trial_set, job)
    context = {
        "trial_set": trial_set,
        "query": job.arguments["query"],
        "job": job,
        "size": file.exists() and file.stat().st_size,
    }
    return render(request, "reports/bundle/status.html", context)


@researchers_too
def download(request: HttpRequest, pk: int, job_pk: int) -> HttpResponseBase:
    trial_set = get_object_or_404(TrialSet, pk=pk)
    job = get_object_or_404(bundle_jobs(trial_set), pk=job_pk)
    try:
        file = bundle_file(trial_set, job).open("rb")
    except FileNotFoundError:
        return redirect("reports:bundle_status", pk, job_pk)
    note_exposure(request, trial_set)
    return FileResponse(file, as_attachment=True, filename=f"{file_stem(trial_set.name)}-report.zip")
