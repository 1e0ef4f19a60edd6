"""What every decoder gives: blocks of samples, or a fault that the user can understand."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine import limits

Blocks = Iterator[NDArray[np.float32]]  # each is frames by channels

CUT_SHORT = "is cut short: the file ends in the middle of its audio"


class AudioFault(Exception):
    """What is wrong with a file, worded to follow its name."""


@dataclass(frozen=True)
class Stream:
    rate: int
    channels: int
    # Given a frame, starts there or earlier, and says where.
    blocks_from: Callable[[int], tuple[int, Blocks]]

    def __post_init__(self) -> None:
        rates = limits.AUDIO_RATES
        if self.rate not in rates:
            raise AudioFault(f"has {self.rate} samples a second; the limits are {rates[0]} and {rates[-1]}")
        if not 0 < self.channels <= limits.AUDIO_CHANNELS:
            raise AudioFault(f"has {self.channels} channels; the limit is {limits.AUDIO_CHANNELS}")


def check_length(frames: float, rate: int) -> None:
    longest = min(limits.AUDIO_SECONDS * rate, limits.AUDIO_SAMPLES)
    if frames > longest:
        raise AudioFault(f"is over the limit of {longest / rate / 60:.0f} minutes for one file at {rate} Hz")
