"""The shapes that evaluation works in. NaN means no decision in an input, and undefined in a result."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.int64]


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Division in which a share of nothing is undefined, without a warning."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(numerator, denominator)


def softplus(x: Floats) -> Floats:
    """log(1 + e^x), several times quicker than `np.logaddexp`."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.minimum(np.abs(x), 700)))


def encode(labels: ArrayLike) -> Codes:
    """Number the distinct labels from 0, in sorted order."""
    labels = np.asarray(labels)
    if labels.dtype.kind == "i" and labels.size and labels.min() >= 0 and labels.max() < 8 * labels.size:
        present = np.bincount(labels) > 0  # small numbers need no sorting
        return (np.cumsum(present) - 1)[labels]
    return np.unique(labels, return_inverse=True)[1]


def encode_in_order(codes: Codes) -> Codes:
    """Renumber by first appearance, so that what is drawn at random for each does not hang on its name."""
    first_row = np.full(codes.max(initial=0) + 1, len(codes))
    np.minimum.at(first_row, codes, np.arange(len(codes)))
    return encode(first_row)[codes]


def totals(codes: Codes, values: Floats, count: int = 0) -> Floats:
    return np.bincount(codes, values, count).astype(float, copy=False)


def cross(first: Codes, second: Codes) -> Codes:
    """Number the combinations of two codes that occur."""
    return encode(first * (second.max(initial=0) + 1) + second)


def representatives(codes: Codes) -> Codes:
    """One row for each code, to look up what all of its rows share."""
    rows = np.zeros(codes.max(initial=-1) + 1, np.int64)
    rows[codes] = np.arange(len(codes))
    return rows


def mean_over_judges(matrix: Floats) -> Floats:
    return ratio(np.nansum(matrix, axis=0), np.sum(~np.isnan(matrix), axis=0))


def ranks_within(values: Floats, group: Codes) -> Codes:
    """Each value's place, from 0, among the distinct values of its group."""
    cell = cross(group, encode(values))
    group_of_cell = group[representatives(cell)]
    return cell - np.searchsorted(group_of_cell, group_of_cell)[cell]
