"""MP3, M4A, AMR and WebM, through PyAV."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, BinaryIO

import av

from engine.audio.stream import CUT_SHORT, AudioFault, Blocks, Stream

_BLOCK_FRAMES = 2**16


@contextmanager
def ffmpeg_stream(file: BinaryIO, format: str, head: bytes) -> Iterator[Stream]:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    try:
        # Left to guess the format, FFmpeg would also follow playlists to other files and hosts.
        with av.open(
            file, "r", format, options={"protocol_whitelist": "none"}, metadata_errors="ignore"
        ) as box:
            if not box.streams.audio or box.streams.audio[0].codec_context is None:
                raise AudioFault("holds no audio that can be read")
            frames = _frames(box, format, head, size)
            first = next(frames, None)
            if first is None:
                raise AudioFault("holds no audio")
            blocks = _blocks(chain([first], frames), first)
            yield Stream(first.sample_rate, first.layout.nb_channels, lambda frame: (0, blocks))
    except (av.FFmpegError, OSError):
        raise AudioFault("is damaged or cut short, or is not audio") from None


def _frames(box: Any, format: str, head: bytes, size: int) -> Iterator[Any]:
    track = box.streams.audio[0]
    count, end = 0, 0
    for packet in box.demux(track):
        if packet.is_corrupt:
            raise AudioFault(CUT_SHORT)
        if packet.size:
            count, end = count + 1, (packet.pos or 0) + packet.size
        yield from packet.decode()
    stated = track.frames if format == "mov" else 0
    if format == "mp3" and (marker := max(head.find(b"Xing"), head.find(b"Info"))) > 0:
        stated = (
            int.from_bytes(head[marker + 8 : marker + 12]) if head[marker + 7 : marker + 8] > b"\0" else 0
        )
    # An edit list or the header's own frame may account for the odd packet.
    if count < stated - 2 or (format == "amr" and end != size):
        raise AudioFault(CUT_SHORT)


def _blocks(frames: Iterator[Any], first: Any) -> Blocks:
    resampler = av.AudioResampler("flt", first.layout, first.sample_rate, _BLOCK_FRAMES)
    for frame in chain(frames, [None]):
        if frame is not None:
            frame.pts = None
        try:
            converted = resampler.resample(frame)
        except ValueError:
            raise AudioFault("changes its rate or channels part of the way through") from None
        for block in converted:
            yield block.to_ndarray().reshape(-1, first.layout.nb_channels)  # type: ignore[misc]
