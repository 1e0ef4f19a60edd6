import numpy as np
import pytest

from engine.evaluation.selection.plan import Plan
from engine.systems.catalogue import load_model
from hasr.machines.shelf import starter
from hasr.selection import ranking
from hasr.selection.models import Candidate, Selection
from hasr.selection.ranking import start_selection
from hasr.trials.models import Exposure, TrialSet
from tests.selection.corpora import make_corpus

FORM = {
    "name": "Hard",
    "strategy": "hardest",
    "size": "own",
    "same": 3,
    "different": 3,
    "small": 2,
    "impostors": "same-sex",
    "enrol_source": "mic",
    "test_source": "phone",
    "different_sessions": "on",
    "session_pairs_once": "on",
    "seed": 7,
}


@pytest.fixture
def corpus(db):
    return make_corpus()


@pytest.fixture
def selection(corpus, run_jobs):
    plan = Plan("random", 3, 3, small=2, enrol_source="mic", test_source="phone")
    started = start_selection("Random", corpus, plan, None)
    run_jobs()
    return Selection.objects.get(pk=started.pk)


@pytest.fixture
def finish(admin_client, run_jobs):
    def post(selection):
        admin_client.post(f"{selection.get_absolute_url()}finish/")
        run_jobs()
        return TrialSet.objects.get(parent=None)

    return post


def present(selection):
    return list(selection.candidates.exclude(state__in=Candidate.DROPPED))


def choose_by_form(client, corpus, **changes):
    form = FORM | {"model": starter("uws-smm").pk} | changes
    return client.post(f"/selections/new/?collection={corpus.pk}", form)


def test_the_form_leads_to_the_systems_hardest_trials_in_a_nested_set(admin_client, corpus, run_jobs, finish):
    url = choose_by_form(admin_client, corpus).url
    run_jobs()
    assert "3 same-speaker and 3 different-speaker" in admin_client.get(url).text
    mic, phone = (list(corpus.recordings.filter(source=source)) for source in ("mic", "phone"))
    scores = load_model("uws-smm").score_matrix(
        *([each.for_engine() for each in side] for side in (mic, phone))
    )
    targets = np.array([[a.speaker == b.speaker and a.session != b.session for b in phone] for a in mic])
    selection = Selection.objects.get()
    assert min(each.score for each in present(selection) if each.same) == pytest.approx(
        scores[targets].min(), abs=1e-4
    )

    made = finish(selection)
    trials = list(made.trials())
    truth = [trial.enrol_recordings()[0].speaker == trial.test.speaker for trial in trials]
    assert made.current_key().answers.tolist() == truth
    assert list(made.subsets.get().trials()) == trials[:2]
    assert sum(truth[:2]) == 1
    assert (made.provenance["chosen_by"], made.provenance["seed"]) == ("uws-smm", 7)
    assert made.provenance["screening"] == "Nobody screened these trials by ear"


def test_a_plan_that_cannot_be_met_says_why_and_can_be_changed(admin_client, corpus, run_jobs):
    url = choose_by_form(admin_client, corpus, same=50).url
    run_jobs()
    assert "Cannot make 50 same-speaker trials" in admin_client.get(url).text
    again = admin_client.get(f"/selections/new/?collection={corpus.pk}&like={Selection.objects.get().pk}")
    assert again.context["form"]["same"].value() == 50


def test_the_next_candidate_takes_a_dropped_ones_place_and_gives_it_back(admin_client, selection):
    before = present(selection)
    dropped = before[0]
    admin_client.post(dropped.get_absolute_url(), {"verdict": "clue", "note": "says her name"})
    after = present(selection)
    (newcomer,) = set(after) - set(before)
    assert (len(after), newcomer.same, sum(each.in_small for each in after)) == (6, dropped.same, 2)
    admin_client.post(dropped.get_absolute_url(), {"verdict": "kept"})
    assert set(present(selection)) == set(before)
    assert sum(each.in_small for each in present(selection)) == 2


def test_running_out_of_candidates_is_said(admin_client, selection):
    for _ in range(2):
        first = next(each for each in present(selection) if each.same)
        page = admin_client.post(first.get_absolute_url(), {"verdict": "too_easy"}, follow=True)
    assert "Found only 2 of 3 same-speaker trials" in page.text


def test_a_trim_makes_a_new_recording_and_leaves_the_original(admin_client, selection, finish):
    candidate = present(selection)[0]
    url = candidate.get_absolute_url()
    assert "Keep at least 1 s" in admin_client.post(url, {"verdict": "kept", "test_from": 4.5}).text
    admin_client.post(url, {"verdict": "kept", "test_from": 1, "test_to": 4})
    made = finish(selection)
    trimmed = made.trials().get(test__start=1).test
    assert (trimmed.end, trimmed.seconds, trimmed.audio_id) == (4, 3, candidate.test.audio_id)
    assert selection.collection.recordings.filter(start=None).count() == 16
    assert made.provenance["screening"].startswith("1 of 6 trials were kept")


def test_screeners_are_unblinded_and_a_made_set_is_closed(admin_client, admin_user, selection, finish):
    candidate = present(selection)[0]
    admin_client.get(candidate.get_absolute_url())
    made = finish(selection)
    assert Exposure.objects.filter(trial_set=made, user=admin_user).exists()
    assert "closed" in admin_client.post(candidate.get_absolute_url(), {"verdict": "too_easy"}).text
    assert len(present(selection)) == 6
    assert finish(selection) == made


def test_a_set_too_large_to_screen_is_made_at_once(corpus, run_jobs, monkeypatch):
    monkeypatch.setattr(ranking, "MAX_SCREENED", 5)
    start_selection("All", corpus, Plan("exhaustive", enrol_source="mic", test_source="phone"), None)
    run_jobs()
    answers = TrialSet.objects.get().current_key().answers
    assert (answers.sum(), len(answers), Candidate.objects.count()) == (4, 12, 0)


def test_excerpts_and_unlabelled_recordings_are_left_out_and_counted(corpus, run_jobs):
    excerpt, unlabelled = corpus.recordings.all()[:2]
    excerpt.pk, excerpt.name, excerpt.start, excerpt.end = None, "excerpt", 1, 3
    excerpt.save()
    corpus.recordings.filter(pk=unlabelled.pk).update(speaker="")
    start_selection("Some", corpus, Plan("random", 1, 1), None)
    run_jobs()
    left_out = dict(Selection.objects.get().findings)["Left out"]
    assert left_out == "1 without a speaker; 1 that are excerpts of longer ones"


def test_a_screener_hears_a_side_and_trims_it_where_the_player_stands(
    live_server, new_page, admin_user, selection
):
    page = new_page(admin_user)
    page.goto(live_server.url + selection.get_absolute_url())
    page.get_by_role("link", name="Screen by ear").click()
    page.get_by_text("Trim a clue away").first.click()
    player = page.locator("audio").first
    player.evaluate("async audio => { await audio.play(); audio.pause(); audio.currentTime = 2.5 }")
    page.get_by_role("button", name="Start here").first.click()
    page.get_by_role("button", name="Keep").click()
    page.get_by_text("1 of all 6 kept").wait_for()
    assert selection.candidates.get(state="kept").trims == {"enrol": [2.5, 5]}
