import io
import zipfile

import pytest
from django.db import connection
from django.db.models import ProtectedError
from django.test.utils import CaptureQueriesContext

from hasr.accounts.models import Change
from hasr.trials.building import create_subset
from hasr.trials.exporting import EXPORTS
from hasr.trials.listing import as_trial_list
from hasr.trials.models import Exposure, Judge, TrialSet
from tests.factories import make_judge, make_trial_set
from tests.trials.browsing import TRIALS, audio, wav


def download(client, trial_set, **query):
    return client.get(f"/sets/{trial_set.pk}/export/", query).getvalue()


def test_only_the_trial_list_shows_the_key_and_it_unblinds(admin_client):
    trial_set = make_trial_set(audio=False)
    assert "stranger" not in admin_client.get(trial_set.get_absolute_url()).text
    assert download(admin_client, trial_set).splitlines()[:2] == [b"enrol,test,trial", b"enrol0,probe0,pair0"]
    assert not Exposure.objects.exists()
    page = admin_client.get(f"/sets/{trial_set.pk}/trials/", {"trial": "pair1"})
    assert [(trial.name, answer) for trial, answer in page.context["rows"]] == [("pair1", "different")]
    assert Exposure.objects.count() == 1


def test_query_counts_do_not_grow_with_rows(admin_client):
    def queries(size):
        trial_set = make_trial_set(size, audio=False)
        for _ in range(size):
            make_judge(trial_set, [1] * size)
        with CaptureQueriesContext(connection) as found:
            for url in ("/sets/", f"/sets/{trial_set.pk}/", f"/sets/{trial_set.pk}/trials/", "/collections/"):
                assert admin_client.get(url).status_code == 200
        return len(found)

    assert queries(2) == queries(12)


def test_marking_a_trial_issues_a_logged_key_that_a_nested_set_shares(admin_client):
    trial_set = make_trial_set(audio=False)
    admin_client.post(f"/sets/{trial_set.pk}/nest/", {"name": "First two", "size": 2})
    small = trial_set.subsets.get()
    change = {"trials": [small.trials()[1].pk], "answer": -1, "note": "wrong speaker"}
    admin_client.post(f"/sets/{small.pk}/trials/", change)
    assert [key.answers.tolist() for key in trial_set.keys.order_by("version")] == [
        [1, 0, 1, 0],
        [1, -1, 1, 0],
    ]
    assert (
        Change.objects.get().description == "Issued key 2 of “Test set”: 1 no longer scored (wrong speaker)"
    )
    assert "1 same, 0 different, 1 not scored" in admin_client.get(small.get_absolute_url()).text


@pytest.mark.parametrize("format", EXPORTS["key"])
def test_an_exported_key_uploads_as_no_change(visitor, format):
    trial_set = make_trial_set(audio=False)
    key = download(visitor.client, trial_set, what="key", format=format)
    Exposure.objects.get().delete()
    assert visitor.upload({"key": key}, f"/sets/{trial_set.pk}/key/").page.status_code == 200
    assert Exposure.objects.exists()
    assert (visitor.problems, visitor.doubts) == ([], {})
    assert dict(visitor.preview["facts"])["Against the current key"] == "no change"


@pytest.mark.parametrize("format", EXPORTS["scores"])
def test_exported_scores_of_a_nested_set_upload_as_an_equal_judge(visitor, format):
    trial_set = make_trial_set(audio=False)
    judge, small = make_judge(trial_set, [2.25, -1.1, 0.3, -4.7]), create_subset(trial_set, "Small", [1, 2])
    scores = download(visitor.client, small, what="scores", format=format, judge=judge.pk)
    visitor.upload({"scores": scores}, f"/sets/{small.pk}/scores/").submit()
    copy = Judge.objects.get(uploaded=True).judgements.order_by("trial")
    assert list(copy.values_list("trial__name", "score")) == [("pair1", -1.1), ("pair2", 0.3)]


def test_an_exported_archive_imports_as_the_same_set(visitor):
    visitor.upload(
        audio() | {"trials.csv": "enrol,test,answer,room\na.wav+b.wav,c.wav,same,=hall\n"}
    ).submit()
    archive = download(visitor.client, TrialSet.objects.get(), what="archive")
    assert b"'=hall" in zipfile.ZipFile(io.BytesIO(archive)).read("trials.csv")
    visitor.upload({"again.zip": archive}).submit()
    first, second = (
        (as_trial_list(each).answer.tolist(), [(t.for_engine(), t.conditions) for t in each.trials()])
        for each in TrialSet.objects.all()
    )
    assert first == second


def test_a_later_upload_of_the_same_names_leaves_a_judged_set_as_it_was(visitor):
    visitor.upload(audio() | {"trials.csv": TRIALS}).submit()
    trial_set = TrialSet.objects.get()
    make_judge(trial_set, [1, -1])
    visitor.upload(audio() | {"b.wav": wav(8), "trials.csv": TRIALS}).submit()
    heard = trial_set.trials()[0].test
    assert heard.audio.path.read_bytes() == wav(1)
    with pytest.raises(ProtectedError):
        heard.delete()


def test_names_stay_text(visitor):
    files = audio() | {"trials.csv": "enrol,test,<i>room</i>\na.wav,b.wav,<b>hall</b>\na.wav,c.wav,x\n"}
    pages = [visitor.upload(files, name="<b>Set</b>").page, visitor.submit().page]
    pk = TrialSet.objects.get().pk
    pages += map(
        visitor.client.get, ["/sets/", f"/sets/{pk}/trials/", f"/sets/{pk}/delete/", "/collections/"]
    )
    for page in pages:
        assert "&lt;b&gt;" in page.text and "<b>" not in page.text and "<i>" not in page.text
