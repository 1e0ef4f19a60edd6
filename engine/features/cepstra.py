"""Cepstra as SPro defines them, and their deltas."""

from functools import cache
from typing import Literal

import numpy as np

from engine.features.frames import FFT_SIZE, HOP, RATE, WINDOW, Floats, framed

Scale = Literal["linear", "mel"]

PRE_EMPHASIS = 0.95
FILTERS = 24
MAGNITUDE_FLOOR = 1e-7  # far below 16-bit quantisation noise; keeps the logarithm of silence finite
FILTER_GROUPS = 3  # each covers only part of the band, so its product skips most of the zeros
BLOCK = 512  # frames at a time, so that a block's spectra stay in the processor's cache


def emphasised(samples: Floats) -> Floats:
    result = np.empty_like(samples)
    result[:1] = samples[:1] * (1 - PRE_EMPHASIS)
    np.multiply(samples[:-1], -PRE_EMPHASIS, out=result[1:])
    result[1:] += samples[1:]
    return result


@cache
def triangular_filters(scale: Scale, low_hz: float, high_hz: float, count: int = FILTERS) -> Floats:
    """(FFT bins, count) triangles, evenly spaced on the scale and overlapping by half."""
    hertz = np.append(np.fft.rfftfreq(FFT_SIZE, 1 / RATE), [low_hz, high_hz])
    *bins, low, high = np.log1p(hertz / 700) if scale == "mel" else hertz
    edges, width = np.linspace(low, high, count + 2, retstep=True)
    return np.maximum(1 - np.abs(np.array(bins)[:, None] - edges[1:-1]) / width, 0).astype(np.float32)


@cache
def transforms(scale: Scale, low_hz: float, high_hz: float, count: int) -> tuple[Floats, ...]:
    """Return the windowed cosines and sines of the bins in the band, and the DCT."""
    bins = np.flatnonzero(triangular_filters(scale, low_hz, high_hz).any(axis=1))
    from_centre = np.arange(WINDOW // 2) - (WINDOW - 1) / 2
    angles = 2 * np.pi / FFT_SIZE * np.outer(from_centre, bins)
    window = np.hamming(WINDOW)[: WINDOW // 2, None]
    dct = np.cos(np.pi / FILTERS * np.outer(np.arange(FILTERS) + 0.5, np.arange(1, count + 1)))
    matrices = window * np.cos(angles), window * np.sin(angles), np.sqrt(2 / FILTERS) * dct
    return tuple(matrix.astype(np.float32) for matrix in matrices)


@cache
def filter_groups(scale: Scale, low_hz: float, high_hz: float) -> list[tuple[slice, slice, Floats]]:
    """Return each group of neighbouring filters as its bins in the band, its filters, and their weights."""
    filters = triangular_filters(scale, low_hz, high_hz)
    filters = filters[filters.any(axis=1)]
    groups = []
    for members in np.array_split(np.arange(FILTERS), FILTER_GROUPS):
        covered = np.flatnonzero(filters[:, members].any(axis=1))
        bins, columns = slice(covered[0], covered[-1] + 1), slice(members[0], members[-1] + 1)
        groups.append((bins, columns, filters[bins, columns].copy()))
    return groups


def cepstra(samples: Floats, scale: Scale, low_hz: float, high_hz: float, count: int) -> Floats:
    """(frames, count) cepstra from c1 up, for 20 ms frames every 10 ms of 8 kHz sound.

    A 512-point FFT of 160 samples is mostly padding, so matrix products beat it. Measured from the
    frame's centre, cosines see only its even part and sines only its odd part, which halves them again.
    """
    cosines, sines, dct = transforms(scale, low_hz, high_hz, count)
    frames = framed(emphasised(samples))
    bands = np.empty((len(frames), FILTERS), np.float32)
    for first in range(0, len(frames), BLOCK):
        block = frames[first : first + BLOCK]
        left, right = block[:, : WINDOW // 2], block[:, : WINDOW // 2 - 1 : -1].copy()
        real, imaginary = (left + right) @ cosines, (left - right) @ sines
        power = np.square(real, out=real)
        power += np.square(imaginary, out=imaginary)
        magnitudes = np.sqrt(power, out=power)
        for bins, columns, weights in filter_groups(scale, low_hz, high_hz):
            np.matmul(magnitudes[:, bins], weights, out=bands[first : first + BLOCK, columns])
    bands += MAGNITUDE_FLOOR
    return np.log(bands, out=bands) @ dct


def log_energy(samples: Floats) -> Floats:
    """(frames,) the natural log of each frame's mean square about its own mean, so an offset is silence."""
    # A frame is two hops, each shared with a neighbour. Its variance is the mean of theirs, plus that of
    # their two means, so every sample is visited once.
    hops = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    means = hops @ np.ones(HOP, samples.dtype) / HOP
    centred = hops - means[:, None]
    squares = np.einsum("tn,tn->t", centred, centred)
    power = (squares[:-1] + squares[1:]) / WINDOW + (np.diff(means) / 2) ** 2
    return np.log(np.maximum(power, MAGNITUDE_FLOOR**2))


def deltas(values: Floats) -> Floats:
    """The slope of a five-frame regression, with the first and last frames repeated."""
    padded = np.concatenate([values[:1], values[:1], values, values[-1:], values[-1:]])
    slope = padded[4:] - padded[:-4]
    slope *= 2
    slope += padded[3:-1]
    slope -= padded[1:-3]
    slope *= 0.1
    return slope
