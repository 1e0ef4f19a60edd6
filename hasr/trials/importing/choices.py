from dataclasses import dataclass, field
from pathlib import Path

from engine.formats.archives import archive_stem
from engine.formats.trials import Reading

NONE = "none"

# What may be a mistake, and stops an import until the user accepts it: (what was found, the consent).
DOUBTS = {
    "duplicates": ("Duplicate rows", "Import them as repeats"),
    "contradictions": ("Answers that contradict other labels", "The key is right; import it"),
    "self": ("Trials that compare a recording with itself", "Import them as they are"),
    "unknown": ("Rows for trials that the set does not have", "Leave these rows out"),
    "missing": ("Trials that the file leaves out", "Leave them without a score, or in a key as not scored"),
    "reversed": ("The scores look reversed", "They are the right way round; import them as they are"),
    "no-audio": ("There is no audio", "Import the trials without audio, to compare uploaded scores on them"),
}

# Corpora that have no table.
FOLDER_LAYOUTS = {
    "librispeech": "LibriSpeech folders",
    "speakers": "One folder for each speaker",
    "files": "Audio files, without labels",
}


@dataclass(frozen=True)
class Choices:
    """What the user said about an import. Whatever is empty is worked out from the files."""

    name: str = ""
    name_is_guess: bool = False  # from a file's name, so it follows the choice of a table
    table: str = ""  # the trial list, key or score file
    key: str = ""  # or NONE
    corpora: list[str] = field(default_factory=list)  # recordings tables, wav.scp files or a folder layout
    enrolments: list[str] = field(default_factory=list)
    collection: int | None = None  # the ids name recordings that are already stored
    channel: int | None = None  # for files whose channels differ and that have none named
    recording_columns: dict[str, str] = field(default_factory=dict)
    format: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    keep: dict[str, list[str]] = field(default_factory=dict)
    same: list[str] = field(default_factory=list)
    reverse: bool = False
    threshold: float | None = None
    score_kind: str = ""
    judge_kind: str = ""
    accept: list[str] = field(default_factory=list)

    @property
    def reading(self) -> Reading:
        return Reading(self.format, self.columns, self.keep, self.same, self.reverse)


def name_from(file: str) -> str:
    """A table that is only called recordings or trials takes the name of its folder."""
    path = Path(file.removesuffix(".gz"))
    stem = archive_stem(Path(file).name) or path.stem
    return ((stem in ("recordings", "trials", "wav") and path.parent.name) or stem)[:200] or "Untitled"
