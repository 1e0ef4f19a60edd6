"""From a recording's description to its samples."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import NDArray

from engine.audio.containers import open_stream
from engine.audio.stream import AudioFault, check_length
from engine.errors import InputError
from engine.recording import Recording

_ALIKE = 10 ** (-30 / 10)  # lossy coders leave the two copies of a mono signal up to this far apart
_OVERSHOOT_SECONDS = 0.5  # segment lists round their last end up; Kaldi allows the same


@dataclass(frozen=True)
class Sound:
    samples: NDArray[np.float32]  # one channel, full scale at 1
    rate: int


class UnnamedChannel(InputError):
    """The file has different channels, and only the user knows which holds the speaker."""


def read_sound(recording: Recording, rate: int | None = None) -> Sound:
    """Decode the recording's channel and span, at `rate` or else at the file's own."""
    with _blaming(recording.path), open_stream(recording.path) as stream:
        if (recording.channel or 0) >= stream.channels:
            raise AudioFault(f"has no channel {(recording.channel or 0) + 1}; it has {stream.channels}")
        first, last = _span(recording, stream.rate)
        position, blocks = stream.blocks_from(first)
        parts, energy, difference = [np.zeros(0, np.float32)], 0.0, 0.0
        for block in blocks:
            wanted = block[max(first - position, 0) : None if last is None else last - position]
            position += len(block)
            check_length(position, stream.rate)
            # Float files may be on the scale of 32-bit integers, but nothing real is beyond it.
            if not np.abs(wanted).max(initial=0) <= 2**31:
                raise AudioFault("is damaged: some samples are not finite numbers")
            parts.append(np.ascontiguousarray(wanted[:, recording.channel or 0]))
            if recording.channel is None and stream.channels > 1:
                energy += float(np.square(wanted).sum())
                difference += float(np.square(wanted - wanted[:, :1]).sum())
            if last is not None and position >= last:
                break
        _check_span(recording, position, stream.rate)
    if difference > _ALIKE * energy:
        cause = f"has {stream.channels} different channels; say which to use (A is the first, B the second)"
        raise UnnamedChannel(cause, str(recording.path))
    sound = Sound(np.concatenate(parts), stream.rate)
    if rate is None or rate == sound.rate:
        return sound
    return Sound(soxr.resample(sound.samples, sound.rate, rate), rate)


def channel_count(path: Path) -> int:
    """Also a quick check: most faults of a file show as soon as it is opened."""
    with _blaming(path), open_stream(path) as stream:
        return stream.channels


def excerpt(whole: Sound, recording: Recording) -> Sound:
    """The recording's span of a file that is already decoded."""
    with _blaming(recording.path):
        _check_span(recording, len(whole.samples), whole.rate)
    return Sound(whole.samples[slice(*_span(recording, whole.rate))], whole.rate)


def _span(recording: Recording, rate: int) -> tuple[int, int | None]:
    """The one rule that turns seconds into samples."""

    def sample(seconds: float) -> int:
        return round(min(seconds, 1e9) * rate)

    return sample(recording.start or 0), None if recording.end is None else sample(recording.end)


def _check_span(recording: Recording, available: int, rate: int) -> None:
    first, last = _span(recording, rate)
    if not available:
        raise AudioFault("holds no audio")
    if first >= available or (last or 0) > available + _OVERSHOOT_SECONDS * rate:
        reach = recording.end or recording.start
        raise AudioFault(f"lasts {available / rate:.2f} s, but {recording.name} reaches to {reach:g} s")
    if last is not None and last <= first:
        raise AudioFault(f"the span of {recording.name} holds no audio")


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except AudioFault as fault:
        raise InputError(str(fault), str(path)) from None
