import numpy as np
import pytest

from engine import limits
from hasr.corpus.models import Collection, Recording
from hasr.trials import building
from hasr.trials.listing import as_trial_list
from hasr.trials.models import Exposure, Trial, TrialSet, Upload
from tests.factories import voiced_samples
from tests.trials.browsing import TRIALS, attached, audio, wav, zipped

RECORDINGS = "recording,path,speaker\n007,a.wav,ann\n7,b.wav,ann\nc,c.wav,bea\n"


@pytest.mark.parametrize("packed", [False, True])
def test_a_set_is_shown_and_then_imported(visitor, packed):
    files = audio() | {"trials.csv": TRIALS}
    visitor.upload({"trials.zip": zipped({f"in/{n}": c for n, c in files.items()})} if packed else files)
    assert "1 same, 1 different" in visitor.page.text
    assert not TrialSet.including_unready.exists()
    page = visitor.submit().page
    trial_set = TrialSet.objects.get(name="trials")
    assert page.redirect_chain == [(trial_set.get_absolute_url(), 302)]
    stored = as_trial_list(trial_set)
    assert (stored.enrol, stored.test, stored.answer.tolist()) == (["a.wav"] * 2, ["b.wav", "c.wav"], [1, 0])
    assert Recording.objects.get(name="b.wav").audio.path.read_bytes() == files["b.wav"]
    assert Exposure.objects.get().how == "uploaded its key"
    assert not Upload.objects.get().folder.exists()


def test_every_problem_is_listed_and_a_replaced_file_mends_it(visitor):
    faulty = "enrol,test,answer\na.wav,b.wav,maybe\na.wav,gone.wav,same\na.wav,c.wav,same\n"
    visitor.upload(audio() | {"c.wav": wav(2)[:3000], "trials.csv": faulty}).submit()
    assert [problem[:2] for problem in visitor.problems] == [
        ("c.wav", None),
        ("trials.csv", 2),
        ("trials.csv", 3),
    ]
    assert not Collection.including_unready.exists()
    visitor.submit(files=attached({"c.wav": wav(2), "trials.csv": TRIALS}))
    assert (visitor.problems, TrialSet.objects.count()) == ([], 0)
    visitor.submit()
    assert TrialSet.objects.get().size == 2


def test_a_failure_halfway_leaves_nothing_and_can_be_tried_again(visitor, monkeypatch):
    visitor.upload(audio() | {"trials.csv": TRIALS})
    with monkeypatch.context() as patch:
        patch.setattr(building, "known_answers", lambda trials: (_ for _ in ()).throw(OSError(28, "full")))
        assert "disk is full" in visitor.submit().page.text
    assert not (Trial.objects.exists() or Recording.objects.exists() or TrialSet.including_unready.exists())
    visitor.submit()
    assert Trial.objects.count() == 2


def test_columns_can_be_corrected(visitor):
    visitor.upload(
        audio() | {"pairs.csv": "known,questioned,verdict\na.wav,b.wav,same\nc.wav,b.wav,different"}
    )
    assert "has no column for enrol or test" in visitor.problems[0][2]
    roles = {"known": "enrol", "questioned": "test", "verdict": "answer"}
    visitor.submit(**{visitor.column(heading): role for heading, role in roles.items()})
    assert not TrialSet.objects.exists()
    visitor.submit()
    assert as_trial_list(TrialSet.objects.get()).enrol == ["a.wav", "c.wav"]


def test_doubts_stop_an_import_until_accepted_and_ids_stay_text(visitor):
    trials = "enrol,test,answer\n007,7,same\n007,7,same\n7,c,same\nc,c,same\n"
    visitor.upload(audio() | {"trials.csv": trials, "recordings.csv": RECORDINGS}).submit(accept=["self"])
    assert visitor.doubts == {"duplicates": [3], "contradictions": [4], "self": [5]}
    assert not TrialSet.objects.exists()
    visitor.submit(accept=list(visitor.doubts))
    assert as_trial_list(TrialSet.objects.get()).enrol == ["007", "007", "7", "c"]


def test_two_different_channels_are_a_question(visitor):
    call = np.stack([voiced_samples(5, 0.6), voiced_samples(6, 0.6)], axis=1)
    visitor.upload(audio() | {"b.wav": wav(0, call), "trials.csv": TRIALS}).submit()
    [(file, _, cause)] = visitor.problems
    assert file == "b.wav" and "channel" in cause
    visitor.submit(channel="1")
    assert dict(Recording.objects.values_list("name", "channel")) == {
        "a.wav": None,
        "b.wav": 1,
        "c.wav": None,
    }


def test_a_table_reaches_no_file_outside_its_upload(visitor, tmp_path):
    (tmp_path / "private.wav").write_bytes(wav(9))
    paths = [tmp_path / "private.wav", "../" * 12 + f"{tmp_path}/private.wav"]
    visitor.upload(audio() | {"trials.csv": "enrol,test\n" + "".join(f"a.wav,{path}\n" for path in paths)})
    assert [(row, "not among the uploaded" in cause) for _, row, cause in visitor.problems] == [
        (2, True),
        (3, True),
    ]


def test_a_list_can_name_a_stored_collection(visitor):
    visitor.upload(audio() | {"recordings.csv": RECORDINGS}, "/collections/new/").submit()
    collection = Collection.objects.get()
    visitor.upload({"trials": "007 7 target\n007 c nontarget\n"})
    assert list(visitor.doubts) == ["no-audio"]
    visitor.submit(collection=collection.pk).submit()
    assert list(TrialSet.objects.get().collections.all()) == [collection]
    assert Recording.objects.count() == 3


def test_a_nist_release_is_joined_by_ids(visitor):
    call = wav(0, np.stack([voiced_samples(5, 0.6), voiced_samples(6, 0.6)], axis=1))
    files = audio("data/qa.wav", "data/qb.wav") | {
        "data/RT.wav": call,
        "core.trn": "40021 f qa.sph:A,qb.sph:A\n",
        "core.ndx": "40021 f tel/rt.sph:A\n40021 f tel/rt.sph:B\n",
        "core.key": "40021,rt,b,target,Y,N,N,N,N,Y,N,N,N,N\n40021,rt,a,nontarget,N,N,N,N,N,Y,N,N,N,N\n",
    }
    visitor.upload({"sre.zip": zipped(files)}).submit()
    trial_set = TrialSet.objects.get()
    assert [(len(t.enrol_recordings()), t.test.channel) for t in trial_set.trials()] == [(2, 0), (2, 1)]
    assert trial_set.current_key().answers.tolist() == [-1, 1]


def test_a_discarded_upload_leaves_no_files(visitor):
    visitor.upload(audio() | {"trials.csv": TRIALS})
    folder = Upload.objects.get().folder
    assert "not yet imported" in visitor.client.get("/sets/").text
    visitor.client.post(visitor.url + "discard/")
    assert not folder.exists() and not Upload.objects.exists()


def test_one_archive_gives_a_collection_and_then_a_set(visitor):
    train = audio("train/x.wav") | {"train/recordings.csv": "recording,path\nx,x.wav\n"}
    test = {f"test/{name}": c for name, c in (audio() | {"recordings.csv": RECORDINGS}).items()}
    files = {"all.zip": zipped(train | test | {"test/easy.csv": "enrol,test\n007,c\n"})}
    visitor.upload(files, "/collections/new/")
    assert "Choose which is the recordings table" in visitor.problems[0][2]
    page = visitor.submit(corpora=["train/recordings.csv"]).submit().page
    visitor.url = Upload.objects.get(result_url="").get_absolute_url()
    assert visitor.url in page.text
    visitor.submit(kind="set").submit(name="Easy")
    assert TrialSet.objects.get().name == "Easy"
    assert {each.name: each.recordings.count() for each in Collection.objects.all()} == {
        "train": 1,
        "Easy": 3,
    }


def test_an_upload_past_the_limit_is_refused_unread(admin_client, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 5000)
    response = admin_client.post("/sets/new/", {"files": attached(audio())})
    assert response.status_code == 413 and not response.wsgi_request._read_started
