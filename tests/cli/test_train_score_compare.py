import csv
import json

import numpy as np
import pytest

from engine.evaluation.metrics import measure_scores
from engine.formats.recordings import write_recordings
from hasr.cli import main
from tests.engine.systems.networks import tiny_network
from tests.engine.systems.speakers import RATE, recorded, speech, written
from tests.shared import SHARED, needs_shared

EVALUATION = SHARED / "speech" / "evaluation"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HASR_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_trained_model_scores_a_list_and_a_pair(tmp_path, capsys):
    write_recordings(
        tmp_path / "background.csv", [recorded(tmp_path, s, i) for s in range(10) for i in (0, 1)]
    )
    command = "train uws3 --condition 1conv4w-1conv4w --set components=8 --background background.csv --out m"
    main([*command.split(), "--set", "scenes=8"])
    assert "System: uws-smm-bilateral" in capsys.readouterr().out

    written(tmp_path, "a", speech(102, 0, 8))
    written(tmp_path, "b", np.column_stack([speech(100, 1, 8), speech(102, 1, 8)]))
    written(tmp_path, "quiet", np.zeros(RATE))
    (tmp_path / "trials.csv").write_text("enrol,test\na.wav,b.wav:B\na.wav,b.wav:A\na.wav,quiet.wav\n")
    main(["score", "m", "--trials", "trials.csv", "--out", "scores.csv"])
    scores = rows(tmp_path / "scores.csv")
    assert [row["decision"] for row in scores] == ["same", "different", ""]
    assert scores[2]["cause"].startswith("test: no speech")
    assert "Scored 2 of 3 trials" in capsys.readouterr().err
    description = (tmp_path / "scores.csv.description.txt").read_text()
    for fact in (
        "SET3",
        "10 speakers",
        "components=8,",
        "Threshold",
        "Processing memory",
        "No decision on 1",
    ):
        assert fact in description

    main(["compare", "a.wav", "b.wav:B", "--model", "m"])
    assert f"same\nLog likelihood ratio: {float(scores[0]['score']):.2f}" in capsys.readouterr().out
    main(["compare", "a.wav", "quiet.wav"])
    assert "No decision (test: no speech" in capsys.readouterr().out


def test_raw_scores_and_references_are_named_as_such(tmp_path, capsys):
    write_recordings(tmp_path / "reference.csv", [recorded(tmp_path, s, 0, seconds=4) for s in range(9)])
    for name, speaker, session in [("a", 100, 0), ("b", 100, 1), ("c", 102, 0)]:
        written(tmp_path, name, speech(speaker, session, 4))
    (tmp_path / "trials.csv").write_text("enrol,test,answer\na.wav,b.wav,same\na.wav,c.wav,different\n")
    main(["score", "uws-smm", "--trials", "trials.csv", "--out", "raw.csv", "--raw"])
    assert "decision" not in rows(tmp_path / "raw.csv")[0]
    capsys.readouterr()
    main(["metrics", "raw.csv", "--json"])
    measured = json.loads(capsys.readouterr().out)
    assert (measured["eer"], measured["cllr"], measured["false_alarm_rate"]) == (0, None, None)
    main(["compare", "a.wav", "b.wav", "--model", str(tiny_network(tmp_path / "tiny.onnx"))])
    assert "Raw score: 0." in capsys.readouterr().out
    main(["score", "uws-smm", "--trials", "trials.csv", "--out", "s.csv", "--reference", "reference.csv"])
    assert "against 9 unlabelled recordings" in (tmp_path / "s.csv.description.txt").read_text()
    main(["compare", "a.wav", "a.wav", "--reference", "reference.csv"])
    said = capsys.readouterr().out
    assert "Note: the same audio is on both sides" in said
    assert "against 9 unlabelled recordings" in said
    assert "times as likely" not in said


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train smm", "choose from .*uws-smm"),
        ("train UWS1", "needs --condition"),
        ("train UWS3 --condition 3conv2w-1conv2w", "has only UWS1"),
        ("train cst", "needs --background and --out"),
        ("train cst --background trials.csv --out trials.csv", "would overwrite"),
        ("score nothing --trials trials.csv", "no such model"),
        ("score uws-smm --trials trials.csv --out trials.csv", "would overwrite"),
        ("score uws-smm --trials trials.csv --out absent/scores.csv", "folder that exists"),
        ("compare a.wav a.wav --model campplus", "hasr get campplus"),
        ("compare a.wav a.wav --reference absent.csv", "absent.csv"),
        ("get campplus --from a.wav", "not a whole ONNX model"),
        ("get campplus --from absent.onnx", "absent.onnx: there is no such file"),
        ("compare a.wav absent.wav", "absent.wav: there is no such file"),
    ],
)
def test_a_mistake_ends_with_its_cause(command, message, tmp_path):
    written(tmp_path, "a", speech(100, 0, 2))
    (tmp_path / "trials.csv").write_text("enrol,test\na.wav,a.wav\n")
    with pytest.raises(SystemExit, match=message):
        main(command.split())


@needs_shared
def test_the_starter_recognises_real_speakers_across_sources(tmp_path, capsys):
    """Guards the starter against changes to the features that it was trained on."""
    trials = rows(EVALUATION / "trials-mic-phone.csv")
    enrolled = list(dict.fromkeys(row["enrol"] for row in trials if row["answer"] == "same"))[:14]
    tested = [name.replace("mic", "phone") for name in enrolled]
    lines = [",".join(row.values()) for row in trials if row["enrol"] in enrolled and row["test"] in tested]
    (tmp_path / "trials.csv").write_text("\n".join(["enrol,test,answer", *lines]))
    main(
        [
            "score",
            "uws-smm",
            "--recordings",
            str(EVALUATION / "recordings.csv"),
            "--trials",
            "trials.csv",
            "--out",
            "s.csv",
        ]
    )
    scores = rows(tmp_path / "s.csv")
    measures = measure_scores(
        [float(row["score"]) for row in scores], [row["answer"] == "same" for row in scores]
    )
    assert measures.eer < 0.15
    assert measures.cllr < 0.6
    assert "trained on read speech" in capsys.readouterr().err
