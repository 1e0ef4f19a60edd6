from collections import Counter

import pytest

from hasr.corpus.models import Collection
from hasr.jobs import queue
from hasr.jobs.models import Job
from hasr.trials.models import Exposure, TrialSet
from tests.factories import make_trial_set

FORM = {"name": "Worse", "seed": 0, "form-TOTAL_FORMS": 4, "form-INITIAL_FORMS": 0}
TWO_CONDITIONS = {"form-0-telephone": "landline", "form-2-noise": "pink", "form-2-snr": 5}


def test_a_derived_set_has_the_same_trials_and_key_in_each_condition(admin_client, admin_user, run_jobs):
    source = make_trial_set(2)
    source.provenance = {"chosen_by": "uws-smm"}
    source.save()
    Exposure.note(source, admin_user.pk, "saw the key")
    admin_client.post(f"/systems/derive/?set={source.pk}", FORM | TWO_CONDITIONS | {"with_originals": "on"})
    job = run_jobs()
    queue.requeue(Job.objects.all())
    assert run_jobs().result_url == job.result_url
    derived = TrialSet.objects.get(name="Worse")
    trials = list(derived.trials())
    conditions = Counter(trial.conditions["condition"] for trial in trials)
    assert conditions == {"original": 2, "landline telephone": 2, "pink noise at 5 dB": 2}
    assert derived.current_key().answers.tolist() == [1, 0] * 3
    for trial, original in zip(trials[2:], [*source.trials()] * 2, strict=True):
        assert trial.enrol_recordings() == original.enrol_recordings()
        assert trial.test.origin == original.test.audio_id != trial.test.audio_id
    assert derived.provenance["chosen_by"] == "uws-smm"
    assert derived.exposures.get().user == admin_user


def test_seeing_a_derived_key_unblinds_for_its_source_and_the_reverse(admin_client, researcher, run_jobs):
    source, unrelated = make_trial_set(1), make_trial_set(1)
    admin_client.post(f"/systems/derive/?set={source.pk}", FORM | {"form-0-room": 0.4})
    run_jobs()
    derived = TrialSet.objects.get(name="Worse")
    admin_client.get(f"/reports/{derived.pk}/judgements.csv")
    Exposure.note(source, researcher.pk, "saw the key")
    assert [each.exposures.count() for each in (source, derived, unrelated)] == [2, 2, 0]


def test_a_derived_collection_keeps_labels_and_remembers_origins(admin_client, run_jobs):
    make_trial_set(1)
    source = Collection.objects.get()
    admin_client.post(f"/systems/derive/?collection={source.pk}", FORM | {"form-0-room": 0.4})
    run_jobs()
    copies = Collection.objects.get(name="Worse").recordings.values_list("origin", "speaker", "session")
    assert set(copies) == set(source.recordings.values_list("audio", "speaker", "session"))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "Choose a telephone"),
        ({"form-0-room": 90}, "reverberation time"),
        ({"form-0-snr": 3}, "kind of noise"),
    ],
)
def test_an_empty_or_impossible_condition_is_refused(admin_client, fields, message):
    page = admin_client.post(f"/systems/derive/?set={make_trial_set(1).pk}", FORM | fields)
    assert message in page.text
    assert not Job.objects.exists()
