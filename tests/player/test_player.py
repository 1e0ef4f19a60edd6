import pytest
from playwright.sync_api import expect

from tests.player.probes import PHONE, assert_usable, first_tone_hz, listen_in, point_at, positions, wait_past


def test_seeking_is_exact_and_play_runs_on_across_capped_ranges(open_pair):
    page = open_pair()
    listen_in(page)
    page.mouse.click(*point_at(page.get_by_role("slider", name="Recording A"), 0.902))
    assert first_tone_hz(page) == pytest.approx(400 + 20 * 90, abs=8)
    page.keyboard.press("Space")
    assert page.evaluate("player.heard()")[0][0][0] == pytest.approx(90.2, abs=0.17)  # one pixel

    # The first reply ends at 16.38 s.
    page.evaluate("player.sides[0].seek(16)")
    page.keyboard.press("a")
    wait_past(page, 0, 16.8)
    (start, end), _ = page.evaluate("player.heard()")[0]
    assert start == 16
    assert end >= 16.8


def test_sides_keep_their_places_and_only_one_sounds(open_pair):
    page = open_pair()
    page.get_by_role("button", name="Play Recording A").click()
    wait_past(page, 0, 0.3)
    page.keyboard.press("x")
    left_at = positions(page)[0]
    wait_past(page, 1, 0.3)
    expect(page.get_by_role("button", name="Pause Recording B")).to_be_visible()
    assert positions(page)[0] == pytest.approx(left_at, abs=0.1)

    page.keyboard.press("b")
    heard, before = page.evaluate("player.heardSeconds()"), positions(page)
    for key in "ArrowRight", "ArrowRight", "Shift+ArrowLeft":
        page.keyboard.press(key)
    assert positions(page) == pytest.approx([before[0], before[1] + 9], abs=0.1)
    assert page.evaluate("player.heardSeconds()") == pytest.approx(heard, abs=0.1)  # skipping is not hearing

    page.get_by_label("Notes").press_sequentially("a b x")
    expect(page.get_by_label("Notes")).to_have_value("a b x")
    expect(page.get_by_role("button", name="Pause")).to_have_count(0)


def test_the_next_pair_starts_afresh(open_pair, ladder):
    page = open_pair()
    page.keyboard.press("b")
    wait_past(page, 1, 0.1)
    page.evaluate("player.mark([[{start: 0, end: 5, llr: 2}], []])")
    urls = [f"/side/{ladder(seconds).pk}" for seconds in (1, 3)]
    page.evaluate("urls => player.load(urls, {autoplay: true, heard: [[], [[1, 2]]]})", urls)
    page.wait_for_function("() => document.querySelector('audio').ended")
    assert page.evaluate("[player.durations(), player.heard()]") == [[1, 3], [[[0, 1]], [[1, 2]]]]
    expect(page.get_by_text("the machine's evidence")).to_be_hidden()
    page.get_by_role("button", name="Play Recording A").click()
    page.wait_for_function("() => document.querySelector('audio').currentTime < 1")


def test_a_dropped_connection_heals_and_a_refusal_is_told(open_pair, ladder):
    page = open_pair()
    urls = [f"/side/{ladder(3).pk}", "/side/0"]
    page.context.set_offline(True)
    page.evaluate("urls => player.load(urls)", urls)
    page.keyboard.press("a")
    expect(page.get_by_text("Reconnecting")).to_have_count(2)
    page.context.set_offline(False)
    wait_past(page, 0, 0.1)
    expect(page.get_by_role("group", name="Recording B")).to_contain_text("No longer available")
    expect(page.get_by_text("Reconnecting")).to_have_count(0)


def test_on_a_phone_with_evidence(open_pair):
    page = open_pair(**PHONE)
    page.touchscreen.tap(*point_at(page.get_by_role("slider", name="Recording B"), 0.5))
    wait_past(page, 1, 10.1)
    assert page.evaluate("player.heard()")[1][0][0] == pytest.approx(10, abs=0.1)
    page.evaluate("player.mark([[{start: 0, end: 5, llr: 1}, {start: 65, end: 70, llr: 3}], []])")
    expect(page.get_by_text("The most support for the same speaker is from 1:05 to 1:10.")).to_be_attached()
    assert_usable(page)
