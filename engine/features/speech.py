"""Where someone speaks, according to a small convolutional network. docs/speech-detection.md has more."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import RATE, Floats, framed

WEIGHTS = Path(__file__).with_name("speech_detector.npz")

WINDOW = 256  # 32 ms
HOP = 160  # 20 ms
BANDS = 64
LEVEL_REACH = 25  # frames to each side over which the local level is taken
FLOOR = 1e-7  # of the local level: a band any weaker counts as silent
DILATIONS = (1, 2, 4, 8, 16, 24, 1)  # each layer sees a frame, and the two that lie this far from it
REACH = LEVEL_REACH + sum(DILATIONS)  # frames to each side that can move a frame's score
BLOCK = 6000  # frames scored at once
SPECTRA_BLOCK = 256  # frames transformed at once, few enough to stay in the processor's cache

EDGE = 0.0  # log odds above which a frame may belong to a stretch
CORE = 1.5  # log odds that a stretch must average somewhere, over CORE_FRAMES
CORE_FRAMES = 7
LONELY = 5.0  # log odds added to CORE where no frame within COMPANY_REACH is likely to be speech
COMPANY_REACH = 75
BRIDGE = 7  # frames: gaps up to this long are closed
MARGIN = 0.03  # seconds


def speech_spans(samples: Floats) -> NDArray[np.float64]:
    """Return the start and end seconds (stretches, 2) of the speech in 8 kHz samples, in order."""
    frames = stretches(speech_log_odds(samples))
    # A frame stands for the hop round its middle.
    seconds = (frames * HOP + (WINDOW - HOP) / 2) / RATE + [-MARGIN, MARGIN]
    return np.clip(seconds, 0, len(samples) / RATE)


def stretches(log_odds: Floats) -> NDArray[np.intp]:
    """Return the first frame, and the one after the last, of each likely run with a confident core."""
    likely = moving_sum(log_odds, 1) > 3 * EDGE
    runs = bridged(runs_of(likely), BRIDGE)
    # Music passes for speech a moment at a time, while words mostly come in company.
    others = moving_sum((~likely).astype(np.float32), COMPANY_REACH) / (2 * COMPANY_REACH + 1)
    cores = np.flatnonzero(moving_sum(log_odds, CORE_FRAMES // 2) / CORE_FRAMES > CORE + LONELY * others)
    before, until = np.searchsorted(cores, runs).T
    return runs[before < until]


def runs_of(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return the bounds (runs, 2) of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def bridged(runs: NDArray[np.intp], gap: int) -> NDArray[np.intp]:
    """Join the runs that lie at most `gap` apart."""
    kept = np.ones(runs.size, bool)
    kept[1:-1] = np.repeat(runs[1:, 0] - runs[:-1, 1] > gap, 2)
    return runs.ravel()[kept].reshape(-1, 2)


def moving_sum(values: Floats, reach: int) -> Floats:
    """Sum each value with those up to `reach` away."""
    if not len(values):
        return values
    # Differences of a running total would lose a quiet passage in the rounding of a loud one.
    return np.convolve(values, np.ones(2 * reach + 1, np.float32))[reach:-reach]


def speech_log_odds(samples: Floats) -> Floats:
    """Return the log odds of speech in each whole frame."""
    count = len(framed(samples, WINDOW, HOP))
    log_odds = np.empty(count, np.float32)
    for first in range(0, count, BLOCK):
        start, stop = max(0, first - REACH), first + BLOCK + REACH
        powers = band_powers(samples[start * HOP : (stop - 1) * HOP + WINDOW])
        log_odds[first : first + BLOCK] = network(relative_levels(powers))[first - start :][:BLOCK]
    return log_odds


def band_powers(samples: Floats) -> Floats:
    """Return the power (bands, frames) in each band of each whole frame."""
    frames = framed(samples, WINDOW, HOP)
    powers = np.empty((len(frames), BANDS), np.float32)
    window, bands = analysis()
    for first in range(0, len(frames), SPECTRA_BLOCK):
        block = frames[first : first + SPECTRA_BLOCK]
        # The bands ignore an offset, but its rounding errors would fill a digital silence.
        windowed = np.subtract(block, block[:, :1], dtype=np.float32)
        windowed *= window
        parts = np.fft.rfft(windowed, norm="ortho").view(np.float32)  # with a scale factor it stays float32
        parts *= parts
        np.matmul(parts[:, ::2] + parts[:, 1::2], bands, out=powers[first : first + SPECTRA_BLOCK])
    return powers.T


@cache
def analysis() -> tuple[Floats, Floats]:
    """Return the window, and the triangular bands (FFT bins, bands) from 62 to 3,800 Hz."""
    # A periodic Hann window keeps a constant within bins 0 and 1, which no band uses.
    window = np.hanning(WINDOW + 1)[:-1]
    # Bands are single bins up to 1.1 kHz, where the movement of harmonics tells voices from instruments.
    places = np.arange(BANDS + 2)
    centres = 1 + places + 0.0645 * np.maximum(places - 34, 0) ** 2
    bins = np.arange(WINDOW // 2 + 1)
    bands = [np.interp(bins, centres[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return window.astype(np.float32), np.stack(bands, axis=1, dtype=np.float32)


def relative_levels(powers: Floats) -> Floats:
    """Return the log of each power (bands, frames) over the mean power of the second round it."""
    totals = np.ones(BANDS, np.float32) @ powers
    level = moving_sum(totals, LEVEL_REACH) / moving_sum(np.ones_like(totals), LEVEL_REACH)
    levels = np.divide(powers, level + 1e-30, order="C")
    levels += FLOOR
    return np.log(levels, out=levels)


def network(levels: Floats) -> Floats:
    """Return the log odds (frames,) for levels (bands, frames). All layers but the first are residual."""
    stored = weights()
    hidden = layer(levels - stored["centre"][:, None], 0)
    for number in range(1, len(DILATIONS)):
        hidden += layer(hidden, number)
    return stored["output"] @ hidden + stored["output_bias"]


def layer(inputs: Floats, number: int) -> Floats:
    """Return one rectified convolution (channels, frames), with zeros beyond both ends of the inputs."""
    stored, step = weights(), DILATIONS[number]
    earlier, present, later = stored[f"taps{number}"]
    outputs = present @ inputs
    outputs[:, step:] += earlier @ inputs[:, :-step]
    outputs[:, :-step] += later @ inputs[:, step:]
    outputs += stored[f"bias{number}"][:, None]
    return np.maximum(outputs, 0, out=outputs)


@cache
def weights() -> dict[str, Floats]:
    """Return the network's arrays by name. A layer's taps are (3, outputs, inputs)."""
    with np.load(WEIGHTS) as stored:
        return dict(stored)
