import csv
import io
import json
import re
from zipfile import ZipFile

import pytest
from django.urls import reverse

from benchmarks.reports.filling import SimulatedSet
from hasr.cli import main
from hasr.jobs.models import Job
from hasr.reports.bundle import building
from hasr.reports.findings.registry import VIEWS
from hasr.trials.keys import change_key
from hasr.trials.models import Judge, Judgement, Key
from tests.factories import make_trial_set


@pytest.fixture
def few_figures(monkeypatch):
    """Drawing takes most of the time."""
    monkeypatch.setattr(building, "VIEWS", {slug: VIEWS[slug] for slug in ("lead", "scores")})


@pytest.fixture
def fetch(researcher_client, run_jobs, few_figures):
    def bundle(trial_set, query=""):
        status = researcher_client.post(reverse("reports:bundle", args=[trial_set.pk]) + query).url
        assert not run_jobs().problems
        link = re.search(r'href="([^"]+\.zip)"', researcher_client.get(status).text)[1]
        return ZipFile(io.BytesIO(researcher_client.get(link).getvalue()))

    return bundle


def rows(archive, name):
    return list(csv.DictReader(io.StringIO(archive.read(name).decode("utf-8-sig"))))


def leaves(value):
    if isinstance(value, dict):
        return [leaf for key in sorted(value) for leaf in leaves(value[key])]
    return value if isinstance(value, list) else [value]


def test_hasr_metrics_reproduces_the_numbers_from_the_tables(db, fetch, tmp_path, capsys):
    simulated = SimulatedSet(60)
    machine = simulated.add_machine("=gmm", 1.8)
    simulated.add_listeners(3)
    trial_set = simulated.trial_set
    change_key(trial_set, [3, 4], [Key.NOT_SCORED] * 2, None)
    Judgement.objects.filter(trial__position=7).update(said_same=None, score=None, cause="silence")
    Judgement.objects.filter(judge__kind="machine", trial__position__gt=49).delete()
    archive = fetch(trial_set, f"?cmiss=2&cfa=1&ptar=0.3&fuse={machine.pk}")
    archive.extractall(tmp_path)

    def metrics(table):
        main(["metrics", str(tmp_path / table), "--cost", "2", "1", "0.3", "--json"])
        return json.loads(capsys.readouterr().out)

    parties, shown = json.loads(archive.read("measures.json")), rows(archive, "figures/scores.csv")
    assert [party["kind"] for party in parties] == ["listeners", "panel", "panel", "machine", "fusion"]
    for party, row in zip(parties, shown, strict=True):
        again = metrics(party["table"])
        assert leaves({name: again[name] for name in party["measures"]}) == pytest.approx(
            leaves(party["measures"])
        )
        in_report = [float(row[name]) for name in ("EER", "EER low", "EER high", "minDCF, own costs")]
        assert in_report == pytest.approx([again["eer"], *again["intervals"]["eer"], again["min_dcf"]["own"]])
    alone = metrics("tables/judgements.csv")["judges"]["=gmm"]
    for name in "misses", "false_alarms", "undecided", "eer", "cllr":
        assert alone[name] == pytest.approx(parties[3]["measures"][name])
    assert "--cost 2.0 1.0 0.3" in archive.read("README.txt").decode()


def test_nothing_in_it_names_a_listener(judged, fetch):
    for judge in judged.judges.filter(kind="listener"):
        judge.name, judge.uploaded = f"secret-{judge.name}", True
        judge.attributes |= {"email": f"secret{judge.pk}@example.org", "hearing": "normal"}
        judge.provenance = {"File": "secret.csv"}
        judge.save()
    Judge.objects.filter(name="secret-Bo").update(excluded_because="Failed the catch trials")
    archive = fetch(judged, f"?judge={Judge.objects.get(name='secret-Ann').pk}")
    for name in archive.namelist():
        assert b"secret" not in name.encode() + archive.read(name), name
    listener = rows(archive, "tables/judges.csv")[0]
    assert (listener["judge: hearing"], listener["judge: email"]) == ("normal", "withheld")
    assert [row["reason"] for row in rows(archive, "tables/exclusions.csv")] == ["Failed the catch trials"]


def test_the_page_stands_alone_and_says_what_limits_it(judged, fetch):
    judged.judges.filter(kind="listener").update(provenance={"Order": "Shuffled", "Study seed": "4711"})
    archive = fetch(judged)
    assert "4711" in json.loads(archive.read("manifest.json"))["seeds"].values()
    assert "Shuffled" in archive.read("systems/1-listeners-crowd.txt").decode()
    page = archive.read("report.html").decode()
    assert re.findall(r'(?:href|src)="(?!#|data:)[^"]*', page) == []
    assert all(
        part in page for part in ("<svg", "Calibrated on read speech.", "50 LFCC", "3 could not be made")
    )
    assert {f"figures/scores.{kind}" for kind in ("svg", "pdf", "png", "csv")} < set(archive.namelist())


def test_a_set_without_answers_or_key_still_gives_its_audio_hashes(db, fetch):
    trial_set = make_trial_set(2, key=False)
    hashes = {
        row["recording"]: row["audio_sha256"] for row in rows(fetch(trial_set), "tables/recordings.csv")
    }
    assert hashes["probe1"] == trial_set.trials()[1].test.audio_id


def test_erasing_a_listener_removes_finished_downloads(judged, fetch, researcher_client):
    fetch(judged)
    Judge.objects.get(name="Ann").delete()
    url = reverse("reports:bundle_file", args=[judged.pk, Job.objects.get().pk])
    assert "This download is gone" in researcher_client.get(url, follow=True).text


def test_a_double_click_makes_one_download(judged, researcher_client):
    url = reverse("reports:bundle", args=[judged.pk])
    assert researcher_client.post(url).url == researcher_client.post(url).url
