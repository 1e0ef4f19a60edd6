"""NIST SPHERE, plain or compressed by shorten."""

import io
import subprocess
import sys
from pathlib import Path
from typing import Any

import desphere

from engine import limits
from engine.audio import unshorten
from engine.audio.stream import CUT_SHORT, AudioFault, check_length

_COMPANDED = {"ulaw": "ULAW", "mu-law": "ULAW", "mulaw": "ULAW", "alaw": "ALAW", "a-law": "ALAW"}
_PCM = {1: "PCM_S8", 2: "PCM_16", 3: "PCM_24", 4: "PCM_32"}
_PADDING_FRAMES = 1024  # writers fill up the last block
_DECODER_BYTES_A_SAMPLE = 32  # of address space, of which about half is used


def raw_samples(data: bytes) -> dict[str, Any]:
    """A SPHERE file's samples and their layout, as arguments for soundfile."""
    header = _header(data)
    coding, _, compression = header.sample_coding.lower().replace(" ", "").partition(",")
    payload, width, channels = data[header.header_size :], header.sample_n_bytes, header.channel_count
    subtype = _PCM.get(width) if coding == "pcm" else _COMPANDED.get(coding)
    order = header.sample_byte_format
    check_length(header.sample_count / channels, header.sample_rate)
    if compression.startswith("embedded-shorten"):
        payload, width, subtype, order = (
            _unshortened(payload, header.sample_count, channels),
            2,
            "PCM_16",
            "01",
        )
    elif compression or not subtype:
        raise AudioFault(f"has the SPHERE coding {header.sample_coding!r}, which cannot be read")
    elif width > 1 and order not in ("01", "10", "012", "210", "0123", "3210"):
        raise AudioFault("has a SPHERE header that does not give the byte order")
    frames = len(payload) // (width * channels)
    # Shorten marks its own end, so there the count adds nothing. Some corpora count both channels in it.
    if not compression and header.sample_count > frames and header.sample_count != frames * channels:
        raise AudioFault(f"{CUT_SHORT} ({frames:,} of {header.sample_count:,} samples are there)")
    if 0 < frames - header.sample_count < _PADDING_FRAMES:
        frames = header.sample_count
    return {
        "file": io.BytesIO(payload[: frames * width * channels]),
        "samplerate": header.sample_rate,
        "channels": channels,
        "format": "RAW",
        "subtype": subtype,
        "endian": "LITTLE" if order.startswith("0") else "BIG",
    }


def speaker_in_header(path: Path) -> str:
    """The speaker that a SPHERE header names, if it is one and names one for the whole file."""
    with path.open("rb") as file:
        head = file.read(8192)
    try:
        header = _header(head)
    except AudioFault:
        return ""
    return str(header.get("speaker_id", "")) if header.channel_count == 1 else ""


def _header(data: bytes) -> desphere.SphereHeader:
    try:
        return desphere.SphereHeader.parse(data)
    except (desphere.DesphereError, OverflowError) as error:
        raise AudioFault(f"has a damaged SPHERE header: {str(error)[:120]}") from None


def _unshortened(payload: bytes, stated_frames: int, channels: int) -> bytes:
    too_long = f"is over the limit of {limits.SHORTEN_SAMPLES:,} samples for shorten"
    if stated_frames > limits.SHORTEN_SAMPLES:
        raise AudioFault(f"{too_long}; convert it to FLAC")
    # The header may be wrong about intact audio, but only digital silence packs over 4 samples into a byte.
    samples = min(max(stated_frames * channels, 8 * len(payload)), limits.SHORTEN_SAMPLES)
    memory = 100 * limits.MB + _DECODER_BYTES_A_SAMPLE * samples
    command = [sys.executable, "-P", unshorten.__file__, str(memory)]
    decoder = subprocess.run(command, input=payload, capture_output=True, check=False)
    if decoder.returncode == unshorten.UNDECODABLE:
        raise AudioFault("is damaged or cut short: its shorten data cannot be decoded")
    if decoder.returncode:
        raise AudioFault(f"holds far more audio than its header says, or {too_long}")
    if (found := int.from_bytes(decoder.stdout[:2], "little")) != channels:
        raise AudioFault(f"is damaged: its header says {channels} channels, and its shorten data {found}")
    return decoder.stdout[2:]
