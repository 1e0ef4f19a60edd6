"""Each role in Chromium, on a connection that drops."""

import math

import pytest
from playwright.sync_api import expect

from engine.audio import headphones
from hasr.listening import places
from hasr.listening.models import Group, Listener, Response
from hasr.listening.stages import headphone_seed
from hasr.trials.models import Judge, Judgement
from tests.factories import make_judge, make_trial_set
from tests.listening.visitor import Visitor, opened, other_set, scores
from tests.player.probes import PHONE, assert_usable

expect.set_options(timeout=30_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def reaches(page, heading):
    expect(page.get_by_role("heading", level=1)).to_have_text(heading)


def start(page, url, first_heading):
    page.goto(url)
    press(page, "Start")
    reaches(page, first_heading)
    page.wait_for_load_state()
    return page


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def reload_in_mid_answer(page):
    page.get_by_label("Different speakers").check()
    page.get_by_label("4 Sure").check()
    page.reload()
    expect(page.get_by_label("Different speakers")).to_be_checked()
    expect(page.get_by_label("4 Sure")).to_be_checked()


def send_while_offline(page, button="Send answer"):
    stored = Response.objects.count()
    page.context.set_offline(True)
    press(page, button)
    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    assert Response.objects.count() == stored
    page.context.set_offline(False)
    expect(page.get_by_text("The server cannot be reached")).to_be_hidden()
    assert Response.objects.count() == stored + 1


def test_a_listener_works_by_keyboard_and_must_hear_both_sides(live_server, new_page):
    group = opened(trial_set=make_trial_set(2, seconds=3), required_seconds=1)
    page = start(new_page(), live_server.url + group.join_path, "Pair 1 of 2")
    assert_usable(page)
    keys(page, "s", "5", "Enter")
    expect(page.locator("#status")).to_have_text("Listen to 1 s more of A and 1 s more of B first.")
    keys(page, "a")
    expect(page.locator("#needed")).to_have_text("Listen to 1 s more of B first.")
    page.reload()
    press(page, "Play Recording B")
    expect(page.locator("#needed")).to_be_hidden()
    keys(page, "Enter")  # sends, although the play button has the focus
    reaches(page, "Pair 2 of 2")
    expect(page.locator("pair-player[data-playing]")).to_be_visible()
    expect(page.locator("#answer :checked")).to_have_count(0)
    judgement = Judgement.objects.get()
    assert judgement.score == 4.5 and 2 <= judgement.listened_seconds <= judgement.seconds + 0.5


def test_no_mishap_loses_or_repeats_an_answer(live_server, new_page):
    link = live_server.url + opened(5).join_path
    page = start(new_page(), link, "Pair 1 of 5")
    keys(page, "s", "1")
    page.get_by_role("button", name="Send answer").dblclick()
    reaches(page, "Pair 2 of 5")

    page.route("**/answer/", lambda route: (route.fetch(), route.abort()), times=1)  # the reply is lost
    keys(page, "s", "2", "Enter")
    reaches(page, "Pair 3 of 5")

    page.route("**/answer/", lambda route: route.abort())  # the request is lost, and then the page
    keys(page, "s", "3", "Enter")
    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    page.goto("about:blank")
    page.unroute("**/answer/")
    page.goto(link)
    reaches(page, "Pair 4 of 5")

    second_tab = page.context.new_page()
    second_tab.route("**/state/", lambda route: route.abort())
    second_tab.goto(link)
    keys(page, "s", "4", "Enter")
    reaches(page, "Pair 5 of 5")
    keys(second_tab, "d", "1", "Enter")
    expect(second_tab.get_by_text("already has an answer")).to_be_visible()
    keys(second_tab, "s", "5", "Enter")
    reaches(second_tab, "Thank you")
    assert list(Judgement.objects.order_by("pk").values_list("score", flat=True)) == [0.5, 1.5, 2.5, 3.5, 4.5]


def test_an_admin_sets_up_a_panel_and_a_prolific_listener_does_it_on_a_phone(
    live_server, new_page, admin_user
):
    trial_set, practice = make_trial_set(4, seconds=0.5), other_set(2)
    admin = new_page(admin_user)
    admin.goto(f"{live_server.url}/studies/new/?set={trial_set.pk}")
    press(admin, "Set it up first")
    admin.get_by_label("Joining").select_option("prolific")
    admin.get_by_label("Practice set").select_option(str(practice.pk))
    for label in ("Volume check", "Headphone check:", "Ask the questions"):
        admin.get_by_label(label).check()
    numbers = {"Places": 6, "Trials for each": 2, "Practice trials": 1, "Seconds to hear": 0}
    for label, number in numbers.items():
        admin.get_by_label(label).fill(str(number))
    expect(admin.locator("aside dd").last).to_have_text("3")  # answers a trial, before anything is saved
    assert Group.objects.get().places is None
    press(admin, "Save")
    admin.get_by_role("link", name="write a consent text").click()
    admin.get_by_label("Consent text").fill("We keep your answers.")
    press(admin, "Publish")
    press(admin, "Open the study")

    page = new_page(**PHONE)
    page.goto(admin.locator(".copy").inner_text().replace("{{%PROLIFIC_PID%}}", "5f1a2b").partition("&")[0])
    assert_usable(page)
    press(page, "I agree, start")
    page.get_by_label("first language").fill("Welsh")
    for choice in ("Yes", "Not at all"):
        page.get_by_label(choice).check()
    assert_usable(page)
    press(page, "Continue")
    reaches(page, "Set your volume")
    assert_usable(page)
    press(page, "The volume is comfortable")
    reaches(page, "Headphone check")
    assert_usable(page)
    assert page.locator("audio").last.evaluate("audio => audio.play().then(() => audio.duration)") > 3
    for index, target in enumerate(headphones.targets(headphone_seed(Listener.objects.get()))):
        page.locator(f"[name=round_{index + 1}][value='{target}']").check()
    press(page, "Continue")

    reaches(page, "Practice 1 of 1")
    reload_in_mid_answer(page)
    press(page, "Send answer")
    expect(page.locator("#feedback")).to_contain_text("it was")
    assert_usable(page)
    press(page, "Next")
    reaches(page, "Pair 1 of 2")
    reload_in_mid_answer(page)
    send_while_offline(page)
    page.get_by_role("link", name="another device").click()
    assert_usable(page)

    laptop = new_page()
    laptop.goto(page.locator(".copy").inner_text())
    keys(laptop, "s", "2", "Enter")
    returning = laptop.get_by_role("link", name="Return to Prolific")
    assert returning.get_attribute("href").endswith(f"?cc={Group.objects.get().finished_code}")
    assert_usable(laptop)
    assert sorted(scores(Judge.objects.get()).values()) == [-3.5, 1.5]
    expect(admin.locator(".tallies")).to_contain_text("Finished1")
    admin.get_by_role("link", name="Listeners and codes").click()
    expect(admin.locator(".copy")).to_have_text("5f1a2b")

    page.get_by_label("have my data erased").check()
    press(page, "Withdraw and erase")
    reaches(page, "You have withdrawn")
    assert not Judge.objects.exists()


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
def test_an_expert_takes_notes_gives_a_ratio_and_answers_for_the_team(live_server, new_page, screen):
    group = opened(trial_set=make_trial_set(1), joining="invitation", expert_tools=True, scale="llr")
    Visitor.following(places.invite(group, "Colleague", "Site 1")).answer("same", llr=1, notes="<b>nasal</b>")
    expert = places.invite(group, "Phonetician", "Site 1")
    page = new_page(**screen)
    with page.expect_response(lambda response: "view=spectrogram" in response.url and response.ok):
        start(page, live_server.url + expert.personal_path, "Pair 1 of 1")
    page.get_by_label("Notes").press_sequentially("sad 1")  # all of them are also shortcuts
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    expert.refresh_from_db()
    assert expert.draft["notes"] == "sad 1"
    expect(page.locator("#answer :checked")).to_have_count(0)
    page.get_by_label("likelihood ratio").fill("-2")
    page.reload()
    expect(page.get_by_label("Notes")).to_have_value("sad 1")
    assert_usable(page)
    send_while_offline(page)

    page.get_by_label("Your team's method").fill("Auditory and acoustic.")
    assert_usable(page)
    press(page, "Start the joint answers")
    expect(page.locator("#members")).to_contain_text("<b>nasal</b>")
    page.get_by_label("likelihood ratio").fill("-1")
    page.reload()
    assert_usable(page)
    send_while_offline(page)
    reaches(page, "Thank you")
    given = Judgement.objects.order_by("pk").values_list("judge__kind", "score")
    assert [(kind, round(score / math.log(10), 6)) for kind, score in given] == [
        ("listener", 1),
        ("listener", -2),
        ("team", -1),
    ]


def test_an_assisted_listener_commits_before_seeing_the_machine(live_server, new_page):
    trial_set = make_trial_set(1, seconds=0.5)
    group = opened(trial_set=trial_set, advice="after", adviser=make_judge(trial_set, [math.log(37)]))
    page = start(new_page(**PHONE), live_server.url + group.join_path, "Pair 1 of 1")
    reload_in_mid_answer(page)
    assert "37 times" not in page.content()
    send_while_offline(page)
    expect(page.get_by_text("moderate support for the same speaker")).to_be_in_viewport()
    page.reload()
    expect(page.get_by_text("You answered: different speakers, confidence 4 of 5.")).to_be_visible()
    assert_usable(page)
    keys(page, "s", "1")
    send_while_offline(page, "Send final answer")
    reaches(page, "Thank you")
    aided = Judge.objects.get(unaided__isnull=False)
    assert (scores(aided.unaided), scores(aided)) == ({0: -3.5}, {0: 0.5})
