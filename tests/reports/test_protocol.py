from datetime import date

import pytest
from django.urls import reverse

from hasr.accounts.models import Change
from hasr.corpus.models import Collection, Recording
from hasr.machines.models import Run, TrainedModel
from hasr.reports.protocol.material import load_material
from hasr.reports.protocol.report import describe_protocol
from hasr.reports.results.loading import load_results
from hasr.trials.building import create_subset, create_trial_set
from tests.factories import make_judge, make_trial_set

# name: speaker, sex, session, day of March, source, seconds, of which speech, SNR
RECORDINGS = {
    "a1": ("a", "f", "1", 1, "mic", 100, 50, 30),
    "a2": ("a", "f", "2", 5, "mic", 100, 70, 34),
    "a3": ("a", "f", "3", 10, "phone", 40, 30, 10),
    "a4": ("a", "f", "4", 20, "phone", 40, 10, 12),
    "b1": ("b", "m", "1", 2, "mic", 100, 60, 38),
    "b2": ("b", "m", "2", 3, "phone", 40, 20, 14),
    "c1": ("c", "f", "1", 3, "phone", 40, 20, 16),
}
TRIALS = [("a1+a2", "a3"), ("a1+a2", "a4"), ("b1", "b2"), ("a1+a2", "b2"), ("a1+a2", "c1")]


@pytest.fixture
def worked(db):
    collection = Collection.objects.create(name="Worked")
    fields = ("speaker", "sex", "session", "date", "source", "seconds", "speech_seconds", "snr_db")
    saved = {}
    for name, values in RECORDINGS.items():
        facts = dict(zip(fields, values, strict=True)) | {"date": date(2020, 3, values[3])}
        saved[name] = Recording.objects.create(collection=collection, name=name, **facts)
    pairs = [([saved[name] for name in enrol.split("+")], saved[test]) for enrol, test in TRIALS]
    return create_trial_set("Worked", pairs, [int(enrol[0] == test[0]) for enrol, test in TRIALS])


def described(trial_set):
    return describe_protocol(load_material(load_results(trial_set)))


def findings(trial_set):
    return {item.key: " ".join(item.findings) for item in described(trial_set).items}


def outcomes(trial_set):
    return [check.outcome for check in described(trial_set).checks]


def add_run(trial_set, training_speakers):
    judge = make_judge(trial_set, [1.0] * trial_set.size, name="GMM")
    model = TrainedModel.objects.create(name="GMM", system="cst", training_speakers=training_speakers)
    used = {"enrol_speech_seconds": 90, "test_speech_seconds": 10}
    return Run.objects.create(trial_set=trial_set, model=model, judge=judge, **used)


def test_figures_match_a_case_worked_by_hand(worked):
    add_run(worked, ["x", "y"])
    found = findings(worked)
    expected = {
        "acquisition": "Test: 4 recordings; source phone (4); bandwidth not measured; SNR 13 dB",
        "constant_factors": "same source in 0 of 5",
        "training_sessions": "1.5 on average",
        "registration_span": "2.0 days on average, and at most 4",
        "test_sessions": "1.5 on average",
        "operation_span": "5.0 days on average, and at most 10",
        "training_quantity": "60.0 s (60%) is speech. GMM used 90.0 s a trial, 50% of the audio",
        "test_quantity": "20.0 s (50%) is speech. GMM used 10.0 s a trial, 25% of the audio",
        "population_size": "2 registered speakers",
        "typology": "1 female (50%), 1 male (50%)",
        "impostor_origin": "2 impostors: 1 registered here, 1 external",
        "external_impostors": "1 speaker: 1 female (100%)",
        "configuration": "2 of the 3 pairings of an impostor with a registered speaker. 1 are same-sex",
    }
    assert {key: found[key] for key, part in expected.items() if part not in found[key]} == {}
    assert outcomes(worked) == ["passed"] * 4


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"date": date(2020, 3, 4)}, ["failed", "passed"]),
        ({"date": date(2020, 3, 5)}, ["unknown", "passed"]),
        ({"date": None}, ["unknown", "passed"]),
        ({"session": "2"}, ["passed", "failed"]),
        ({"session": ""}, ["passed", "unknown"]),
    ],
)
def test_checks_of_time_and_session(worked, change, expected):
    Recording.objects.filter(name="a3").update(**change)
    assert outcomes(worked) == expected


def test_a_speaker_in_the_background_fails_and_an_outside_machine_is_unknown(worked):
    add_run(worked, ["c", "x"])
    make_judge(worked, [1.0] * 5, name="Outside")
    ours, outside = described(worked).checks[2::2]
    assert (ours.outcome, outside.outcome) == ("failed", "unknown")
    assert ours.detail.endswith(": c.")


def test_a_nested_set_is_described_by_its_own_trials(worked):
    found = findings(create_subset(worked, "Small", [2]))
    assert "1 registered speaker," in found["population_size"]


def test_a_set_without_key_audio_or_labels_asks_for_nearly_everything(db):
    trial_set = make_trial_set(4, audio=False, key=False)
    Recording.objects.update(speaker="", sex="", session="", source="")
    assert set(outcomes(trial_set)) == {"unknown"}
    assert len(described(trial_set).missing) >= 16


def test_statements_fill_what_is_missing_and_keep_a_colleagues(worked, researcher_client):
    edit = reverse("reports:edit_protocol", args=[worked.pk])
    before = {item.key for item in described(worked).missing}
    researcher_client.post(edit, {"stakes": "None <b>at all</b>"})
    researcher_client.post(edit, {"purpose": "Research", "stakes": "", "initial-stakes": ""})
    assert before - {item.key for item in described(worked).missing} == {"stakes", "purpose"}
    page = researcher_client.get(reverse("reports:protocol", args=[worked.pk])).text
    assert "None &lt;b&gt;at all" in page
    assert Change.objects.filter(by="researcher").count() == 2

    refused = researcher_client.post(edit, {"stakes": "x" * 5001, "content": "Read English"})
    assert "at most 5000" in refused.text
    assert "Read English" in refused.text
    researcher_client.post(edit, {"stakes": "", "initial-stakes": "None <b>at all</b>"})
    assert [statement.item for statement in worked.statements.all()] == ["purpose"]
