"""Whatever is written reads back the same, or is refused with a reason."""

import csv
import datetime
import gzip
import io
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.formats import enrolments
from engine.formats.files import AudioFiles
from engine.formats.layouts import LAYOUTS
from engine.formats.problems import Problems
from engine.formats.recordings import read_recordings, write_recordings
from engine.formats.trials import Reading, TrialList, read_scores, read_trials
from engine.formats.writing import write_trials
from engine.recording import Recording

IDS = st.builds("{}{}".format, st.sampled_from(["", "00", "spk", "a-b_"]), st.integers(2, 9999))
TEXT = (
    st.text(
        st.sampled_from("aZ07 ,;\t\"'=+-@#|\néß語") | st.characters(min_codepoint=33, max_codepoint=0x24F),
        max_size=8,
    )
    .map(lambda text: unicodedata.normalize("NFC", text).strip())
    .filter(bool)
)
SCORES = st.floats(allow_nan=False, allow_infinity=False)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("round") / "list"


@st.composite
def trial_lists(draw, ids):
    row = st.tuples(ids, ids, st.integers(0, 1), SCORES, st.integers(0, 1), ids)
    enrol, test, answer, score, decision, room = map(
        list, zip(*draw(st.lists(row, min_size=1, max_size=5)), strict=True)
    )
    return TrialList(
        enrol,
        test,
        np.int8(answer),
        score=np.array(score),
        decision=np.int8(decision),
        conditions={"room": room},
    )


def rows(trials, *fields):
    return sorted(zip(*(list(getattr(trials, field)) for field in fields), strict=True))


@given(trial_lists(TEXT))
def test_our_table_holds_any_text(file, trials):
    write_trials(file, trials)
    found, fields = read_scores(file), ("enrol", "test", "answer", "score", "decision")
    assert (rows(found, *fields), found.conditions) == (rows(trials, *fields), trials.conditions)
    with file.open(encoding="utf-8", newline="") as text:
        for cell in (cell for row in csv.reader(text) for cell in row if cell[0] in "=+-@"):
            float(cell)  # so a spreadsheet takes it for a number, and not a formula


@pytest.mark.parametrize("format", LAYOUTS)
@settings(max_examples=12)
@given(trial_lists(IDS), st.booleans())
def test_each_format_of_the_field(file, format, trials, named):
    fields = LAYOUTS[format].fields[: 3 if format == "kaldi-scores" else None]
    if {"side", "test:side"} & set(fields):
        trials = replace(trials, test=[f"{test}:{'ab'[i % 2]}" for i, test in enumerate(trials.test)])
    path = file.with_suffix(".ndx") if format.endswith("ndx") else file
    write_trials(path, trials, format)
    found = (read_scores if "score" in fields else read_trials)(path, Reading(format if named else ""))
    held = ["enrol", "test", *{"answer", "score", "decision"}.intersection(fields)]
    assert rows(found, *held) == rows(trials, *held)


@given(
    trial_lists(IDS),
    st.sampled_from([",", ";", "\t", "xlsx"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([[], [["Pilot, second round"], []]]),
    st.sampled_from([bytes, gzip.compress]),
)
def test_tables_as_people_save_them(file, trials, separator, encoding, title, pack):
    scores = [round(score % 9, 2) for score in trials.score.tolist()]
    written = [str(score).replace(".", ",") for score in scores] if separator == ";" else scores
    table = [*title, ["Enrol ", "TEST", "Score"], *zip(trials.enrol, trials.test, written, strict=True), []]
    if separator == "xlsx":
        book, saved = openpyxl.Workbook(), io.BytesIO()
        for row in table:
            book.active.append(row)
        book.save(saved)
        data = saved.getvalue()
    else:
        csv.writer(text := io.StringIO(), delimiter=separator).writerows(table)
        data = text.getvalue().encode(encoding)
    file.write_bytes(pack(data))
    found = read_scores(file)
    assert (found.enrol, found.test, found.score.tolist()) == (trials.enrol, trials.test, scores)
    assert found.row(0) == len(title) + 2


@given(
    st.lists(
        st.builds(
            Recording,
            name=TEXT,
            path=st.just(Path("a.wav")),
            channel=st.none() | st.integers(0, 7),
            start=st.none() | st.floats(0, 5),
            end=st.none() | st.floats(6, 9000),
            speaker=TEXT,
            sex=st.sampled_from(["", "f"]),
            date=st.none() | st.dates(datetime.date(1900, 1, 1)),
            attributes=st.fixed_dictionaries({"room": TEXT}),
        ),
        min_size=1,
        max_size=4,
        unique_by=lambda recording: recording.name,
    )
)
def test_a_recordings_table(file, recordings):
    (audio := file.with_name("a.wav")).touch()
    write_recordings(file, recordings)
    assert [vars(each) for each in read_recordings(file)] == [vars(r) | {"path": audio} for r in recordings]


@pytest.mark.parametrize("format", enrolments.FORMATS)
@settings(max_examples=12)
@given(
    st.dictionaries(
        IDS, st.lists(IDS.map("{}:b".format), min_size=1, max_size=3, unique=True), min_size=1, max_size=3
    )
)
def test_enrolment_lists(file, format, models):
    path, problems = file.with_suffix(".trn" if format.endswith("trn") else ".tsv"), Problems()
    path.write_text(enrolments.enrolments_as_text(models, {}, format))
    assert enrolments.read_enrolments(path, AudioFiles(path.parent), problems) == models and not problems
