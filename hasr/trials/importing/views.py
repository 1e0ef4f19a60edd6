from dataclasses import asdict

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from engine import limits
from hasr.accounts.access import signed_in_user
from hasr.trials.importing import uploads
from hasr.trials.importing.choices import Choices, name_from
from hasr.trials.importing.forms import CorrectionForm, UploadForm
from hasr.trials.models import Exposure, TrialSet, Upload


def new_upload(request: HttpRequest, kind: str, pk: int | None = None) -> HttpResponse:
    trial_set = get_object_or_404(TrialSet, pk=pk) if pk else None
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        files = form.cleaned_data["files"]
        name = form.cleaned_data["name"]
        choices = Choices(name=name or name_from(uploads.main_file(files)), name_is_guess=not name)
        upload = Upload.objects.create(
            kind=kind, trial_set=trial_set, owner=signed_in_user(request), choices=asdict(choices)
        )
        uploads.receive(upload, files)
        uploads.start(upload, commit=False)
        return redirect(upload)
    context = {"form": form, "kind": kind, "trial_set": trial_set, "most_bytes": limits.UPLOAD_BYTES}
    context["most_files"] = settings.DATA_UPLOAD_MAX_NUMBER_FILES
    return render(request, "trials/upload.html", context)


def check_upload(request: HttpRequest, upload_id: str) -> HttpResponse:
    upload = get_object_or_404(Upload.objects.select_related("job", "trial_set"), pk=upload_id)
    if upload.result_url:
        if rest := Upload.objects.filter(pk=uploads.id_of_rest(upload), result_url="").first():
            offer = 'Imported. The files hold other tables too: <a href="{}">import another</a>.'
            messages.success(request, format_html(offer, rest.get_absolute_url()))
        return redirect(upload.result_url)
    if upload.trial_set and upload.preview.get("shows_key"):
        Exposure.note(upload.trial_set, signed_in_user(request).pk, "uploaded its key")
    form = CorrectionForm(upload, request.POST or None, request.FILES or None)
    if form.is_valid():
        if form.cleaned_data["files"]:
            uploads.receive(upload, form.cleaned_data["files"])
        # Nothing is imported in a reading that the user has not seen.
        commit = "import" in request.POST and not form.changes_reading
        upload.choices, upload.kind = asdict(form.choices()), form.cleaned_data.get("kind") or upload.kind
        uploads.start(upload, commit=commit)
        return redirect(upload)
    context = {"upload": upload, "job": upload.job, "form": form, "preview": upload.preview}
    return render(request, "trials/check.html", context)


@require_POST
def discard_upload(request: HttpRequest, upload_id: str) -> HttpResponse:
    upload = get_object_or_404(Upload, pk=upload_id)
    uploads.discard(upload)
    return redirect(upload.trial_set or "trials:sets")
