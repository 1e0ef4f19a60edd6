"""Opening an audio file by what it holds, whatever it is called, and telling whether it is whole."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from engine.audio.stream import CUT_SHORT, AudioFault, Blocks, Stream, check_length

_BLOCK_SAMPLES = 2**20
_UNKNOWN_WAV_LENGTH = 0x7FFF0000  # programs that write to a pipe put this or more
_LONGEST_OGG_PAGE = 65307

# libsndfile cannot read these, or (MP3, FLAC of unstated length) cannot read them in blocks.
_FFMPEG_FORMATS = {
    "mov": rb"....(ftyp|moov|mdat|wide|free)",
    "amr": rb"#!AMR",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "aac": rb"\xff[\xf0\xf1\xf8\xf9]",
    "mp3": rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb\xfc\xfd]|\0\0\0\0",
    "flac": rb"fLaC.{17}[\x70\xf0]\0\0\0\0",
}


@contextmanager
def open_stream(path: Path) -> Iterator[Stream]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise AudioFault(f"cannot be read: {error.strerror}") from None
    with file:
        head = _head_after_tag(file)
        format = next((name for name, magic in _FFMPEG_FORMATS.items() if re.match(magic, head, re.S)), None)
        if format:
            from engine.audio.ffmpeg import ffmpeg_stream  # slow to load, and most files do without

            opened = ffmpeg_stream(file, format, head)
        elif head.startswith(b"NIST_1A"):
            from engine.audio.sphere import raw_samples

            opened = _sndfile_stream(**raw_samples(file.read()))
        else:
            if head.startswith(b"OggS"):
                _check_last_ogg_page(file)
            mended = _with_true_wav_length(file) if re.match(rb"RIFF....WAVE", head, re.S) else None
            opened = _sndfile_stream(file=mended or path)
        with opened as stream:
            yield stream


def _head_after_tag(file: BinaryIO) -> bytes:
    tag = file.read(10)
    tagged = tag.startswith(b"ID3")
    file.seek(10 + sum(byte << 7 * place for place, byte in enumerate(tag[:5:-1])) if tagged else 0)
    head = file.read(256)
    file.seek(0)
    return head


@contextmanager
def _sndfile_stream(**source: Any) -> Iterator[Stream]:
    try:
        file = soundfile.SoundFile(**source)
    except (soundfile.SoundFileError, ValueError, TypeError, OverflowError):
        raise AudioFault("is not audio in a known format, or its header is damaged") from None
    # numpy converts 16-bit samples three times as fast as libsndfile does.
    stored, scale = ("int16", 2**-15) if file.subtype == "PCM_16" else ("float32", 1)

    def blocks(remaining: int) -> Blocks:
        while remaining:
            block = file.read(min(remaining, _BLOCK_SAMPLES // file.channels), stored, always_2d=True)
            if not len(block):
                raise AudioFault(CUT_SHORT)
            remaining -= len(block)
            yield np.multiply(block, scale, dtype=np.float32)

    def blocks_from(frame: int) -> tuple[int, Blocks]:
        position = file.seek(frame) if file.seekable() and 0 < frame < file.frames else 0
        return position, blocks(file.frames - position)

    with file:
        stream = Stream(file.samplerate, file.channels, blocks_from)
        check_length(file.frames, file.samplerate)
        # libsndfile reads a truncated AIFF, AU or CAF without complaint, except in its log.
        lengths = re.search(r"(?:SSND|data|Data Size) *: (\d+) \(should be (\d+)\)", file.extra_info)
        if lengths and not file.format.startswith("WAV") and int(lengths[2]) < int(lengths[1]) < 0x7F000000:
            raise AudioFault(CUT_SHORT)
        try:
            yield stream
        except soundfile.SoundFileError:
            raise AudioFault("is damaged or cut short") from None


def _with_true_wav_length(file: BinaryIO) -> BinaryIO | None:
    """A copy with its lengths mended, if they are wrong in a way that a cut cannot explain."""
    size = file.seek(0, io.SEEK_END)
    riff_length, start = _chunk_at(file, 0)[1], 12
    for _ in range(1000):
        name, length = _chunk_at(file, start)
        start += 8
        if name in (b"data", b""):
            break
        start += length + length % 2
    if name != b"data":
        return None
    present = size - start
    if length > present:
        # A cut leaves both lengths too long by the same amount; a careless writer gives the file's size.
        if length < _UNKNOWN_WAV_LENGTH and size not in (riff_length + 8, length, length + 8):
            raise AudioFault(f"{CUT_SHORT} ({present:,} of {length:,} bytes are there)")
        return None  # libsndfile stops at the end of the file
    name, following = _chunk_at(file, start + length + length % 2)
    is_chunk = re.fullmatch(rb"[\w ]{4}", name) and following <= present - length
    if present - length < 1024 or is_chunk or name.startswith(b"ID3"):
        return None
    # More audio follows: the recorder stopped before it came back to write the lengths.
    file.seek(0)
    mended = io.BytesIO(file.read())
    for offset, true_length in ((4, size - 8), (start - 4, present)):
        struct.pack_into("<I", mended.getbuffer(), offset, min(true_length, 0xFFFFFFFF))
    return mended


def _chunk_at(file: BinaryIO, offset: int) -> tuple[bytes, int]:
    file.seek(offset)
    header = file.read(8)
    return header[:4], int.from_bytes(header[4:], "little")


def _check_last_ogg_page(file: BinaryIO) -> None:
    file.seek(max(file.seek(0, io.SEEK_END) - _LONGEST_OGG_PAGE, 0))
    page = b"".join(file.read().rpartition(b"OggS\0")[1:])
    if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
        raise AudioFault(CUT_SHORT)
