"""Finding what an id names, when two files of one release spell it differently."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

_AUDIO_SUFFIX = re.compile(
    r"\.(wave?|w64|rf64|flac|mp3|og[ga]|opus|m4a|mp4|aac|amr|awb|3gp|webm|sph|nist|wv[12]|aif[fc]?|au|caf)$",
    re.IGNORECASE,
)


class Names:
    """Known names. An id finds one exactly, or else whatever its case, extension or leading folders."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = set(names)
        self._shortened_from: dict[str, str] = {}

    def find(self, wanted: str) -> list[str]:
        """The names that `wanted` could mean: one if all is well."""
        if wanted in self._exact:
            return [wanted]
        whole, by_ending = self._indexes
        for spelling in dict.fromkeys([_folded(wanted), without_extension(_folded(wanted))]):
            if found := whole.get(spelling) or by_ending.get(spelling):
                return sorted(found)
            # One path must end with the whole of the other: a/1.wav is never b/1.wav.
            for ending in _endings(spelling):
                if found := whole.get(ending):
                    # Nor can a/1.wav and b/1.wav both be 1.wav.
                    folders = spelling.removesuffix(ending)
                    return (
                        sorted(found)
                        if self._shortened_from.setdefault(min(found), folders) == folders
                        else []
                    )
        return []

    @cached_property
    def _indexes(self) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
        whole, by_ending = defaultdict(set), defaultdict(set)
        for name in self._exact:
            for spelling in {_folded(name), without_extension(_folded(name))}:
                whole[spelling].add(name)
                for ending in _endings(spelling):
                    by_ending[ending].add(name)
        return whole, by_ending


def split_channel(name: str) -> tuple[str, int | None]:
    """`call.sph:B` is the second channel of `call.sph`."""
    if name[-2:-1] == ":" and name[-1] in "abcdefghABCDEFGH":
        return name[:-2], ord(name[-1].lower()) - ord("a")
    return name, None


def with_channel(name: str, channel: int | None) -> str:
    return name if channel is None else f"{name}:{chr(ord('a') + channel)}"


def without_extension(name: str) -> str:
    file, channel = split_channel(name)
    return with_channel(file.rpartition(".")[0], channel) if is_audio(file) else name


def nist_segment(name: str) -> str:
    """`tel/rtxyz.sph:A` as `rtxyz:a`, since keys and submissions give neither folders nor extension."""
    file, channel = split_channel(name.rpartition("/")[2])
    return with_channel(without_extension(file), channel)


def is_audio(name: str) -> bool:
    return _AUDIO_SUFFIX.search(name) is not None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").removeprefix("./")


def _endings(path: str) -> list[str]:
    return [path[slash.end() :] for slash in re.finditer("/", path[:1024])]
