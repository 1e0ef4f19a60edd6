"""Damaged files give an import or a list of problems, and never an exception."""

import io
import os
import random
import tarfile
from contextlib import suppress

import openpyxl
import pytest

from engine.errors import InputError
from hasr.corpus.models import Collection
from hasr.trials.importing.choices import DOUBTS, Choices
from tests.trials.browsing import TRIALS, audio, import_path, zipped

ROUNDS = int(os.environ.get("HASR_FUZZ_ROUNDS", 25))
SPLINTERS = [
    b'"',
    b",",
    b";",
    b"\t",
    b" ",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"+",
    b":b",
    b"|",
    b"-",
    b"#",
    b"../",
]
SPLINTERS += [b"nan", b"1e999", b"9" * 30, b"same", b"enrol", b"x" * 300, "²İ".encode()]


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for line in TRIALS.split():
        book.active.append(line.split(","))
    book.save(file)
    return file.getvalue()


def tarred():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        entry = tarfile.TarInfo("é.csv")
        entry.size = len(TRIALS)
        archive.addfile(entry, io.BytesIO(TRIALS.encode()))
    return file.getvalue()[:3072]


CORPUS = (
    "recording,path,speaker,sex,channel,start,end,date\nr,a.wav,s,f,A,0.1,0.5,13/1/2020\nq,b.wav,t,m,,,,\n"
)
KALDI = {
    "wav.scp": "r sph2pipe -c 1 a.wav |\n",
    "segments": "u r 0 0.5\n",
    "utt2spk": "u s\n",
    "spk2gender": "s f\n",
}
NIST = {"a.trn": "1 f a.sph:A,b.sph:A\n", "a.ndx": "1 f c.sph:A\n", "a.key": "1,c,a,target,Y,N\n"}
SAMPLES = {
    "table": ("set", {"t.csv": TRIALS}),
    "workbook": ("set", {"t.xlsx": workbook()}),
    "nist": ("set", NIST),
    "alize": ("set", {"t.ndx": "a b c\nb c\n"}),
    "recordings": ("collection", {"r.csv": CORPUS}),
    "kaldi": ("collection", KALDI),
    "ratings": (
        "scores",
        {"s.csv": "judge;trial;enrol;test;score;dec;key\nj;1;a;b;1,5;t;1\nk;1;a;b;-2;f;1\nk;2;a;c;;;0"},
    ),
    "submission": ("scores", {"s": "1conv4w n 1conv4w m 1 c a t 2.7\n1conv4w n 1conv4w m 2 c b f -1\n"}),
    "zip": ("set", {"t.zip": zipped({"é/t.csv": TRIALS})}),
    "tar": ("set", {"t.tar": tarred()}),
}


def damaged(data, chance):
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(data) + 1)
        splinter = chance.choice([*SPLINTERS, b"", chance.randbytes(1), data[start // 2 : start]])
        data = data[:start] + splinter + data[start + chance.choice([0, len(splinter), 5]) :]
    return data


@pytest.mark.parametrize("sample", SAMPLES)
def test_damage_gives_an_import_or_problems(db, tmp_path, sample):
    kind, files = SAMPLES[sample]
    files = {
        name: content.encode() if isinstance(content, str) else content for name, content in files.items()
    }
    for name, content in (audio() | files).items():
        (tmp_path / name).write_bytes(content)
    path = tmp_path / min(files) if sample in ("zip", "tar") else tmp_path
    choices, chance = Choices(accept=list(DOUBTS)), random.Random(sample)
    import_path(kind, path, choices)
    for _ in range(ROUNDS):
        name = chance.choice(sorted(files))
        (tmp_path / name).write_bytes(damaged(files[name], chance))
        with suppress(InputError):
            import_path(kind, path, choices)
        (tmp_path / name).write_bytes(files[name])
    assert not Collection.including_unready.filter(ready=False).exists()
