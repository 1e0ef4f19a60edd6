import gzip

import openpyxl
import pytest

from engine import limits
from engine.audio.origins import MEETS_ORIGIN
from engine.errors import InputError
from engine.formats.files import AudioFiles
from engine.formats.ids import Names
from engine.formats.joining import read_keyed_scores
from engine.formats.kaldi import read_kaldi_folder
from engine.formats.pairs import read_pairs
from engine.formats.problems import Problems
from engine.formats.recordings import read_recordings
from engine.formats.trials import read_scores, read_trials
from engine.recording import content_hash


@pytest.fixture
def saved(tmp_path):
    def save(content, name="list"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def problems(read, *arguments):
    with pytest.raises(InputError) as error:
        read(*arguments)
    return [(problem.row, problem.cause) for problem in error.value.problems]


@pytest.mark.parametrize(
    ("text", "format", "enrol", "test", "answer", "score"),
    [
        ("7001 f calls/abcde.sph:B", "sre08-ndx", "7001", "abcde:b", None, None),
        ("7001 f abcde B", "sre06-ndx", "7001", "abcde:b", None, None),
        ("7001,abcde,b,target,Y,N,N,N,N,N,N,N,N,Y", "sre10-key", "7001", "abcde:b", 1, None),
        ("3conv4w u 10sec4w f 7001 abcde b f -0.5", "sre-submission", "7001", "abcde:b", None, -0.5),
        (
            "modelid\tsegmentid\tside\ttargettype\n7001\tabcde\ta\tnontarget",
            "table",
            "7001",
            "abcde:a",
            0,
            None,
        ),
        ("ann call3 imp", "kaldi-trials", "ann", "call3", 0, None),
        ("ann call3 1e-3", "kaldi-scores", "ann", "call3", None, 0.001),
        ("0 p/q/1.wav r/s/2.wav", "voxceleb-trials", "p/q/1.wav", "r/s/2.wav", 0, None),
        ("-0.25 1.wav 2.wav", "voxceleb-scores", "1.wav", "2.wav", None, -0.25),
        ("F ann 0 call3 -1.5", "alize-res", "ann", "call3", None, -1.5),
    ],
)
def test_each_format_is_known_by_its_shape(saved, text, format, enrol, test, answer, score):
    found = (read_trials if score is None else read_scores)(saved(text))
    assert (found.format, found.enrol, found.test) == (format, [enrol], [test])
    assert [None if column is None else column[0] for column in (found.answer, found.score)] == [
        answer,
        score,
    ]


@pytest.mark.parametrize(
    ("text", "row", "cause"),
    [
        ("enrol,test,score\na,b,1,5\n", 2, "more cells"),
        ('enrol,test,score\na,b,"1,234"\n', 2, "decimal or thousands"),
        ("enrol,test,score\n\na,b,inf\n", 3, "finite"),
        ("enrol,test,score\na,,1\n", 2, "test is empty"),
        ('enrol,test,score\na,b,1\n"a,c,2\n', 3, "never closed"),
        ("enrol,test,score,score\na,b,1,2\n", None, "two columns"),
        ("enrol,test,score\n", None, "no rows"),
        (gzip.compress(b"enrol,test,score\na,b,1\n", mtime=0)[:-9], None, "cut short"),
    ],
)
def test_a_fault_is_named_with_its_row(saved, text, row, cause):
    [(found_row, found_cause)] = problems(read_scores, saved(text))
    assert found_row == row and cause in found_cause


def test_a_workbook_keeps_leading_zeros(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["enrol", "test"])
    book.active.append([7, 7])
    book.active["A2"].number_format = "000"
    book.save(tmp_path / "list.xlsx")
    found = read_trials(tmp_path / "list.xlsx")
    assert (found.enrol, found.test) == (["007"], ["7"])


def test_a_key_is_joined_by_id(saved):
    key = saved("a x target\na y nontarget\n", "key")
    assert read_keyed_scores(saved("A y.wav -1.5\na x 2.5\n"), key).answer.tolist() == [0, 1]
    found = problems(read_keyed_scores, saved("a x 2.5\na z 0.5\na x 2.5\n"), key)
    assert [row for row, _ in found] == [2, 2, 3]
    assert all(
        word in cause for word, (_, cause) in zip(["no score", "not in", "duplicate"], found, strict=True)
    )


def test_the_key_of_another_list_gets_one_message(saved):
    key = saved("a x target\na y nontarget\n", "key")
    [(_, cause)] = problems(read_keyed_scores, saved("b x 2.5\nb y 0.5\n"), key)
    assert "shares no trial" in cause


def test_names_match_loosely_but_never_wrongly():
    names = Names(["007", "a/1.wav", "b/1.wav", "Call.sph"])
    found = [names.find(wanted) for wanted in ("7", "call", "/old/a/1.wav", "c/1.wav", "1.wav")]
    assert found == [[], ["Call.sph"], ["a/1.wav"], [], ["a/1.wav", "b/1.wav"]]


def test_the_order_of_day_and_month_is_never_guessed(saved):
    saved("", "a.wav")
    table = "recording,path,date\nr1,a.wav,01/02/2024\n"
    assert "day or the month" in problems(read_recordings, saved(table))[0][1]
    assert read_recordings(saved(table + "r2,a.wav,13/02/2024\n"))[0].date.isoformat() == "2024-02-01"


def test_a_kaldi_pipe_gives_its_file_and_is_never_run(saved, tmp_path):
    audio, found = saved("", "b.sph"), Problems()
    scp = saved(
        f"u1 /opt/sph2pipe -c 2 b.sph |\nu2 touch {tmp_path}/ran.wav |\nu3 sox b.sph - speed 0.9 |",
        "wav.scp",
    )
    [recording] = read_kaldi_folder(scp, AudioFiles(tmp_path), found)
    assert (recording.path, recording.channel) == (audio, 1)
    assert [problem.row for problem in found.listed()] == [2, 3] and not (tmp_path / "ran.wav").exists()


@pytest.mark.parametrize("limit", ["TABLE_BYTES", "TABLE_ROWS", "TABLE_COLUMNS", "TABLE_CELLS"])
def test_a_table_past_a_limit_is_refused(saved, monkeypatch, limit):
    path = saved(gzip.compress(b"enrol,test,answer\n" + b"a,b,same\n" * 200))
    assert len(read_trials(path)) == 200
    monkeypatch.setattr(limits, limit, 2)
    assert "over the limit" in problems(read_trials, path)[0][1]


def test_a_derived_recording_cannot_meet_its_origin(saved):
    origin = content_hash(saved("speech", "a.wav"))
    saved("degraded", "b.wav"), saved("other speech", "c.wav")
    recordings = saved(f"recording,path,origin\na,a.wav,\nb,b.wav,{origin}\nc,c.wav,\n", "recordings.csv")
    assert problems(read_pairs, saved("enrol,test\nc,b\na,b\n"), recordings) == [(3, MEETS_ORIGIN)]
