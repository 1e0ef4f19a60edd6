"""Unpacking zip and tar archives within limits, and never outside the folder given."""

import io
import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from engine import limits
from engine.errors import InputError
from engine.formats.files import is_hidden
from engine.formats.problems import Problems, quoted
from engine.progress import Progress, silent

_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, NotImplementedError)
_DEEPEST = 40
_TOO_MANY = "is over the limit of {:,} files"


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    open: Callable[[], Any]
    fault: str = ""


def archive_stem(name: str) -> str | None:
    """An archive's name without its extension, or None if the name is not an archive's."""
    return name[: match.start()] if (match := _SUFFIX.search(name)) else None


def unpack(archive: Path, folder: Path, progress: Progress = silent) -> None:
    """Unpack into a new folder."""
    folder.mkdir(parents=True)
    size = archive.stat().st_size
    allowed = min(limits.ARCHIVE_BYTES, max(limits.TABLE_BYTES, limits.ARCHIVE_EXPANSION * size))
    problems = Problems()
    with _Packed(archive) as file:
        listing = _zip_members if archive.suffix.lower() == ".zip" else _tar_members
        try:
            for member in listing(file, _Budget(archive.name, allowed, shutil.disk_usage(folder).free)):
                progress(file.tell() / size, f"Unpacking {archive.name}")
                if fault := _write(member, folder):
                    problems.add(f"{quoted(member.name)} {fault}", archive.name)
        except (*_DAMAGE, ValueError, OSError) as error:
            if getattr(error, "errno", None) not in (None, 22):  # the disk's fault, and not the archive's
                raise
            problems.add("is damaged, cut short, or not a zip or tar archive", archive.name)
    problems.raise_any()


@dataclass
class _Budget:
    file: str
    allowed: int
    free: int
    size: int = 0
    count: int = 0

    def spend(self, size: int) -> None:
        self.size, self.count = self.size + max(size, 0), self.count + 1
        if self.count > limits.ARCHIVE_FILES:
            raise InputError(_TOO_MANY.format(limits.ARCHIVE_FILES), self.file)
        if self.size > self.allowed:
            limit = (
                f"{limits.ARCHIVE_BYTES // limits.GB} GB, or {limits.ARCHIVE_EXPANSION} times its own size"
            )
            raise InputError(f"unpacks to over the limit of {limit}", self.file)
        if self.size > self.free:
            raise InputError("unpacks to more than the server's disk has room for", self.file)


class _Packed(io.FileIO):
    """zipfile reads its directory in one piece, and makes an object of every entry before it can be asked."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size) if (size or 0) <= limits.TABLE_BYTES else None
        if data is None or (len(data) > limits.MB and data.count(b"PK\1\2") > limits.ARCHIVE_FILES):
            raise InputError(_TOO_MANY.format(limits.ARCHIVE_FILES), Path(str(self.name)).name)
        return data


def _zip_members(file: IO[bytes], budget: _Budget) -> Iterator[_Member]:
    archive = zipfile.ZipFile(file)
    for entry in archive.infolist():
        budget.spend(entry.file_size)
    for entry in archive.infolist():
        fault = ""
        if entry.flag_bits & 1:
            fault = "is protected by a password"
        elif entry.external_attr >> 28 == 0o12:
            fault = "is a link; pack the file itself"
        elif entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            fault = "is packed by an unusual method; make a plain zip or a tar archive"
        if not entry.filename.endswith(("/", "\\")):
            yield _Member(entry.filename, entry.file_size, partial(archive.open, entry), fault)


class _ModestHeader(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        # tarfile reads an extended header whole, however large it says it is.
        if self.type in (b"x", b"X", b"g", b"L", b"K") and self.size > limits.MB:
            raise tarfile.ReadError("the header is too large")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_members(file: IO[bytes], budget: _Budget) -> Iterator[_Member]:
    with tarfile.open(fileobj=file, tarinfo=_ModestHeader) as archive:
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # it would keep every header
            budget.spend(entry.size)
            if not entry.isdir():
                fault = "" if entry.isfile() else "is a link or a device; pack the file itself"
                yield _Member(entry.name, entry.size, partial(archive.extractfile, entry), fault)
        # tarfile takes a cut between two members for the end, so look for the real end mark.
        if not archive.fileobj.read(tarfile.BLOCKSIZE):
            raise EOFError


def _write(member: _Member, folder: Path) -> str:
    """Write one member, or say why not."""
    path = PurePosixPath(member.name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        return "lies outside the archive"
    if not path.parts or any(map(is_hidden, path.parts)):
        return ""
    if member.fault:
        return member.fault
    if not member.name.isprintable() and not member.name.replace("\xa0", " ").isprintable():
        return "has a name that is not readable text"
    if len(path.parts) > _DEEPEST or len(member.name) > 700 or max(len(p.encode()) for p in path.parts) > 255:
        return "has too long a name"
    try:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with member.open() as source, (folder / path).open("xb") as target:
            shutil.copyfileobj(source, target, limits.MB)
    except (FileExistsError, NotADirectoryError):
        return "is in the archive twice"
    return ""
