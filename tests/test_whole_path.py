"""Upload, listen, score and compare, in Chromium against a real server and worker, on both stacks."""

import csv
import io
import time
import zipfile

import pytest
import soundfile
from playwright.sync_api import expect

from benchmarks.site import Site
from engine.audio.decoding import read_sound
from engine.formats.recordings import read_recordings
from tests.shared import SHARED, needs_shared

PATIENCE_MS = 90_000
SECONDS = 20


@pytest.fixture(params=["sqlite", "postgres and redis"])
def site(request, tmp_path):
    environment = {} if request.param == "sqlite" else request.getfixturevalue("postgres_stack")
    with Site(tmp_path / "data", environment) as running:
        yield running


def write_upload(path):
    """Two same-speaker and two different-speaker trials of real speech. Gives what must stay secret."""
    sessions = {}
    for one in read_recordings(SHARED / "speech/evaluation/recordings.csv"):
        if one.end is None:
            sessions.setdefault(one.speaker, {}).setdefault(one.session, {})[one.source] = one
    first, second = [list(each.values()) for each in sessions.values() if len(each) > 1][:2]
    trials = [(first, first), (second, second), (first, second), (second, first)]
    rows = [(a[0]["mic"], b[1]["phone"], "same" if a is b else "different") for a, b in trials]
    recordings = {one.name: one for row in rows for one in row[:2]}
    with zipfile.ZipFile(path, "w") as archive:
        for name, recording in recordings.items():
            sound, file = read_sound(recording), io.BytesIO()
            soundfile.write(file, sound.samples[: SECONDS * sound.rate], sound.rate, format="FLAC")
            archive.writestr(f"audio/{name}.flac", file.getvalue())
        lines = [f"audio/{a.name}.flac,audio/{b.name}.flac,{answer}" for a, b, answer in rows]
        archive.writestr("trials.csv", "\n".join(["enrol,test,answer", *lines]))
    return list(recordings)


@needs_shared
def test_the_whole_evaluation(site, new_page, tmp_path):
    file_names = write_upload(tmp_path / "Pilot.zip")
    admin = new_page()
    admin.set_default_timeout(PATIENCE_MS)
    admin.goto(site.url)
    admin.get_by_label("Username").fill("admin")
    admin.get_by_label("Password").fill(site.password)
    admin.get_by_role("button", name="Sign in").click()

    admin.locator('a[href="/sets/new/"]').first.click()
    admin.get_by_label("Files").set_input_files(tmp_path / "Pilot.zip")
    admin.get_by_role("button", name="Upload").click()
    admin.get_by_role("button", name="Import", exact=True).click()
    admin.get_by_role("link", name="Open a study").wait_for()
    set_page = admin.url

    admin.get_by_role("link", name="Open a study").click()
    admin.get_by_role("button", name="Open the study").click()
    link = admin.locator(".copy").inner_text()

    listener, seen = new_page(), []
    listener.set_default_timeout(PATIENCE_MS)
    listener.on("response", lambda response: seen.append(f"{response.url} {response.headers}"))
    listener.goto(link)
    listener.get_by_role("button", name="Start").click()
    for number in range(1, 5):
        listener.get_by_role("heading", name=f"Pair {number} of 4").wait_for()
        if number == 3:
            listener.reload()
        for side, name in enumerate("AB"):
            listener.get_by_role("button", name=f"Recording {name}").wait_for()
            if listener.get_by_role("button", name=f"Play Recording {name}").count():
                listener.keyboard.press(name.lower())
            player = listener.locator("pair-player")
            deadline = time.monotonic() + PATIENCE_MS / 1000
            while player.evaluate(f"player => player.heardSeconds()[{side}]") < 2.1:
                assert time.monotonic() < deadline
                listener.wait_for_timeout(100)
        seen.append(listener.content())
        for key in ("s", "4", "Enter"):
            listener.keyboard.press(key)
    listener.get_by_role("heading", name="Thank you").wait_for()
    assert not [name for name in file_names if name in "".join(seen)]

    admin.goto(set_page)
    admin.get_by_role("link", name="Start a run").click()
    admin.get_by_role("button", name="Start the run").click()
    admin.get_by_role("link", name="See the report").click()
    expect(admin.locator("main")).to_contain_text("eigenchannel (starter)", timeout=PATIENCE_MS)
    expect(admin.locator("main figure").first).to_be_visible(timeout=PATIENCE_MS)

    with admin.expect_download() as download:
        admin.locator('a[href*="judgements.csv"]').first.click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    people = [row for row in rows if row["judge"].startswith("Listener")]
    assert sorted((row["answer"], row["decision"], float(row["score"])) for row in people) == [
        *[("different", "same", 3.5)] * 2,
        *[("same", "same", 3.5)] * 2,
    ]
    machine = {
        answer: [float(row["score"]) for row in rows if row not in people and row["answer"] == answer]
        for answer in ("same", "different")
    }
    assert [len(scores) for scores in machine.values()] == [2, 2]
    assert min(machine["same"]) > max(machine["different"])
