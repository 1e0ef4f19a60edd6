import re
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import replace
from urllib.request import urlopen

import pytest

from benchmarks.site import Site
from engine.formats.recordings import write_recordings
from hasr.cli import demo_command, main
from hasr.demo import sets, showing
from hasr.listening.models import Study
from hasr.trials.models import Judge
from tests.selection.corpora import make_corpus


@contextmanager
def running_demo(site):
    """Gives what it printed."""
    command = [sys.executable, "-m", "hasr", "demo", "--port", str(site.port)]
    with subprocess.Popen(command, env=site.environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                printed += (line := demo.stdout.readline())
                assert line, "the demo stopped"
            yield printed
        finally:
            demo.terminate()


def test_the_demo_serves_twice_and_leaves_the_real_installation_alone(tmp_path):
    real_database = tmp_path / "real.sqlite3"
    site = Site(tmp_path / "real", {"DATABASE_URL": f"sqlite:///{real_database}"}, with_admin=False)
    with running_demo(site) as first:
        assert urlopen(re.search(r"http\S+/listen/\S+", first)[0]).status == 200
        again = subprocess.run(
            [sys.executable, "-m", "hasr", "demo", "--fresh"], env=site.environment, capture_output=True
        )
        assert b"already running" in again.stderr
    with running_demo(site) as second:
        assert re.findall(r"http\S+", second) == re.findall(r"http\S+", first)
        assert re.search(r"password (\S+)", second)[1] != re.search(r"password (\S+)", first)[1]
    assert [path.name for path in tmp_path.iterdir()] == ["real-demo"]
    with closing(sqlite3.connect(tmp_path / "real-demo/synthetic/hasr.sqlite3")) as database:
        judges = database.execute(
            "SELECT name, kind, simulated, COUNT(said_same) FROM trials_judge AS judge "
            "JOIN trials_judgement ON judge_id = judge.id GROUP BY judge.id"
        ).fetchall()
    assert {name for name, kind, *_ in judges if kind == "machine"} == {
        f"{n} (starter)" for n in ("eigenchannel", "uws-smm")
    }
    assert {tuple(rest) for _, *rest in judges} == {("machine", 0, 15), ("listener", 1, 15)}


def test_with_speech_it_selects_a_nested_set_and_claims_no_screening(db, tmp_path, run_jobs, monkeypatch):
    table = tmp_path / "recordings.csv"
    write_recordings(table, [each.for_engine() for each in make_corpus().recordings.all()])
    monkeypatch.setattr(sets, "PLAN", replace(sets.PLAN, same=2, different=2, small=2))
    for module in (sets, showing):
        monkeypatch.setattr(module, "wait_for", lambda *_: run_jobs())
    showing.fill(table, lambda *_: None)
    heard = Study.objects.first().trial_set
    assert (heard.size, heard.root.size) == (2, 4)
    sources = {(trial.enrol_recordings()[0].source, trial.test.source) for trial in heard.root.trials()}
    assert sources == {("mic", "phone")}
    assert heard.provenance["screening"] == "Nobody screened these trials by ear"
    assert [judge.name for judge in Judge.objects.filter(chose_trials=True)] == ["uws-smm (starter)"]


def test_it_says_what_is_missing(tmp_path, monkeypatch):
    with pytest.raises(SystemExit, match=r"no evaluation/recordings\.csv"):
        main(["demo", "--speech", str(tmp_path)])
    monkeypatch.setattr(demo_command, "find_spec", lambda name: None)
    with pytest.raises(SystemExit, match=r"\[demo\]"):
        main(["demo"])
