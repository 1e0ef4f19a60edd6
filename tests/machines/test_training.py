import pytest
from django.urls import reverse

from engine.recording import content_hash
from engine.systems.catalogue import CONDITIONS, SYSTEMS, load_model
from hasr.corpus.models import Collection, Recording
from hasr.machines.models import TrainedModel
from hasr.machines.shelf import usable_models
from tests.engine.systems.networks import tiny_network
from tests.factories import make_audio, make_trial_set


def form_for(system, collection, **settings):
    values = {f"set_{name}": value for name, value in (SYSTEMS[system].settings | settings).items()}
    return {"collection": collection.pk, "seed": 3, **{k: v for k, v in values.items() if v is not False}}


@pytest.fixture
def background(db):
    collection = Collection.objects.create(name="Background")
    for index in range(32):
        speaker, session = divmod(index, 2)
        Recording.objects.create(
            collection=collection,
            name=str(index),
            audio=make_audio(1000 + speaker, 5 + session),
            speaker=f"trained{speaker}",
            session=str(index),
            sex="f",
        )
    return collection


def test_a_trained_model_keeps_its_overrides_and_can_be_downloaded(
    admin_client, background, run_jobs, tmp_path
):
    admin_client.post(
        "/systems/train/?system=uws-smm", form_for("uws-smm", background, components=8, scenes=8)
    )
    stored = TrainedModel.objects.get()
    assert stored.overrides == {"components": 8, "scenes": 8}
    assert stored not in usable_models()
    assert run_jobs().problems == []
    assert stored in usable_models()
    page = admin_client.get(stored.get_absolute_url()).text
    assert "<dt>Changed settings</dt><dd>components=8, scenes=8</dd>" in page
    assert page.count("Training time") == 1
    (tmp_path / "model").write_bytes(
        admin_client.get(reverse("machines:model_file", args=[stored.pk])).content
    )
    assert load_model(tmp_path / "model").settings["components"] == 8
    admin_client.post(reverse("machines:delete_model", args=[stored.pk]))
    assert not stored.path.exists()


def test_an_embedding_model_trains_on_an_uploaded_network(admin_client, background, run_jobs, tmp_path):
    url, form = "/systems/train/?system=embedding", form_for("embedding", background, copies=0, scenes=8)
    assert "Either name a network or upload one" in admin_client.post(url, form).text
    tiny_network(tmp_path / "tiny.onnx")
    with (tmp_path / "tiny.onnx").open("rb") as file:
        admin_client.post(url, form | {"network_file": file})
    assert run_jobs().problems == []
    assert content_hash(tmp_path / "tiny.onnx") in dict(TrainedModel.objects.get().description)["Settings"]


def test_a_bad_setting_is_refused_in_the_form(admin_client, background):
    page = admin_client.post("/systems/train/?system=uws-smm", form_for("uws-smm", background, components=0))
    assert list(page.context["form"].errors) == ["set_components"]
    assert not TrainedModel.objects.exists()


def test_too_small_a_background_fails_with_the_cause(admin_client, run_jobs):
    make_trial_set(1, seconds=5)
    url = admin_client.post(
        "/systems/train/?system=uws-smm", form_for("uws-smm", Collection.objects.get())
    ).url
    cause = run_jobs().problems[0]["cause"]
    assert "speakers" in cause
    assert cause[:20] in admin_client.get(url).text


def test_a_swansea_condition_starts_each_of_its_systems(admin_client, background):
    admin_client.post("/systems/conditions/", {"condition": "10sec4w-10sec4w", "collection": background.pk})
    started = TrainedModel.objects.filter(starter="").order_by("pk").values_list("system", "overrides")
    assert list(started) == [(each.system, each.overrides) for each in CONDITIONS["10sec4w-10sec4w"].values()]
    assert "UWS2 for 10sec4w-10sec4w" in admin_client.get("/systems/").text


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_system_has_a_form_with_all_its_settings(admin_client, background, system):
    page = admin_client.get(f"/systems/train/?system={system}").text
    assert all(f'name="set_{name}"' in page for name in SYSTEMS[system].settings)
