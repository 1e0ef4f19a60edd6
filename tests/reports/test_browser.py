from playwright.sync_api import expect


def test_a_researcher_filters_downloads_and_follows_a_bar(live_server, new_page, researcher, judged):
    page = new_page(researcher, viewport={"width": 390, "height": 800})
    page.route("**/views/hardest/*", lambda route: route.fulfill(status=429), times=1)
    page.route("**/views/subsets/*", lambda route: route.abort(), times=1)
    page.goto(f"{live_server.url}/reports/{judged.pk}/")
    expect(page.locator("#hardest")).to_contain_text("Trial pair2", timeout=30_000)  # it asked again
    expect(page.locator("#subsets")).to_contain_text("could not be loaded")
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.get_by_label("Condition").select_option("sex==m")
    page.get_by_role("button", name="Apply").first.click()
    expect(page.locator(".answer")).to_contain_text("on 2 shared trials")
    with page.expect_download() as download:
        page.get_by_label("Each trial as CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + 2

    page.wait_for_load_state("networkidle")
    page.locator("#trials svg a").first.click()
    expect(page.get_by_role("heading", name="Trial pair2")).to_be_visible()
    page.get_by_role("link", name="Ann").click()
    expect(page.locator("#confidence")).to_contain_text("Ann: 0.0% correct when least sure", timeout=30_000)
    page.wait_for_load_state("networkidle")
