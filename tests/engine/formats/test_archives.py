import io
import tarfile
import zipfile

import pytest

from engine import limits
from engine.errors import InputError
from engine.formats.archives import unpack
from engine.formats.files import AudioFiles

both_kinds = pytest.mark.parametrize("kind", ["zip", "tar.gz"])


def pack(path, files):
    """Content that is text makes a link to it."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = (0o120777 if isinstance(content, str) else 0o100644) << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
        return path
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


@both_kinds
def test_files_come_out_whole_and_litter_stays_in(tmp_path, kind):
    files = {"é/a.wav": b"1", "b\\c.wav": b"2", "__MACOSX/._a.wav": b"3", ".DS_Store": b"4"}
    unpack(pack(tmp_path / f"a.{kind}", files), tmp_path / "out")
    found = {
        path.relative_to(tmp_path / "out").as_posix(): path.read_bytes()
        for path in (tmp_path / "out").rglob("*.*")
    }
    assert found == {"é/a.wav": b"1", "b/c.wav": b"2"}


@both_kinds
def test_nothing_reaches_outside(tmp_path, kind):
    files = {"../up": b"1", f"{tmp_path}/absolute": b"2", "a\\..\\..\\back": b"3", "link": str(tmp_path)}
    with pytest.raises(InputError) as error:
        unpack(pack(tmp_path / f"a.{kind}", files | {"link/through": b"4"}), tmp_path / "out")
    assert len(error.value.problems) == 4
    assert {path.name for path in tmp_path.iterdir()} == {f"a.{kind}", "out"}


@both_kinds
def test_too_much_expansion_is_refused_before_it_is_written(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(limits, "TABLE_BYTES", 100_000)
    with pytest.raises(InputError, match="200 times its own size"):
        unpack(pack(tmp_path / f"a.{kind}", {"zeros": bytes(2_000_000)}), tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


@both_kinds
def test_too_many_files_are_refused(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(limits, "ARCHIVE_FILES", 3)
    with pytest.raises(InputError, match="limit of 3 files"):
        unpack(pack(tmp_path / f"a.{kind}", dict.fromkeys("abcd", b"")), tmp_path / "out")


@pytest.mark.parametrize(("kind", "kept"), [("zip", 100), ("tar.gz", 60), ("tar", 1024)])
def test_a_cut_archive_is_refused(tmp_path, kind, kept):
    path = pack(tmp_path / f"a.{kind}", {"a": b"1", "b": b"2"})
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="cut short"):
        unpack(path, tmp_path / "out")


def test_confined_paths_follow_no_link_out(tmp_path):
    (root := tmp_path / "upload").mkdir()
    (tmp_path / "private.wav").touch()
    (root / "link.wav").symlink_to(tmp_path / "private.wav")
    for written in ("link.wav", "../private.wav"):
        assert AudioFiles(root).find(written, root).exists()
        with pytest.raises(ValueError, match="not among the uploaded"):
            AudioFiles(root, confined=True).find(written, root)
