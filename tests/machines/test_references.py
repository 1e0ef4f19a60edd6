import pytest
from django.urls import reverse

from engine.systems.catalogue import load_model
from hasr.corpus.models import Collection
from hasr.corpus.storing import store_collection
from hasr.machines import advice
from hasr.machines.models import Run
from hasr.machines.running import start_run
from hasr.machines.shelf import starter
from hasr.trials.building import create_trial_set
from tests.engine.systems.speakers import recorded
from tests.factories import make_trial_set


def collection_of(name, folder, speakers):
    return store_collection(name, [recorded(folder, speaker, 0, seconds=5) for speaker in speakers])


@pytest.fixture
def trial_set(db, tmp_path):
    recordings = list(collection_of("Trials", tmp_path, range(10)).recordings.order_by("pk"))
    pairs = [([recordings[n]], recordings[n + 2]) for n in range(8)] + [([recordings[0]], recordings[0])]
    return create_trial_set("Nine", pairs, answers=[0] * 8 + [1])


def start(client, trial_set, reference):
    form = {
        "set": trial_set.pk,
        "model": starter("uws-smm").pk,
        "threshold": "default",
        "reference": reference,
    }
    return client.post(reverse("machines:new_run"), form)


def test_each_reference_makes_its_own_run_and_the_results_say_which(
    admin_client, trial_set, run_jobs, tmp_path
):
    others = collection_of("Others <b>", tmp_path, range(20, 30))
    for reference in ("", "set", others.pk):
        start(admin_client, trial_set, reference)
    assert run_jobs().problems == []
    alone, own, collected = Run.objects.order_by("pk")
    model = load_model("uws-smm").with_reference([each.for_engine() for each in others.recordings.all()])
    expected = [verdict.llr for verdict in model.score([trial.for_engine() for trial in trial_set.trials()])]
    scores = collected.judge.judgements.order_by("trial__position").values_list("score", flat=True)
    assert list(scores) == pytest.approx(expected, abs=1e-3)
    assert collected.judge.name == "uws-smm (starter), referenced to “Others <b>”"
    assert ["NIST's rules" in run.judge.caveat for run in (alone, own, collected)] == [False, True, False]
    assert "Reference recordings" in own.judge.provenance
    assert "In 1 trial, the same audio is on both sides" in admin_client.get(alone.get_absolute_url()).text
    protocol = admin_client.get(f"/reports/{trial_set.pk}/protocol/").text
    assert protocol.count("That is audio of other trials") == protocol.count("None of those files") == 1

    others.recordings.all().delete()
    assert advice.advice(collected.judge, trial_set.trials()[0]).llr == pytest.approx(expected[0], abs=1e-3)


def test_the_sets_own_collection_counts_as_other_trials(trial_set):
    assert start_run(
        trial_set, starter("uws-smm"), reference=str(Collection.objects.get().pk)
    ).used_other_trials


def test_too_small_a_reference_is_refused_in_the_form(admin_client):
    assert "at least 8 recordings, and this one has 4" in start(admin_client, make_trial_set(2), "set").text
    assert not Run.objects.exists()


def test_the_form_proposes_a_reference_for_a_set_far_from_the_model(admin_client, trial_set):
    chosen = {"set": trial_set.pk, "model": starter("eigenchannel").pk, "threshold": "default"}
    assert "This set is unlike" in admin_client.get(reverse("machines:reference_advice"), chosen).text
    assert not admin_client.get(reverse("machines:reference_advice"), chosen | {"set": "x"}).text.strip()
