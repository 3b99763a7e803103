"""Percentile intervals on the probability that two rows share a cluster."""

from __future__ import annotations

import numpy as np
from sklearn.utils import gen_batches

from evframe_bootstrap._mixtures import Array

CELLS_PER_BLOCK = 2**18


def same_cluster(these: Array, those: Array) -> Array:
    """``P_ij = sum_k p_i(k) p_j(k)`` under each mixture, from posteriors of shape ... x c x B."""
    return np.einsum("...kb,...kb->...b", these, those)


def intervals_along(posteriors: Array, first: Array, second: Array, confidence: float) -> Array:
    """The bounds for row ``first[k]`` with row ``second[k]``: k x 2."""
    _, c, B = posteriors.shape
    bounds, step = np.empty((len(first), 2)), max(CELLS_PER_BLOCK // (c * B), 1)
    for start in range(0, len(first), step):
        part = slice(start, start + step)
        values = same_cluster(posteriors[first[part]], posteriors[second[part]])
        bounds[part] = _percentiles(values, confidence)
    return bounds


def intervals_across(these: Array, those: Array, confidence: float) -> Array:
    """The bounds for each of these rows with each of those: m x k x 2."""
    bounds = np.empty((len(these), len(those), 2))
    for rows in gen_batches(len(these), max(CELLS_PER_BLOCK // those[:, 0].size, 1)):
        bounds[rows] = _percentiles(same_cluster(these[rows, None], those), confidence)
    return bounds


def intervals_among(posteriors: Array, confidence: float) -> Array:
    """The bounds for every two rows: 2 x n x n."""
    n = len(posteriors)
    bounds = np.empty((2, n, n))
    for i in range(n):
        (row,) = intervals_across(posteriors[i : i + 1], posteriors[i:], confidence)
        bounds[:, i, i:] = bounds[:, i:, i] = row.T
    return bounds


def _percentiles(values: Array, confidence: float) -> Array:
    """As ``np.quantile`` over the last axis, which is several times slower than a full sort."""
    values.sort(axis=-1)
    last = values.shape[-1] - 1
    places = last * np.array([1 - confidence, 1 + confidence]) / 2
    below = np.minimum(places.astype(int), last - 1)
    low, high = values[..., below], values[..., below + 1]
    return np.minimum(low + (places - below) * (high - low), 1)
