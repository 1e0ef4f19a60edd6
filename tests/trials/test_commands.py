import tarfile
from datetime import timedelta

import pytest
from django.utils import timezone

from hasr.cli import main
from hasr.corpus.models import Collection, Recording
from hasr.trials.models import TrialSet
from tests.trials.browsing import TRIALS, audio, import_path

pytestmark = pytest.mark.django_db


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def labels(*fields):
    return list(Recording.objects.order_by("name").values_list("name", *fields))


def test_a_folder_is_checked_imported_and_exported(tmp_path, capsys):
    folder = write(tmp_path / "pilot", audio() | {"trials.csv": TRIALS})
    main(["import", "set", str(folder), "--check"])
    assert "1 same, 1 different" in capsys.readouterr().out and not TrialSet.objects.exists()
    main(["import", "set", str(folder)])
    out = tmp_path / "key"
    main(["export", "key", "pilot", "--format", "voxceleb-trials", "--out", str(out)])
    with pytest.raises(SystemExit, match="no scores"):
        main(["export", "scores", "pilot", "--out", str(out)])
    assert out.read_text() == "1 a.wav b.wav\n0 a.wav c.wav\n"


def test_a_doubt_names_its_row_and_its_option(tmp_path):
    table = write(tmp_path, audio() | {"t.csv": TRIALS + "a.wav,b.wav,same\n"}) / "t.csv"
    with pytest.raises(SystemExit, match=r"(?s)t\.csv, row 4: .*duplicate of row 2.*--accept duplicates"):
        main(["import", "set", str(table)])
    main(["import", "set", str(table), "--accept", "duplicates"])
    assert TrialSet.objects.get().size == 3


def test_a_librispeech_archive(tmp_path):
    files = audio("dev/19/198/19-198-0000.wav", "dev/26/495/26-495-0001.wav")
    write(tmp_path / "in", files | {"SPEAKERS.TXT": ";ID |SEX| SUBSET\n19 | F | dev\n26 | M | dev\n"})
    with tarfile.open(tmp_path / "dev.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "in", "LibriSpeech")
    assert import_path("collection", tmp_path / "dev.tar.gz").name == "dev"
    expected = [("19-198-0000", "19", "f", "19-198"), ("26-495-0001", "26", "m", "26-495")]
    assert labels("speaker", "sex", "session") == expected


def test_one_folder_for_each_speaker(tmp_path):
    import_path("collection", write(tmp_path, audio("ann/mon/1.wav", "bea/1.wav")))
    assert labels("speaker", "session") == [("ann/mon/1.wav", "ann", "ann/mon"), ("bea/1.wav", "bea", "")]


def test_a_kaldi_recipe_enrols_speakers_on_their_utterances(tmp_path):
    files = audio("wav/a.wav", "wav/b.wav") | {
        "data/enroll/wav.scp": "ra sox wav/a.wav -t wav - |\n",
        "data/enroll/segments": "u1 ra 0 0.3\nu2 ra 0.3 0.6\n",
        "data/enroll/utt2spk": "u1 ann\nu2 ann\n",
        "data/enroll/spk2gender": "ann f\n",
        "data/test/wav.scp": "u3 wav/b.wav\n",
        "data/test/utt2spk": "u3 ann\n",
        "data/test/trials": "ann u3 target\n",
    }
    trial = import_path("set", write(tmp_path, files)).trials().get()
    assert [(r.name, r.sex, r.seconds) for r in trial.enrol_recordings()] == [
        ("u1", "f", 0.3),
        ("u2", "f", 0.3),
    ]
    assert trial.test.name == "u3"


def test_what_a_killed_command_left_is_removed_but_not_a_running_one(tmp_path):
    for token, age in (("command:killed", 3), ("command:running", 0)):
        Collection.objects.create(ready=False, staged_by=token, created=timezone.now() - timedelta(age))
    import_path("collection", write(tmp_path, audio("a.wav")))
    assert Collection.including_unready.get(ready=False).staged_by == "command:running"
