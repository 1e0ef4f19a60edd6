from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from hasr.jobs import queue
from hasr.jobs.models import Job, Worker


def job_list(request: HttpRequest) -> HttpResponse:
    jobs = Job.objects.filter(parent=None).select_related("owner").defer("arguments", "problems")
    page = Paginator(jobs.order_by("-pk"), 50).get_page(request.GET.get("page"))
    return render(
        request, "jobs/list.html", {"page": page, "workers": Worker.alive().order_by("host", "pid")}
    )


def job_detail(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    if job.result_url:
        return redirect(job.result_url)
    return render(request, "jobs/detail.html", {"job": job})


def job_status(request: HttpRequest, pk: int) -> HttpResponse:
    """Polled by `jobs/_status.html` until the job ends."""
    job = get_object_or_404(Job, pk=pk)
    if job.is_unfinished:
        return render(request, "jobs/_status.html", {"job": job})
    if job.result_url and request.headers.get("HX-Current-URL", "").endswith(job.get_absolute_url()):
        return HttpResponseClientRedirect(job.result_url)
    return HttpResponseClientRefresh()


@require_POST
def cancel_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk, parent=None)
    queue.cancel(job)
    return redirect(job)


@require_POST
def retry_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk, parent=None)
    queue.retry(job)
    return redirect(job)
