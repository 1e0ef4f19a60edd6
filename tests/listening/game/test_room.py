from playwright.sync_api import expect

from hasr.listening.models import Game, Vote
from hasr.trials.models import Key
from tests.factories import make_trial_set
from tests.player.probes import PHONE, assert_usable, wait_past


def test_a_presenter_and_a_phone_play_a_game(live_server, new_page, admin_user):
    Key.objects.create(trial_set=make_trial_set(2, key=False), version=1, packed_answers=bytes([1, 1]))
    screen = new_page(signed_in_as=admin_user)
    screen.goto(f"{live_server.url}/games/")
    screen.get_by_role("button", name="Start a game").click()
    screen.get_by_role("button", name="Play Recording B").click()
    wait_past(screen, 1, 0.1)
    expect(screen.locator(".invitation svg")).to_be_visible()

    phone = new_page(**PHONE)
    phone.goto(screen.get_by_role("link", name=Game.objects.get().code).get_attribute("href"))
    phone.get_by_role("button", name="Different speakers").tap()
    expect(screen.get_by_role("progressbar", name="Different")).to_have_attribute("value", "1")
    phone.reload()
    expect(phone.get_by_role("button", pressed=True)).to_have_text("Different speakers")
    assert_usable(phone)

    phone.context.set_offline(True)
    phone.get_by_role("button", name="Same speaker").tap()
    expect(phone.get_by_text("Your vote will be sent")).to_be_visible()
    phone.context.set_offline(False)
    expect(screen.get_by_role("progressbar", name="Same")).to_have_attribute("value", "1")
    assert Vote.objects.get().said_same

    screen.get_by_role("button", name="Reveal the answer").click()
    expect(screen.get_by_text("1 of 1 got it right")).to_be_visible()
    expect(phone.get_by_text("You were right")).to_be_visible()
    assert_usable(screen)
    screen.get_by_role("button", name="Next pair").click()
    expect(phone.get_by_role("heading", name="Pair 2")).to_be_visible()
    screen.get_by_role("button", name="Skip this pair").click()
    expect(screen.get_by_role("cell", name="100%")).to_be_visible()
    expect(phone.get_by_text("You got 1 of 1 right")).to_be_visible()
