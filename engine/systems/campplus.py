"""3D-Speaker's CAM++ network: downloading it, and recognising its weights in any export."""

import os

import numpy as np

from engine.errors import InputError
from engine.features.filterbank import BANDS
from engine.features.frames import Floats
from engine.progress import Progress
from engine.systems.embedding_network import MOST_NETWORK_BYTES, Network

REPOSITORY = "csukuangfj/speaker-embedding-models"
FILE = "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
USUAL_BYTES = 28_281_164  # only for showing progress when the server gives no length
CONNECT_SECONDS = 3  # a firewall that stays silent costs this for each of the hub's addresses
STALL_SECONDS = 10

PROBE_FRAMES = 330  # one whole pooling segment of 200 frames and part of another, where exports can go wrong
# The distance between unit vectors is about 2e-6 for another export, 0.0015 for weights rounded to half
# precision, and 0.015 once each weight has changed by a thousandth of its size.
PROBE_TOLERANCE = 0.002
# This is what PyTorch gives for the probe with the published checkpoint, as a unit vector times 100,000.
PROBE_VECTOR = """
-2319 -2724 3292 -14096 1562 -11475 4970 -520 3376 -848 -3416 12599 -5901 3752 10949 184 6690 -5419 2709
8685 10616 -6066 5335 14064 -2104 -7791 -471 -1837 -4939 -1849 214 -2090 -3608 -19064 4692 -6634 -3520 847
3061 3860 6578 -3942 -6036 7185 6740 -8850 -19420 -3131 700 8542 10521 767 -1320 -7684 7429 -1568 3051
-13282 3123 -5425 -1377 20271 4651 4528 -11211 5766 4217 7685 3044 -9951 14231 6740 17224 8772 2362 5458
6933 9940 -4485 -2875 -1346 -6952 9002 4217 -321 8741 13332 8334 -6174 -2630 6737 -4576 14 -5215 842 6343
8500 -15210 817 -4012 15081 -2915 4518 -13959 1865 2052 -4762 524 13916 -1276 -4938 -4276 2413 14849 7382
8458 4288 8674 1749 5749 9394 1290 -8420 -8817 -11828 -953 4124 -8948 -1072 1106 5103 -308 6405 4161 3564
-2877 -6053 4152 -2291 -5105 7217 7794 -5166 -4219 1700 -7682 -2028 8332 -3119 -5872 -3695 -639 10809 1451
-14009 366 8220 -11311 1834 788 -3736 660 6841 -5997 5237 -2138 -3849 5385 -6749 -20229 547 4575 -1203 7634
-10011 -3389 -1344 3748 -5724 1723 772 -6210 -4358 1108 -3846 -10979 4376 -3508 -2346 -4241 -13169 18226
"""


def campplus_address() -> str:
    """Returns where the file is published, on the mirror that HF_ENDPOINT names if it is set."""
    hub = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
    return f"{hub.rstrip('/')}/{REPOSITORY}/resolve/main/{FILE}"


def download_campplus(progress: Progress) -> Network:
    """Returns the published network once it is checked. Nothing is written to disk."""
    address = campplus_address()
    try:
        return checked_campplus(Network(fetch(address, progress)))
    except InputError as error:
        raise InputError(
            f"CAM++ could not be downloaded: {error}. Try again, or save {address} on any machine "
            "and run: hasr get campplus --from FILE"
        ) from error


def fetch(address: str, progress: Progress) -> bytes:
    """Returns the whole file. The hub's own client is not used, as it waits and retries on a failure."""
    import httpx2  # here, so that commands without a download do not wait for it

    content, size = bytearray(), 0
    timeout = httpx2.Timeout(STALL_SECONDS, connect=CONNECT_SECONDS)
    progress(0, "Downloading CAM++")
    try:
        with httpx2.stream("GET", address, follow_redirects=True, timeout=timeout) as response:
            if not response.is_success:
                raise InputError(f"the server answered {response.status_code} {response.reason_phrase}")
            if response.headers.get("Content-Type", "").startswith("text/html"):
                raise InputError("the server sent a web page instead of the file")
            size = int(response.headers.get("Content-Length", 0)) or USUAL_BYTES
            for chunk in response.iter_bytes(2**18):
                content += chunk
                if len(content) > MOST_NETWORK_BYTES:
                    raise InputError("the server sent far more than the file")
                progress(min(len(content) / size, 1), "Downloading CAM++")
    # The last two come from proxy settings that the library cannot use.
    except (httpx2.HTTPError, httpx2.InvalidURL, ImportError, ValueError) as error:
        raise InputError(f"the connection {'broke off' if size else 'failed'} ({error})") from error
    return bytes(content)


def probe() -> Floats:
    """Returns (PROBE_FRAMES, BANDS) made-up log energies: gliding harmonics and formants, in syllables."""
    frame, band = np.ogrid[:PROBE_FRAMES, :BANDS]
    harmonics = np.cos(band * (1.3 + 0.2 * np.sin(frame / 23)))
    formants = np.sin(band / 5 + 3 * np.sin(frame / 11))
    return (harmonics + 2 * formants + 3 * np.sin(frame / 4 + band / 40)).astype(np.float32)


def checked_campplus(network: Network) -> Network:
    """Returns the network if it has CAM++'s weights, whichever way they were exported."""
    network.check()
    vector, expected = network.embed(probe()), np.array(PROBE_VECTOR.split(), float) / 1e5
    if vector.shape != expected.shape or np.linalg.norm(vector - expected) > PROBE_TOLERANCE:
        raise InputError(
            f"the network does not have the weights of {FILE}, which the campplus system is calibrated for; "
            "the embedding system takes other networks, and fine-tuned or quantised copies"
        )
    return network
