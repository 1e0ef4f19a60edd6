"""The steps that need the site's database."""

from benchmarks.figures import SHARED
from engine.formats.recordings import read_recordings
from hasr.corpus.models import Collection
from hasr.corpus.storing import store_collection
from hasr.jobs.models import Job
from hasr.machines.models import TrainedModel
from hasr.machines.training import start_training

QUEUED_TRAININGS = 4


def keep_training() -> None:
    background = Collection.objects.filter(name="Background").first() or store_collection(
        "Background", read_recordings(SHARED / "speech/background/recordings.csv")
    )
    while Job.objects.filter(state__in=Job.UNFINISHED).count() < QUEUED_TRAININGS:
        start_training("uws-smm", background, seed=TrainedModel.objects.count())


def check_training() -> None:
    assert Job.objects.filter(state=Job.State.RUNNING).exists(), "training ended before the listeners did"
    assert not Job.objects.filter(state=Job.State.FAILED).exists(), "a training failed"
