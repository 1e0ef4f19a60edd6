from hasr.accounts.models import Change
from hasr.corpus import playback
from hasr.corpus.models import AudioFile, Collection, Recording
from hasr.listening.models import Study
from hasr.trials.building import create_subset
from hasr.trials.models import Judge, Judgement, Trial, TrialSet
from tests.factories import make_judge, make_trial_set
from tests.trials.browsing import TRIALS, audio


def test_a_judged_set_goes_only_when_its_name_is_typed(admin_client, run_jobs):
    trial_set, other = make_trial_set(audio=False), make_trial_set(audio=False, name="Other")
    make_judge(trial_set, [1, 2, 3, 4]), make_judge(other, [1, None, None, None])
    create_subset(trial_set, "Small", [0])
    url = f"/sets/{trial_set.pk}/delete/"
    assert admin_client.get(url).context["losses"] == {"judges": 1, "answers": 4, "nested sets": 1}
    for attempt in ({}, {"confirm": "on"}, {"confirm": "Other"}):
        assert admin_client.post(url, attempt).status_code == 200
    assert TrialSet.objects.count() == 3
    admin_client.post(url, {"confirm": "Test set"})
    assert list(TrialSet.objects.all()) == [other]
    assert run_jobs().state == "done"
    assert (TrialSet.including_unready.count(), Trial.objects.count(), Judgement.objects.count()) == (1, 4, 1)
    assert Change.objects.get().description == "Deleted the trial set “Test set”"


def test_deleting_a_nested_set_keeps_the_answers(admin_client, run_jobs):
    trial_set = make_trial_set(audio=False)
    make_judge(trial_set, [1, 2, 3, 4])
    admin_client.post(f"/sets/{create_subset(trial_set, 'Small', [0]).pk}/delete/")
    assert run_jobs().state == "done"
    assert (TrialSet.including_unready.count(), Judgement.objects.count()) == (1, 4)


def test_only_an_uploaded_judge_is_deleted_here(admin_client, run_jobs):
    trial_set = make_trial_set(audio=False)
    listener, uploaded = (make_judge(trial_set, [1] * 4, name="J", uploaded=flag) for flag in (False, True))
    admin_client.post(f"/sets/judges/{uploaded.pk}/delete/")
    assert Judge.objects.count() == 2
    for judge in (listener, uploaded):
        admin_client.post(f"/sets/judges/{judge.pk}/delete/", {"confirm": "J"})
    run_jobs()
    assert (list(Judge.including_unready.all()), Judgement.objects.count()) == ([listener], 4)


def test_a_collection_outlives_its_sets_and_takes_only_its_own_audio(visitor):
    visitor.upload(audio("a.wav"), "/collections/new/", name="Kept").submit()
    visitor.upload(audio() | {"trials.csv": TRIALS}, name="Gone").submit()
    paths = [recording.audio.path for recording in Recording.objects.filter(collection__name="Gone")]
    gone = list(Recording.objects.filter(collection__name="Gone").order_by("name"))
    copies = [playback.wav_file(side) for side in (gone[:1], gone[1:2], gone)]
    url = f"/collections/{Collection.objects.get(name='Gone').pk}/delete/"
    assert "use its recordings" in visitor.client.post(url, {"confirm": "Gone"}).text
    visitor.client.post(f"/sets/{TrialSet.objects.get().pk}/delete/")
    visitor.run_jobs()
    visitor.client.post(url, {"confirm": "Gone"})
    visitor.run_jobs()
    assert [path for path in paths if path.exists()] == [AudioFile.objects.get().path]
    assert [copy.exists() for copy in copies] == [True, False, False]
    assert Collection.including_unready.get().name == "Kept"


def test_a_set_without_audio_takes_its_ids_with_it(visitor):
    visitor.upload({"s.csv": "enrol,test,score\na,b,1.3\n"}, "/sets/scores/").submit()
    visitor.client.post(f"/sets/{TrialSet.objects.get().pk}/delete/", {"confirm": "s"})
    assert visitor.run_jobs().state == "done"
    assert not Recording.objects.exists() and not Collection.including_unready.exists()


def test_a_set_stays_while_a_study_uses_it_or_a_set_nested_in_it(admin_client):
    trial_set = make_trial_set(audio=False)
    Study.objects.create(trial_set=create_subset(trial_set, "Small", [0]), name="Pilot")
    page = admin_client.post(f"/sets/{trial_set.pk}/delete/", {"confirm": "Test set"})
    assert "“Pilot” uses it" in page.text and TrialSet.objects.count() == 2
