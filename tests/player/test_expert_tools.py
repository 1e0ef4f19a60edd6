import re

import pytest
from playwright.sync_api import expect

from tests.player.probes import PHONE, assert_usable, point_at, positions, wait_past


def wait_until_drawn(page):
    expect(page.locator(".side-plot[aria-busy=false]")).to_have_count(2, timeout=30_000)


def test_zooming_looping_and_filtering(open_pair, ladder):
    page = open_pair("?expert")
    side = page.get_by_role("group", name="Recording B")
    scope = side.locator(".side-scope")
    wait_until_drawn(page)
    expect(page.get_by_text(re.compile("Recording B: median pitch 3"))).to_be_visible(timeout=30_000)

    page.mouse.click(*point_at(scope, 0.125))
    for key in "++":
        page.keyboard.press(key)
    wait_until_drawn(page)
    page.mouse.move(*point_at(scope, 0.5))
    expect(side).to_contain_text(re.compile(r"0:02\.[45]\d\d · \d+ Hz · pitch 240 Hz"))

    page.mouse.down()
    page.mouse.move(*point_at(scope, 0.7))
    page.mouse.up()
    start, end = page.evaluate("player.sides[1].stream.loop")
    assert (start, end) == pytest.approx((2.5, 2.94), abs=0.05)
    page.evaluate("window.turns = 0; document.querySelectorAll('audio')[1].onseeked = () => turns++")
    page.wait_for_function("() => turns >= 2")

    with page.expect_response(lambda reply: reply.status == 206 and "band=telephone" in reply.url):
        page.keyboard.press("t")
    page.evaluate("turns = 0")
    page.wait_for_function("() => turns >= 2")
    # On a busy machine the record can come in several stretches, so these are added up.
    heard = page.evaluate("player.heard()")[1]
    assert sum(min(last, start) - first for first, last in heard if first < start) < 0.25, heard
    in_loop = sum(max(0, min(last, end) - max(first, start)) for first, last in heard)
    assert in_loop >= end - start - 0.1, heard
    assert positions(page)[0] == 0

    page.keyboard.press("l")
    wait_past(page, 1, end + 0.2)
    page.evaluate("urls => player.load(urls)", [f"/side/{ladder(seconds).pk}" for seconds in (2, 3)])
    expect(side).to_contain_text("Showing 0:00.00 to 0:03.00")
    wait_until_drawn(page)
    assert "band=telephone" in page.evaluate("document.querySelector('audio').src")


def test_on_a_phone_a_loop_is_set_by_buttons(open_pair):
    page = open_pair("?expert", **PHONE)
    side = page.get_by_role("group", name="Recording A")
    for across, button in (0.2, "Start loop"), (0.4, "End loop"):
        page.touchscreen.tap(*point_at(side.locator(".side-scope"), across))
        side.get_by_role("button", name=button).tap()
    assert page.evaluate("player.sides[0].stream.loop") == pytest.approx([20, 40], abs=0.4)
    side.get_by_role("button", name="Pause").tap()
    side.get_by_role("button", name="Fit").tap()
    assert side.locator(".side-region").bounding_box()["width"] > 250
    wait_until_drawn(page)
    assert_usable(page)
