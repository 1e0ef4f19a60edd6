import shutil

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.urls import reverse

from engine.recording import content_hash
from engine.systems.catalogue import load_model
from hasr.listening.forms.groups import default_adviser
from hasr.machines.models import Run, TrainedModel
from hasr.machines.running import start_run
from hasr.machines.shelf import SUPERSEDED, keep_content, mark_outdated_models, starter, usable_models
from hasr.serving import migrate
from tests.campplus import campplus_file, needs_campplus
from tests.campplus.hub import stand_in_hub
from tests.engine.systems.networks import tiny_network
from tests.engine.systems.test_released_models import RELEASED
from tests.factories import make_judge, make_trial_set


@pytest.fixture(autouse=True)
def own_network_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HASR_DATA", str(tmp_path))


@needs_campplus
def test_one_button_makes_campplus_the_default_for_runs_and_advice(
    admin_client, run_jobs, monkeypatch, tmp_path
):
    assert usable_models()[0].starter == "eigenchannel"
    assert "Get campplus" in admin_client.get("/systems/").text
    with stand_in_hub(campplus_file().read_bytes()) as endpoint:
        monkeypatch.setenv("HF_ENDPOINT", endpoint)
        admin_client.post(reverse("machines:get_campplus"))
        assert run_jobs().problems == []
    assert "Get campplus" not in admin_client.get("/systems/").text
    best, second, _ = usable_models()
    assert (best.starter, second.starter) == ("campplus", "eigenchannel")
    trial_set = make_trial_set(2, seconds=4)
    for model in (best, second):
        start_run(trial_set, model)
    run_jobs()
    assert default_adviser(trial_set).run.model == best
    shutil.rmtree(tmp_path / "models")
    assert load_model(best.path).system == "campplus"


@needs_campplus
def test_an_upload_serves_a_machine_without_a_network_but_only_with_the_right_weights(
    admin_client, run_jobs, tmp_path
):
    for path, is_taken in [
        (tiny_network(tmp_path / "other.onnx", "feature"), False),
        (campplus_file(), True),
    ]:
        with path.open("rb") as file:
            admin_client.post(reverse("machines:get_campplus"), {"file": file})
        assert (run_jobs().state == "done") == (usable_models()[0].starter == "campplus") == is_taken


def test_a_network_without_a_background_runs_as_raw_scores(admin_client, run_jobs, tmp_path):
    form = admin_client.get("/systems/train/?system=embedding").context["form"]
    values = {field.name: field.initial for field in form if field.initial not in (None, False)}
    admin_client.post(
        "/systems/train/?system=embedding",
        values | {"seed": 0, "set_network": tiny_network(tmp_path / "a.onnx")},
    )
    assert run_jobs().problems == []
    trial_set = make_trial_set(4, seconds=4)
    url = start_run(trial_set, TrainedModel.objects.get(system="embedding")).get_absolute_url()
    run_jobs()
    judge = Run.objects.get().judge
    assert judge.score_kind == "raw"
    assert [(each.said_same, -1 < each.score < 1) for each in judge.judgements.all()] == [(None, True)] * 4
    assert default_adviser(trial_set) is None
    assert "It gave raw scores" in admin_client.get(url).text
    assert "plain cosines" in admin_client.get(f"/reports/{trial_set.pk}/").text


@pytest.mark.django_db(transaction=True)
def test_the_first_releases_runs_keep_their_scores_and_say_that_their_starter_is_superseded(admin_client):
    trial_set = make_trial_set(2)
    judge = make_judge(trial_set, [3.5, -1.25], caveat="Old words.", name="uws-smm (starter)")
    released = [("machines", "0001_initial")]
    apps = MigrationExecutor(connection).migrate(released).apps
    facts = {
        "name": "uws-smm (starter)",
        "system": "uws-smm",
        "starter": "uws-smm",
        "thresholds": {"default": 0},
    }
    keep_content((RELEASED / "uws-smm.npz").read_bytes())
    model = apps.get_model("machines", "TrainedModel").objects.create(
        content_hash=content_hash(RELEASED / "uws-smm.npz"), **facts
    )
    apps.get_model("machines", "Run").objects.create(
        trial_set_id=trial_set.pk, model=model, judge_id=judge.pk
    )
    migrate()
    current = starter("uws-smm")
    mark_outdated_models()
    judge.refresh_from_db()
    current.refresh_from_db()
    assert (
        judge.caveat.count(SUPERSEDED)
        == judge.caveat.count("HASR 0.1")
        == judge.caveat.count("Old words.")
        == 1
    )
    assert (judge.name, current.name) == ("uws-smm (superseded starter)", "uws-smm (starter)")
    assert SUPERSEDED not in current.caveat
    assert list(judge.judgements.order_by("trial").values_list("score", flat=True)) == [3.5, -1.25]
    assert SUPERSEDED in admin_client.get(f"/reports/{trial_set.pk}/").text
    assert not usable_models().filter(pk=model.pk).exists()
