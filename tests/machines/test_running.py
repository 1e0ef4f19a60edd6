import numpy as np
import pytest
import soundfile
from django.conf import settings

from engine.recording import Recording
from engine.systems.catalogue import load_model
from hasr.corpus.storing import store_collection
from hasr.jobs import queue
from hasr.jobs.attempt import Attempt
from hasr.jobs.models import Job
from hasr.machines import advice, running
from hasr.machines.models import Run, ScoredPart
from hasr.machines.running import start_run
from hasr.machines.shelf import starter
from hasr.trials.building import create_subset, create_trial_set
from hasr.trials.models import Judge, Judgement
from tests.factories import make_judge, make_trial_set


class Killed(BaseException):
    """Like SIGKILL, it gives the job no chance to record anything."""


@pytest.fixture
def trial_set(db):
    return make_trial_set(4, seconds=5)


@pytest.fixture
def model(db):
    return starter("uws-smm")


def scores_of(run):
    run.refresh_from_db()
    return list(run.judge.judgements.order_by("trial__position").values_list("score", flat=True))


def engine_scores(trial_set):
    return [
        verdict.llr for verdict in load_model("uws-smm").score([t.for_engine() for t in trial_set.trials()])
    ]


def test_a_run_from_the_form_gives_the_engines_scores_and_says_where_they_came_from(
    admin_client, trial_set, model, run_jobs
):
    form = {"set": trial_set.pk, "model": model.pk, "threshold": "default"}
    url = admin_client.post("/systems/runs/new/", form).url
    assert "<progress" in admin_client.get(url).text
    run_jobs()
    run = Run.objects.get()
    assert None not in scores_of(run)
    assert scores_of(run) == pytest.approx(engine_scores(trial_set), abs=1e-4)
    judge = run.judge
    assert (judge.name, judge.score_kind, judge.chose_trials) == ("uws-smm (starter)", "llr", False)
    assert "read speech" in judge.caveat
    assert "read speech" in admin_client.get(url).text
    description = admin_client.get(f"{url}description/").text
    for heading in ("Front end", "Threshold", "Processing time", "Processing memory", "Processing machine"):
        assert f"\n{heading}" in description


def test_asking_twice_makes_one_run(trial_set, model, run_jobs):
    assert start_run(trial_set, model) == start_run(trial_set, model)
    run_jobs()
    start_run(trial_set, model)
    assert (Job.objects.count(), Judge.objects.count()) == (1, 1)


def test_another_threshold_changes_the_decisions_and_not_the_scores(trial_set, model, run_jobs):
    scores = engine_scores(trial_set)
    model.thresholds["min-dcf"] = level = float(np.median(scores))
    model.save()
    run = start_run(trial_set, model, threshold="min-dcf")
    run_jobs()
    assert scores_of(run) == pytest.approx(scores, abs=1e-4)
    decisions = run.judge.judgements.order_by("trial").values_list("said_same", flat=True)
    assert list(decisions) == [score > level for score in scores]
    assert run.judge.name == "uws-smm (starter), min-dcf threshold"


def test_a_split_run_resumes_after_crashes_with_equal_scores(trial_set, model, run_jobs, monkeypatch):
    monkeypatch.setattr(running, "WORK_PER_PART", 15)
    run = start_run(trial_set, model)
    Attempt.claim(run.job_id).run()
    first, *others = run.job.parts.order_by("pk")
    assert len(others) == 2
    # Killed after storing its scores, and before its job was marked as done.
    running.score_part(Attempt.claim(first.pk), **first.arguments)
    queue.requeue(Job.objects.filter(pk=first.pk))

    def die(staging):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(running, "reveal", die)
        run_jobs()
    assert not Judge.objects.exists()
    queue.requeue(Job.objects.filter(state="running"))
    assert run_jobs().state == "done"
    assert scores_of(run) == pytest.approx(engine_scores(trial_set), abs=1e-4)
    assert (Judge.including_unready.count(), Judgement.objects.count(), ScoredPart.objects.count()) == (
        1,
        4,
        0,
    )


def test_silence_and_training_speakers_are_flagged(admin_client, trial_set, model, run_jobs, tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(24000), 8000)
    known = model.training_speakers[0]
    silent = store_collection("Silent", [Recording("hush", tmp_path / "silence.wav", speaker=known)])
    voiced = trial_set.trials()[0]
    pairs = [(voiced.enrol_recordings(), test) for test in (voiced.test, silent.recordings.get())]
    run = start_run(create_trial_set("Flags", pairs), model)
    run_jobs()
    decided, undecided = Judgement.objects.order_by("trial")
    assert decided.said_same is not None
    assert (undecided.said_same, undecided.score) == (None, None)
    run.refresh_from_db()
    assert run.shared_trials == [undecided.trial_id]
    assert "In 1 trial a speaker" in run.judge.caveat
    page = admin_client.get(run.get_absolute_url()).text
    assert "no decision on 1" in page
    assert undecided.cause[1:] in page


def test_a_nested_set_scores_only_its_trials_and_the_chooser_is_marked(trial_set, model, run_jobs):
    trial_set.provenance = {"chosen_by": "uws-smm"}
    trial_set.save()
    run = start_run(create_subset(trial_set, "Two", [0, 3]), model)
    run_jobs()
    assert scores_of(run) == pytest.approx(engine_scores(trial_set)[::3], abs=1e-4)
    assert run.judge.trial_set == trial_set
    assert run.judge.chose_trials


def test_advice_is_the_recorded_score_with_its_stretches_and_is_cached(
    trial_set, model, run_jobs, monkeypatch
):
    run = start_run(trial_set, model)
    run_jobs()
    scores, trial = scores_of(run), trial_set.trials()[1]
    advice.advice(run.judge, trial)
    monkeypatch.setattr(advice, "model_of", None)
    found = advice.advice(run.judge, trial)
    assert found.llr == scores[1]
    expected = load_model("uws-smm").evidence(trial.for_engine(), cache=settings.CACHE_DIR)
    assert found.test
    assert (found.enrol, found.test) == (expected.enrol, expected.test)


def test_uploaded_ratios_advise_without_stretches_and_raw_scores_do_not(trial_set):
    uploaded = make_judge(trial_set, [2.5, None, 1, 1])
    make_judge(trial_set, [1, 1, 1, 1], score_kind="raw")
    assert list(advice.advisers(trial_set)) == [uploaded]
    first, second = (advice.advice(uploaded, trial) for trial in trial_set.trials()[:2])
    assert (first.llr, first.test, second.llr) == (2.5, [], None)


def test_deleting_a_run_takes_a_confirmation(admin_client, trial_set, model, run_jobs):
    url = start_run(trial_set, model).get_absolute_url()
    run_jobs()
    admin_client.post(f"{url}delete/")
    assert Judge.objects.exists()
    admin_client.post(f"{url}delete/", {"confirm": "on"})
    assert (Judge.objects.count(), Run.objects.count(), Judgement.objects.count()) == (0, 0, 0)


def test_a_run_on_summed_calls_is_described_as_one(trial_set, model, run_jobs):
    start_run(create_subset(trial_set, "One", [0]), model, summed_test=True)
    run_jobs()
    description = Judge.objects.get().provenance
    assert "summed_test=True" in description["Settings"]
    assert "Each test call is split" in description["Segmentation and clustering"]
