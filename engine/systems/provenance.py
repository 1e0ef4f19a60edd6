"""What a model was trained on, so that it is never tested on the same sound."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from engine.recording import Recording
from engine.systems.cache import file_hash

Stretch = tuple[str, int, float, float | None]  # file hash, channel, start, end


def stretches(recording: Recording) -> list[Stretch]:
    """Derived audio stands for the whole of the file that it was made from, too."""
    own = (file_hash(recording.path), recording.channel or 0, recording.start or 0.0, recording.end)
    return [own, (recording.origin, -1, 0.0, None)] if recording.origin else [own]


@dataclass(frozen=True)
class Provenance:
    speakers: list[str]
    audio: list[Stretch]
    seed: int
    notes: dict[str, str]  # headings and sentences for the system description
    caveat: str = ""
    # Hashes of the other corpora's files. Calibration sees no voice, only scores, so they are not refused.
    calibration_files: list[str] = field(default_factory=list)

    @cached_property
    def calibration_hashes(self) -> frozenset[str]:
        return frozenset(self.calibration_files)

    def calibrated_on(self, recording: Recording) -> bool:
        return any(digest in self.calibration_hashes for digest, *_ in stretches(recording))

    @cached_property
    def by_hash(self) -> dict[str, list[Stretch]]:
        found = defaultdict(list)
        for stretch in self.audio:
            found[stretch[0]].append(stretch)
        return dict(found)

    def includes(self, recording: Recording) -> bool:
        """The other channel of a training file, or another stretch of it, is other sound."""
        return any(
            (channel == trained_channel or -1 in (channel, trained_channel))
            and start < (trained_end or math.inf)
            and trained_start < (end or math.inf)
            for digest, channel, start, end in stretches(recording)
            for _, trained_channel, trained_start, trained_end in self.by_hash.get(digest, ())
        )
