"""Where the paths in a table lead."""

import os
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

from engine import limits
from engine.formats.ids import Names, is_audio
from engine.formats.problems import quoted


class AudioFiles:
    """The audio under a folder. When `confined`, as an upload is, no path reaches anything else."""

    def __init__(self, root: Path, *, confined: bool = False) -> None:
        self.root = root.resolve()
        self.confined = confined
        self._resolved = cache(Path.resolve)

    def find(self, written: str, *folders: Path) -> Path:
        """The file that a path means, starting from one of `folders`. A ValueError says why there is none."""
        for folder in folders:
            path = Path(os.path.normpath(self._resolved(folder) / written.replace("\\", "/")))
            if self._allowed(path):
                return path
        # Browsers drop folders from uploads, and lists keep the paths of the machine that they came from.
        found = self._names.find(written)
        if len(found) > 1:
            raise ValueError(f"could be {quoted(found[0])} or {quoted(found[1])}")
        if not found:
            raise ValueError(
                "is not among the uploaded files" if self.confined else "is not a file that exists"
            )
        return self.root / found[0]

    def name(self, path: Path) -> str:
        """A file as the user knows it."""
        path = path.absolute()
        inside = self.confined and path.is_relative_to(self.root)
        return path.relative_to(self.root).as_posix() if inside else str(path)

    @cached_property
    def everything(self) -> Sequence[str]:
        """Every visible file under the root, as a relative path."""
        names: list[str] = []
        for folder, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if not is_hidden(name)]
            inside = Path(folder).relative_to(self.root)
            names += [(inside / name).as_posix() for name in files if not is_hidden(name)]
            if len(names) > limits.ARCHIVE_FILES:
                break
        return sorted(names)

    @cached_property
    def audio(self) -> Sequence[str]:
        return [name for name in self.everything if is_audio(name) and self._allowed(self.root / name)]

    @cached_property
    def _names(self) -> Names:
        return Names(self.audio)

    def _allowed(self, path: Path) -> bool:
        if self.confined and not path.is_relative_to(self.root):
            return False
        # Unlike Path.is_file, this is simply false for a name that is too long.
        exists = os.path.isfile(path)  # noqa: PTH113
        return exists and (not self.confined or path.resolve().is_relative_to(self.root))


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")
