import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from hasr.accounts.models import Change
from hasr.corpus import playback
from hasr.corpus.models import Recording
from hasr.jobs.attempt import Attempt
from hasr.listening.assignment import trial_ids
from hasr.listening.forms.groups import GroupForm
from hasr.listening.models import Group, Listener, Response, Study
from hasr.listening.planner import audio_seconds, plan_for
from hasr.listening.progress import progress_of
from hasr.listening.studies import draft_study, move
from hasr.trials.deleting import why_it_stays
from hasr.trials.models import Exposure, Judge, Judgement
from tests.factories import make_judge, make_trial_set
from tests.listening.visitor import Visitor, opened, other_set

pytestmark = pytest.mark.django_db


def save_settings(client, group, **changes):
    shown = {field.name: field.value() for field in GroupForm(None, group)}
    posted = {
        name: value for name, value in (shown | changes).items() if value is not None and value is not False
    }
    response = client.post(f"/studies/groups/{group.pk}/settings/", posted)
    group.refresh_from_db()
    return response


def test_the_planner_gives_hours_cost_and_answers_a_trial():
    group = draft_study(make_trial_set(10), trials_each=4, places=30, hourly_pay=12, fee_percent=25)
    assert audio_seconds(group.study.trial_set) == 4
    plan = plan_for(group, seconds_of_audio=127)  # with 8 s to answer and a minute to begin: 10 minutes each
    figures = (plan.minutes_each, plan.hours, plan.pay_each, plan.cost, plan.answers_a_trial)
    assert figures == pytest.approx((10, 5, 2, 75, 12))
    assert plan.listeners_to_cover == 3


def test_opening_renders_the_audio_ahead(run_jobs, monkeypatch):
    visitor = Visitor.joined(opened(trial_set=other_set(2, first_seed=5000)))
    assert run_jobs().state == "done"
    monkeypatch.setattr(playback, "_render", None)
    assert [visitor.client.get(url).status_code for url in visitor.trial["audio"]] == [200, 200]


def test_a_set_without_audio_cannot_be_studied(admin_client):
    admin_client.post("/studies/new/", {"trial_set": make_trial_set(audio=False).pk})
    assert not Study.objects.exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"questions": "What is your age?"}, "Line 1 needs a short name"),
        ({"questions": "group | Which?"}, "is taken"),
        ({"most_catch_errors": 0}, "needs a catch set"),
        ({"finished_code": "X", "declined_code": "X"}, "a code of its own"),
        ({"trials_each": 0}, "greater than or equal to 1"),
        ({"places": 10**400}, "less than or equal to"),
        ({"hourly_pay": "nan"}, "Enter a number"),
        ({"advice": "after"}, "needs a machine"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(admin_client, changes, cause):
    group = opened(1)
    assert cause in save_settings(admin_client, group, name="Changed", **changes).text
    assert group.name == "Listeners"


def test_the_task_and_the_rules_are_fixed_once_someone_has_begun(admin_client):
    group = opened(1)
    save_settings(admin_client, group, least_median_seconds=5)
    Visitor.joined(group)
    save_settings(admin_client, group, least_median_seconds=50, scale="llr", places=7)
    assert (group.least_median_seconds, group.scale, group.places) == (5, "levels", 7)


def test_only_calibrated_machines_are_offered_as_advisers(admin_client):
    group = draft_study(trial_set := make_trial_set(1))
    calibrated, raw = make_judge(trial_set, [1.0]), make_judge(trial_set, [1.0], score_kind="raw")
    assert save_settings(admin_client, group, advice="after", adviser=raw.pk).status_code == 200
    save_settings(admin_client, group, advice="after")
    assert group.adviser == calibrated


def test_a_preview_walks_a_draft_and_leaves_no_answer(admin_client):
    practice = other_set(1)
    group = draft_study(
        make_trial_set(2, seconds=0.5), required_seconds=0, practice_set=practice, practice_trials=1
    )
    visitor = Visitor(group, admin_client)
    visitor.home = admin_client.post(f"/studies/groups/{group.pk}/preview/").url
    assert "This is a preview" in visitor.post(consent=0)
    visitor.answer_all()
    assert "Thank you" in visitor.page()
    assert not Judge.objects.exists() and not GroupForm(None, group).has_begun
    assert progress_of(group, trial_ids(group.study.trial_set)).statuses == []
    assert Exposure.objects.get().trial_set == practice
    del admin_client.cookies["sessionid"]
    assert admin_client.get(visitor.home).status_code == 404


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ({"most_catch_errors": 0}, "catch trials wrong"),
        ({"least_median_seconds": 30}, "under the 30 s required"),
        ({"excludes_constant": True}, "same decision on every trial"),
        ({"most_catch_errors": 1}, ""),
    ],
)
def test_rules_exclude_and_an_admin_can_undo_it(admin_client, rule, reason):
    visitor = Visitor.joined(opened(10, catch_set=other_set(2), **rule))
    visitor.answer_all("same")
    excluded_because = Judge.objects.get().excluded_because
    assert reason in excluded_because and bool(reason) == bool(excluded_because)
    admin_client.post(f"/studies/listeners/{visitor.listener.pk}/include/")
    assert (Judge.objects.get().excluded_because, Judgement.objects.count()) == ("", 10)
    logged = Change.objects.filter(description__contains=str(visitor.listener)).order_by("pk")
    assert [change.by for change in logged] == (["the system", "admin"] if reason else [])


def test_the_unfinished_are_excluded_at_closing_until_they_finish():
    group = opened(2, excludes_unfinished=True)
    visitor = Visitor.joined(group)
    visitor.answer()
    move(group.study, "closed", None)
    assert "not finished" in Judge.objects.get().excluded_because
    move(group.study, "open", None)
    visitor.answer()
    assert not Judge.objects.get().excluded_because


def test_the_live_page_counts_listeners_and_coverage(admin_client):
    group = opened(4, trials_each=3)
    done, gone, _ = (Visitor.joined(group) for _ in range(3))
    done.answer_all()
    Listener.objects.filter(pk=gone.listener.pk).update(last_seen="2020-01-01T00:00Z")
    progress = progress_of(group, trial_ids(group.study.trial_set))
    assert progress.statuses == [("Under way", 1), ("Dropped out", 1), ("Finished", 1)]
    assert (progress.answers, progress.bars) == (3, [("0", 1), ("1", 3)])
    assert "Dropped out" in admin_client.get(f"/studies/{group.study_id}/live/").text


def test_no_page_takes_more_queries_with_more_listeners(admin_client):
    group = opened(2)

    def queries_after_one_more():
        Visitor.joined(group).answer()
        pages = ["", f"{group.study_id}/", f"groups/{group.pk}/", f"groups/{group.pk}/listeners.csv"]
        with CaptureQueriesContext(connection) as queries:
            for page in [*pages, f"groups/{group.pk}/responses.csv"]:
                assert admin_client.get(f"/studies/{page}").status_code == 200
        return len(queries)

    assert queries_after_one_more() == queries_after_one_more()


def test_names_and_notes_stay_text(admin_client):
    group = opened(1, joining="invitation")
    admin_client.post(f"/studies/groups/{group.pk}/", {"names": "=cmd|<i>x</i>"})
    listener = Listener.objects.get()
    Visitor.following(listener).answer(notes="@SUM(1)<i>", heard="[[[0, 0.4]], []]")
    for page in (f"/studies/groups/{group.pk}/", listener.get_absolute_url()):
        assert "<i>" not in (text := admin_client.get(page).text) and "&lt;i&gt;" in text

    def only_row(name):
        [row] = csv.DictReader(io.StringIO(admin_client.get(f"/studies/groups/{group.pk}/{name}.csv").text))
        return row

    assert only_row("listeners")["name_or_prolific_id"] == "'=cmd|<i>x</i>"
    assert only_row("responses").items() >= {"notes": "'@SUM(1)<i>", "heard_of_enrol": "[[0.0, 0.4]]"}.items()


def test_a_teams_members_hear_the_same_trials_the_same_way_round(admin_client):
    group = opened(2, joining="invitation", trials_each=1)
    invitation = f"/studies/groups/{group.pk}/", {"names": "One\nTwo", "team": "Site"}
    assert "must hear the same" in admin_client.post(*invitation).text
    save_settings(admin_client, group, trials_each=None)
    admin_client.post(*invitation)
    assert Listener.objects.get(is_team=True).members.count() == 2
    assert "must hear the same" in save_settings(admin_client, group, counterbalances=True).text


def test_a_set_stays_while_it_has_a_study():
    study = opened(1).study
    assert study.name in why_it_stays(study.trial_set)


def test_a_replaced_link_locks_out_the_old_one(admin_client):
    visitor = Visitor.joined(opened(1))
    listener = visitor.listener
    admin_client.post(f"/studies/listeners/{listener.pk}/link/")
    assert not visitor.answer()["accepted"]
    assert visitor.client.get(listener.personal_path).status_code == 404
    assert Visitor.following(Listener.objects.get()).answer()["accepted"]


def test_deleting_answers_takes_the_name_typed_out(admin_client):
    group = opened(1)
    group.study.groups.create(name="Spare")
    machine = make_judge(group.study.trial_set, [1.0])
    Visitor.joined(group).answer()
    admin_client.post(f"/studies/groups/{group.pk}/delete/")
    admin_client.post(f"/studies/listeners/{Listener.objects.get().pk}/erase/", {"name": "yes"})
    admin_client.post(f"/studies/{group.study_id}/delete/", {"name": "yes"})
    assert Response.objects.exists()
    admin_client.post(f"/studies/{group.study_id}/delete/", {"name": group.study.name})
    assert not Group.objects.exists() and list(Judge.objects.all()) == [machine]


def test_marked_answers_unblind_for_their_own_set_only(admin_client):
    catch = other_set(1)
    group = opened(1, catch_set=catch, catch_trials=1)
    for url in (
        Visitor.joined(group).listener.get_absolute_url(),
        f"/studies/groups/{group.pk}/responses.csv",
    ):
        Exposure.objects.all().delete()
        assert admin_client.get(url).status_code == 200
        assert Exposure.objects.get().trial_set == catch


def test_preparing_takes_turns_in_the_short_lane_and_reaches_every_trial(monkeypatch):
    prepared = []
    monkeypatch.setattr("hasr.listening.preparing.SECONDS_A_TURN", -1)
    monkeypatch.setattr(playback, "prepare", lambda side: prepared.append(side[0].pk))
    job = opened(2, catch_set=other_set(1), catch_trials=1).study.preparation
    states = []
    while attempt := Attempt.claim(job.pk):
        attempt.run()
        job.refresh_from_db()
        states.append(job.state)
    assert (job.lane, states) == ("short", ["queued", "queued", "done"])
    assert sorted(prepared) == sorted(Recording.objects.values_list("pk", flat=True))
