"""A pretrained ONNX speaker network: finding it, its input features, and running it."""

import hashlib
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.audio.decoding import Sound
from engine.audio.quality import FRAME_SECONDS, find_speech
from engine.errors import InputError
from engine.features.filterbank import BANDS, HOP, RATE, WINDOW, Window, log_filterbank
from engine.features.frames import Features, Floats

PAUSE_FRAMES = 4  # quiet frames kept on each side of speech: the networks were trained on unbroken talk
MOST_NETWORK_BYTES = 2**30
HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(:(?P<file>.+))?")
SHERPA_KEYS = {"sample_rate", "normalize_samples", "feature_normalize_type"}

# CAM++ averages segments of 100 frames, and PyTorch exports that with count_include_pad=1. There is no
# padding to count, but the flag sends onnxruntime down a slow path that takes a tenth of the network's time.
# These are the node's attributes as ONNX stores them, so that clearing the flag needs no parser.
SEGMENT_POOLING = (
    b"\x11count_include_pad\x18%c\xa0\x01\x02"
    b"*\x13\n\x0ckernel_shape@\x64\xa0\x01\x07"  # [100]
    b"*\r\n\x04pads@\x00@\x00\xa0\x01\x07"  # [0, 0]
)


class Family(NamedTuple):
    input_name: str  # as its own export script names it
    window: Window
    full_scale: float


FAMILIES = {
    "wespeaker": Family("feats", "hamming", 2**15),
    "3d-speaker": Family("feature", "povey", 1),
}


@dataclass(frozen=True)
class FilterBank:
    """The speech in a recording, as one family's networks expect it."""

    family: str
    loud_only: bool = True  # leave out quiet frames, where no trained detector has done so

    rate = RATE

    def extract(self, samples: Floats) -> Features:
        family = FAMILIES[self.family]
        bands = log_filterbank(samples * family.full_scale, family.window)
        times = (np.arange(len(bands)) * HOP + WINDOW / 2) / RATE
        if not self.loud_only:
            return Features(bands, times, HOP / RATE)
        _, _, speech = find_speech(Sound(samples, RATE))
        near = np.convolve(np.append(speech, False), np.ones(2 * PAUSE_FRAMES + 1))[PAUSE_FRAMES:] > 0
        kept = near[(times / FRAME_SECONDS).astype(int)]
        return Features(bands[kept], times[kept], HOP / RATE)

    def normalise(self, values: Floats) -> Floats:
        return values  # each piece that the network hears loses its own mean


def exported_family(metadata: dict[str, str]) -> str | None:
    """Returns the family that sherpa-onnx's metadata names, or None for a network that has none."""
    framework = metadata.get("framework", "")
    # Other tools write a `framework` too, such as "pytorch", but say nothing of the features.
    if framework not in FAMILIES and not (framework and metadata.keys() & SHERPA_KEYS):
        return None
    if framework not in FAMILIES:
        raise InputError(
            f"the network needs the features of “{framework}”, and HASR makes only those of "
            + " and ".join(FAMILIES)
        )
    served = {
        "sample_rate": str(RATE),
        "normalize_samples": "1" if FAMILIES[framework].full_scale == 1 else "0",
        # WeSpeaker's exports leave this out, although its networks are trained with the mean removed.
        "feature_normalize_type": "global-mean",
    }
    for key, value in served.items():
        if (asked := metadata.get(key)) and asked != value:
            raise InputError(
                f"the network asks for {key} {asked}, but HASR gives {framework} networks {value}"
            )
    return framework


@dataclass(frozen=True, eq=False)
class Network:
    content: bytes

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def session(self) -> Any:
        # Unless this is set before it loads, onnxruntime reports its use to Microsoft.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime  # here, so that commands without a network do not wait for it

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # recordings are spread over the cores instead
        options.log_severity_level = 4
        content = self.content.replace(SEGMENT_POOLING % 1, SEGMENT_POOLING % 0)
        try:
            return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower class
            raise InputError("the network is not a whole ONNX model in one file") from error

    @property
    def metadata(self) -> dict[str, str]:
        return self.session.get_modelmeta().custom_metadata_map

    def embed(self, bands: Floats) -> Floats:
        """The unit vector for (frames, BANDS). Both families remove each band's mean, and only that."""
        session = self.session
        try:
            outputs = session.run(None, {session.get_inputs()[0].name: (bands - bands.mean(axis=0))[None]})
        except Exception as error:
            raise InputError(f"the network must take only (batch, any frames, {BANDS}) floats") from error
        vector = np.asarray(outputs[-1], np.float32).ravel()
        if not np.isfinite(vector).all():
            raise InputError("the network gave values that are not numbers")
        return vector / (np.linalg.norm(vector) + 1e-10)

    def check(self) -> None:
        """Read its metadata and try it on two lengths of noise, before any audio is read for it."""
        exported_family(self.metadata)
        noise = np.random.default_rng(0).standard_normal((300, BANDS), np.float32)
        if len(self.embed(noise)) != len(self.embed(noise[:200])):
            raise InputError("the network must give one vector for a recording, not one for each frame")

    def family(self) -> str:
        """Returns the family that its metadata names, or else the one that its input's name shows."""
        if exported := exported_family(self.metadata):
            return exported
        name = self.session.get_inputs()[0].name
        for family, expected in FAMILIES.items():
            if name == expected.input_name:
                return family
        raise InputError(f"the network's input “{name}” shows no family: set it to {' or '.join(FAMILIES)}")


def read_network(source: str) -> Network:
    """From an ONNX file, or from Hugging Face as `owner/name` or `owner/name:file.onnx`."""
    path, on_hub = Path(source).expanduser(), HUB_NAME.fullmatch(source)
    if not path.is_file():
        if not on_hub or (source.lower().endswith(".onnx") and not on_hub["file"]):
            raise InputError("there is no such file, and a Hugging Face name looks like owner/name", source)
        path = download(on_hub["repository"], on_hub["file"])
    return read_network_file(path)


def read_network_file(path: Path) -> Network:
    if not path.is_file():
        raise InputError("there is no such file", str(path))
    if path.stat().st_size > MOST_NETWORK_BYTES:
        raise InputError(f"a network may take at most {MOST_NETWORK_BYTES >> 30} GB", str(path))
    return Network(path.read_bytes())


def download(repository: str, file: str | None) -> Path:
    import huggingface_hub as hub  # here, so that commands without a download do not wait for it

    try:
        files = [file] if file else [f for f in hub.list_repo_files(repository) if f.endswith(".onnx")]
        if len(files) == 1:
            return Path(hub.hf_hub_download(repository, files[0]))
    except Exception as error:  # refusals, and whatever its HTTP library raises without a connection
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(f"Hugging Face did not supply it ({reason})", repository) from error
    if not files:
        raise InputError("it holds no ONNX file", repository)
    raise InputError(f"name one of its networks, as in {repository}:{files[0]}: {', '.join(files)}")
