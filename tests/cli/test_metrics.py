import json

import pytest

from hasr.cli import main
from tests.shared import SHARED, needs_shared


@pytest.fixture
def metrics(capsys):
    def run(*arguments):
        main(["metrics", *map(str, arguments), "--json"])
        return json.loads(capsys.readouterr().out)

    return run


def written(path, *lines):
    path.write_text("\n".join(lines) + "\n")
    return path


def counts(found):
    return [found[name] for name in ("misses", "same", "false_alarms", "different")]


@needs_shared
def test_a_real_submission_gives_its_published_figures(metrics):
    found = metrics(SHARED / "reference/scores/ru.2009.table.gz")
    assert counts(found) == [378, 15_252, 2_055, 9_600]
    figures = (
        found["act_dcf"]["sre08"],
        found["min_dcf"]["sre08"],
        found["eer"],
        found["cllr"],
        found["min_cllr"],
    )
    assert figures == pytest.approx((0.358779, 0.345931, 0.077385, 0.289853, 0.271323), abs=1e-6)


@needs_shared
def test_real_listeners_are_measured_pooled_and_alone(metrics):
    found = metrics(SHARED / "reference/listeners/vandijk2013_sre10_listeners.csv", "--raw")
    assert counts(found) == [210, 640, 134, 640]
    assert (found["eer"], found["min_cllr"]) == pytest.approx((0.264808, 0.795699), abs=1e-6)
    assert found["cllr"] is None
    assert len(found["judges"]) == 40
    assert sum(judge["misses"] for judge in found["judges"].values()) == 210


def test_scores_are_joined_to_the_key_by_ids(metrics, tmp_path):
    scores = written(tmp_path / "scores.csv", "enrol,test,score", "a,x,0", "b,y,-1", "a,y,3", "b,x,")
    key = written(tmp_path / "key", "b x nontarget", "a y nontarget", "b y target", "a x target")
    found = metrics(scores, "--key", key, "--cost", 1, 1, 0.5)
    assert (counts(found), found["undecided"]) == ([1, 2, 1, 1], 1)
    assert found["act_dcf"]["own"] == 1.5


def test_counts_follow_each_judges_decisions_but_actual_dcf_follows_scores(metrics, tmp_path):
    rows = ["a,x,9,different,same,stubborn", "b,x,-9,same,different,stubborn"]
    rows += ["a,x,9,,same,silent", "b,x,-9,,different,silent"]
    found = metrics(written(tmp_path / "s.csv", "enrol,test,score,decision,answer,judge", *rows))
    assert counts(found["judges"]["stubborn"]) == [1, 1, 1, 1]
    assert counts(found["judges"]["silent"]) == [0, 1, 0, 1]
    assert found["act_dcf"] == {"sre08": 0, "sre10": 0}


def test_undefined_figures_say_so(metrics, tmp_path, capsys):
    scores = written(tmp_path / "s.csv", "enrol,test,score,answer", "a,x,1,same", "b,y,-1,same")
    found = metrics(scores)
    assert (found["miss_rate"], found["eer"], found["min_dcf"]["sre10"]) == (0.5, None, None)
    main(["metrics", str(scores)])
    assert "EER (convex hull)   undefined" in capsys.readouterr().out


def test_reversed_scores_are_pointed_out(metrics, tmp_path):
    rows = [f"e{n},t{n},{n - 6},{'same' if n < 6 else 'different'}" for n in range(12)]
    scores = written(tmp_path / "s.csv", "enrol,test,score,answer", *rows)
    assert "look reversed" in metrics(scores)["notes"][0]
    assert metrics(scores, "--reverse")["eer"] == 0


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["enrol,test,score", "a,x,1"], "s.csv: has no answer column"),
        (["enrol,test,score,answer", "a,x,1,same", "a,y,high,same"], "s.csv, row 3"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(metrics, tmp_path, rows, message):
    with pytest.raises(SystemExit, match=message):
        metrics(written(tmp_path / "s.csv", *rows))


def test_a_decision_without_a_score_is_counted_and_noted(metrics, tmp_path):
    rows = "a,b,2,same,same", "a,c,,same,different", "a,d,-1,different,different"
    found = metrics(written(tmp_path / "s.csv", "enrol,test,score,decision,answer", *rows))
    assert (counts(found), found["eer"]) == ([0, 1, 1, 2], 0)
    assert found["notes"] == ["Decisions without a score, left out of EER, AUC, Cllr and costs: 1."]
