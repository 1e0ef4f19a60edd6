import csv
import io
import zipfile

import numpy as np
import pytest
import soundfile

from hasr.selection.models import HiddenList
from hasr.trials.building import create_trial_set
from hasr.trials.models import Judge
from tests.selection.corpora import make_corpus
from tests.trials.browsing import Visitor, attached


@pytest.fixture
def trial_set(db):
    named = {each.name: each for each in make_corpus(seconds=1).recordings.all()}
    pairs = [
        ([named[f"speaker{a}-a-mic"]], named[f"speaker{b}-b-phone"]) for a, b in [(0, 0), (1, 3), (2, 2)]
    ]
    return create_trial_set("Three", pairs, [1, 0, 1])


@pytest.fixture
def hide(admin_client, trial_set, run_jobs):
    def post(size):
        url = admin_client.post(f"/selections/hide/?set={trial_set.pk}", {"size": size}).url
        run_jobs()
        return url

    return post


def download(client, url):
    archive = zipfile.ZipFile(io.BytesIO(b"".join(client.get(f"{url}archive/").streaming_content)))
    return {name: archive.read(name) for name in archive.namelist()}


def rows_of(files):
    return list(csv.DictReader(files["trials.csv"].decode("utf-8-sig").splitlines()))


def fingerprint(file):
    """Stands in for a system: a number that depends on the sound alone."""
    return round(float(np.abs(soundfile.read(file)[0]).sum()), 3)


def test_scores_for_the_long_list_come_back_to_the_sets_own_trials(admin_client, trial_set, hide, run_jobs):
    url = hide(15)
    files = download(admin_client, url)
    assert not any(b"speaker0" in name.encode() + content for name, content in files.items())
    rows = rows_of(files)
    assert (len(rows), list(rows[0])) == (15, ["enrol", "test"])
    lines = []
    for row in reversed(rows):
        enrol, test = (fingerprint(io.BytesIO(files[f"audio/{alias}.flac"])) for alias in row.values())
        lines.append(f"{row['enrol']} {row['test']} {enrol - test}\n")

    admin_client.post(url, {"name": "Outside", "scores": attached({"scores.txt": "".join(lines)})})
    visitor = Visitor(admin_client, run_jobs)
    visitor.url = run_jobs().result_url
    visitor.submit(accept=list(visitor.doubts))
    pairs = [trial.for_engine() for trial in trial_set.trials()]
    expected = [fingerprint(pair.enrol[0].path) - fingerprint(pair.test.path) for pair in pairs]
    judgements = Judge.objects.get(name="Outside").judgements.order_by("trial")
    assert [each.score for each in judgements] == pytest.approx(expected, abs=0.01)


def test_missing_scores_are_named(admin_client, hide, run_jobs):
    url = hide(15)
    (enrol, test), _, (absent, _) = HiddenList.objects.get().real_trials
    admin_client.post(url, {"name": "Outside", "scores": attached({"scores.txt": f"{enrol} {test} 1.5\n"})})
    problems = run_jobs().problems
    assert len(problems) == 2
    assert absent in problems[1]["cause"]


def test_packing_again_gives_the_same_list(admin_client, hide, run_jobs):
    url = hide(15)
    first = download(admin_client, url)
    HiddenList.objects.get().archive.unlink()
    admin_client.post(f"{url}archive/")
    run_jobs()
    assert download(admin_client, url) == first


def test_too_long_a_list_says_what_is_possible(admin_client, hide):
    assert "the list can have at most" in admin_client.get(hide(500)).text


def test_the_packed_audio_goes_with_its_set(admin_client, trial_set, hide, run_jobs):
    hide(15)
    archive = HiddenList.objects.get().archive
    assert archive.exists()
    admin_client.post(f"/sets/{trial_set.pk}/delete/", {"confirm": trial_set.name})
    assert run_jobs().state == "done" and not archive.exists()
