"""Uploading as a browser does, through the test client, and importing as the command does."""

import io
import zipfile

import soundfile
from django.core.files.uploadedfile import SimpleUploadedFile

from engine.progress import silent
from hasr.trials.importing import steps
from hasr.trials.importing.choices import Choices
from hasr.trials.importing.paths import commit, open_draft
from hasr.trials.models import Upload
from tests.factories import voiced_samples

TRIALS = "enrol,test,answer\na.wav,b.wav,same\na.wav,c.wav,different\n"


def wav(seed, samples=None):
    file = io.BytesIO()
    soundfile.write(file, voiced_samples(seed, 0.6) if samples is None else samples, 8000, format="WAV")
    return file.getvalue()


def audio(*names):
    return {name: wav(seed) for seed, name in enumerate(names or ("a.wav", "b.wav", "c.wav"))}


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def attached(files):
    return [SimpleUploadedFile(name, c.encode() if isinstance(c, str) else c) for name, c in files.items()]


def import_path(kind, path, choices=None):
    with open_draft(kind, path, choices or Choices(), None, silent) as draft:
        return commit(draft, steps.read(kind, draft), None, silent)


class Visitor:
    def __init__(self, client, run_jobs):
        self.client, self.run_jobs = client, run_jobs

    def upload(self, files, url="/sets/new/", **fields):
        self.url = self.client.post(url, {"files": attached(files), **fields}).url
        self.run_jobs()
        return self

    @property
    def page(self):
        return self.client.get(self.url, follow=True)

    @property
    def preview(self):
        return Upload.objects.get(pk=self.url.split("/")[2]).preview

    @property
    def problems(self):
        return [(each["file"], each["row"], each["cause"]) for each in self.preview["problems"]]

    @property
    def doubts(self):
        return {each["kind"]: [p["row"] for p in each["problems"]] for each in self.preview["doubts"]}

    def submit(self, button="import", **changes):
        """Send the check page's form as it stands, but for `changes`."""
        form = self.page.context["form"]
        values = {field.name: field.value() for field in form if field.value() not in (None, False)}
        assert self.client.post(self.url, values | changes | {button: ""}).status_code == 302
        self.run_jobs()
        return self

    def column(self, heading, slot="list"):
        headings = [name for name, _ in self.preview["tables"][slot]["columns"]]
        return f"column-{slot}-{headings.index(heading)}"
