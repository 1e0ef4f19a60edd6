import io
import re
from threading import Semaphore

import numpy as np
import pytest
import soundfile
from django.test import Client
from django.urls import reverse

from hasr.accounts.models import Change
from hasr.reports import opening
from hasr.reports.findings.registry import VIEWS
from hasr.reports.models import Entry, Token
from hasr.trials.building import create_subset
from hasr.trials.deleting import delete
from hasr.trials.models import Exposure, Judge, TrialSet
from tests.factories import make_trial_set

SAME = {"decision": "same", "score": 1.5}


def secret_in(response):
    return re.search(r"hasr_\w+?_[\w-]{43}", response.text)[0]


def bearer(secret):
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})


@pytest.fixture
def reader(researcher_client):
    return bearer(secret_in(researcher_client.post(reverse("reports:tokens"), {"results-name": "R script"})))


@pytest.fixture
def enter(admin_client):
    def blind_client(trial_set, name="Outsider"):
        fields = {"trial_set": trial_set.pk, "name": name, "kind": "machine", "score_kind": "llr"}
        form = {f"blind-{key}": value for key, value in fields.items()}
        return bearer(secret_in(admin_client.post(reverse("reports:new_blind_token"), form)))

    return blind_client


def send(client, number, answer):
    return client.post(f"/api/blind/trials/{number}/answer", answer, "application/json")


def test_measures_match_counts_worked_by_hand(judged, reader, researcher):
    assert [each["id"] for each in reader.get("/api/sets").json()] == [judged.pk]
    found = {each["name"]: each for each in reader.get(f"/api/sets/{judged.pk}/measures").json()}
    crowd, machine = found["Crowd"]["measures"], found["GMM"]["measures"]
    assert (crowd["misses"], crowd["same"], crowd["false_alarms"], crowd["cllr"]) == (4, 9, 3, None)
    assert (machine["misses"], machine["false_alarms"], machine["eer"]) == (0, 1, 0)
    assert found["GMM"]["caveats"] == ["Calibrated on read speech."]
    assert Exposure.objects.get().user == researcher


def test_rows_are_filtered_and_paged(judged, reader):
    url = f"/api/sets/{judged.pk}"
    women = reader.get(f"{url}/trials", {"condition": "sex==f"}).json()
    assert [(t["trial"], t["answer"]) for t in women["items"]][:2] == [
        ("pair0", "same"),
        ("pair1", "different"),
    ]
    assert women["count"] == 4
    whole = reader.get(f"{url}/judgements").json()
    assert reader.get(f"{url}/judgements?offset=5&limit=3").json()["items"] == whole["items"][5:8]
    assert whole["count"] == 24
    for rows in "trials", "judgements", "findings/hardest":
        assert reader.get(f"{url}/{rows}?offset=99").json()["items"] == []
    assert reader.get(url).json()["conditions"]["sex"] == ["f", "m"]
    assert [judge["name"] for judge in reader.get(f"{url}/judges").json()] == ["Ann", "Bo", "Cy", "GMM"]
    assert len(reader.get(f"{url}/protocol").json()["items"]) == 20


def test_every_finding_is_strict_json(judged, reader):
    for name in VIEWS:
        response = reader.get(f"/api/sets/{judged.pk}/findings/{name}")
        assert response.json(parse_constant=pytest.fail)["sentence"]


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("trials?limit=10001", "limit"),
        ("trials?condition=height==2", "height"),
        ("measures?judge=nobody", "nobody"),
        ("measures?cmiss=1", "three numbers"),
        ("findings/none", "hardest"),
    ],
)
def test_a_bad_request_names_its_cause(judged, reader, rest, cause):
    response = reader.get(f"/api/sets/{judged.pk}/{rest}")
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_a_busy_server_tells_scripts_to_come_back(db, reader, enter, monkeypatch):
    blind = enter(make_trial_set(2))
    monkeypatch.setattr(opening, "_places", Semaphore(0))
    busy = reader.get("/api/sets")
    assert (busy.status_code, busy["Retry-After"], "busy" in busy.json()["detail"]) == (429, "1", True)
    assert send(blind, 1, SAME).status_code == 200


def test_each_route_takes_only_its_own_kind_of_token(db, reader, enter, admin_client):
    trial_set = make_trial_set(2)
    blind = enter(trial_set)
    paths = Client().get("/api/openapi.json").json()["paths"]
    assert len(paths) == 11
    for path, methods in paths.items():
        url = path.format(id=trial_set.pk, name="lead", number=1, side="test")
        right, wrong = (blind, reader) if "/blind/" in path else (reader, blind)
        statuses = [
            client.generic(*methods, url, '{"decision": "same", "score": 1}', "application/json").status_code
            for client in (wrong, admin_client, bearer("hasr_results_guess"), right)
        ]
        assert statuses == [403, 401, 401, 200], path
    assert blind.get(reverse("reports:dashboard", args=[trial_set.pk])).status_code == 302


def test_a_token_ends_with_revocation_or_its_owners_account(reader, researcher, researcher_client):
    researcher.is_active = False
    researcher.save()
    assert reader.get("/api/sets").status_code == 401
    researcher.is_active = True
    researcher.save()
    assert reader.get("/api/sets").status_code == 200
    researcher_client.post(reverse("reports:revoke_token", args=[Token.objects.get().pk]))
    assert reader.get("/api/sets").status_code == 401
    assert [change.description.split()[0] for change in Change.objects.order_by("pk")] == [
        "Issued",
        "Revoked",
    ]


def test_a_researcher_cannot_touch_a_blind_token(db, enter, researcher_client):
    enter(make_trial_set(2))
    pk = Token.objects.get().pk
    assert "Outsider" not in researcher_client.get(reverse("reports:tokens")).text
    assert researcher_client.post(reverse("reports:revoke_token", args=[pk])).status_code == 404
    assert researcher_client.post(reverse("reports:renew_token", args=[pk])).status_code == 403


def test_blind_trials_come_one_at_a_time_and_name_nothing(db, enter):
    trial_set = make_trial_set(3)
    blind, fetched = enter(trial_set), b""
    standing = blind.get("/api/blind/trial").json()
    while trial := standing["trial"]:
        assert blind.get(f"/api/blind/trials/{trial['number'] + 1}/test.wav").status_code == 409
        for side in "enrol", "test":
            response = blind.get(trial[side])
            audio = response.getvalue()
            assert soundfile.info(io.BytesIO(audio)).duration == pytest.approx(2, 0.1)
            fetched += audio[:200] + response.serialize_headers()
        response = blind.post(trial["answer"], SAME, "application/json")
        assert blind.get(trial["test"]).status_code == 409
        standing, fetched = response.json(), fetched + response.content
    assert (standing["answered"], Judge.objects.get().judgements.count()) == (3, 3)
    hashes = [trial.test.audio_id[:12] for trial in trial_set.trials()]
    assert not re.search("|".join(["pair", "probe", "speaker", "stranger", *hashes]).encode(), fetched)


def test_an_answer_is_final_and_may_be_sent_again(db, enter, admin_client):
    blind = enter(make_trial_set(3))
    assert send(blind, 2, SAME).status_code == 409
    assert send(blind, 1, SAME).json() == send(blind, 1, SAME).json()
    assert send(blind, 1, SAME | {"score": 2}).status_code == 409
    bad = [
        {},
        {"decision": "same"},
        {"decision": None},
        SAME | {"score": "1"},
        SAME | {"score": float("nan")},
    ]
    assert {send(blind, 2, answer).status_code for answer in bad} == {422}

    renewed = bearer(
        secret_in(admin_client.post(reverse("reports:renew_token", args=[Token.objects.get().pk])))
    )
    assert blind.get("/api/blind/trial").status_code == 401
    assert send(renewed, 2, {"decision": None, "cause": "silence"}).json()["trial"]["number"] == 3
    stored = Judge.objects.get().judgements.order_by("pk").values_list("said_same", "score", "cause")
    assert list(stored) == [(True, 1.5, ""), (None, None, "silence")]


@pytest.mark.parametrize("deleted", [Judge, TrialSet])
def test_deleting_the_system_or_its_set_ends_its_token(db, enter, run_jobs, deleted):
    blind = enter(trial_set := make_trial_set(2))
    trial_set.statements.create(item="stakes", text="None")
    send(blind, 1, SAME)
    delete(deleted.objects.get(), None)
    assert send(blind, 2, SAME).status_code == 401
    assert run_jobs().state == "done"
    assert not (Token.objects.exists() or Entry.objects.exists())


def test_each_entry_has_its_own_order_with_the_small_set_first(db, enter):
    trial_set = make_trial_set(24, seconds=0.1)
    create_subset(trial_set, "Small", range(20, 24))
    enter(trial_set, "One"), enter(trial_set, "Two")
    one, two = (entry.order for entry in Entry.objects.all())
    assert not np.array_equal(one, two)
    assert (sorted(one[:4]), sorted(one[4:])) == ([20, 21, 22, 23], list(range(20)))


def test_the_reference_is_a_page_without_scripts(db):
    page = Client().get("/api/docs").text
    assert "/api/blind/trial" in page
    assert "<script" not in page
    assert set(re.findall(r'href="#(\w+)"', page)) <= set(re.findall(r'id="(\w+)"', page))
