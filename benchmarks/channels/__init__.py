"""Accuracy across channels.

`unseen`: the starters on channels that no training met. `unseen:MODEL` does the same for a model file.
`speed`: the eigenchannel starter's scoring time beside uws-smm's.
`settings`: cross-validation on background speakers, which is how eigenchannel's settings are chosen. It takes
a minute for each variation; `settings:eigenchannel,rank=40` runs one, of any system.
"""

from collections.abc import Iterator

from benchmarks.channels import settings, speed, unseen
from benchmarks.figures import Figure

PARTS = {"unseen": unseen.measure, "speed": speed.measure, "settings": settings.measure}


def measure(parts: list[str]) -> Iterator[Figure]:
    for part in parts or ["unseen", "speed"]:
        name, _, which = part.partition(":")
        yield from PARTS[name](which)
