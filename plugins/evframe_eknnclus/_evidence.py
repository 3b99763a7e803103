"""From distances to weights of evidence, and from those to masses, with no n x c table."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evframe import CredalPartition, Frame

Array: TypeAlias = NDArray[Any]

NEAREST = 1e-6
"""Closer rows count as this far apart, in units of the scale, so that every weight is finite."""
FAINTEST = 1e-6
"""The least support that a neighbour gives, so that even a remote row joins some cluster."""


def typical_distance(distances: Array, quantile: float, power: float) -> float:
    """The d at which ``d**power`` is that quantile of ``distances**power``.

    If duplicates make it 0, they are left out. It is 0 only if all the distances are.
    """
    place = quantile * (distances.size - 1)
    below = int(place)
    parted = np.partition(distances, below, axis=None)
    low, high = parted[below], parted[min(below + 1, distances.size - 1) :].min()
    share = place - below
    if low > 0 or (high > 0 and share > 0):
        return float(high * ((1 - share) * (low / high) ** power + share) ** (1 / power) or low)
    return typical_distance(parted[parted > 0], quantile, power) if distances.any() else 0.0


def neighbor_weights(distances: Array, scale: float, power: float) -> Array:
    """``-ln(1 - a)`` for the support ``a = exp(-(d / scale)**power)``."""
    weights = np.empty(distances.shape)
    step = max(1, 2**15 // distances.shape[1])  # stays in the cache
    for rows in (slice(start, start + step) for start in range(0, len(distances), step)):
        with np.errstate(over="ignore"):
            exponent = np.maximum(distances[rows] / scale, NEAREST) ** power
        weights[rows] = -np.log(-np.expm1(-np.clip(exponent, 1e-300, -np.log(FAINTEST))))
    return weights


def as_table(weights: Array, neighbors: Array, n_known: int) -> sparse.csr_array:
    """The n x K weights as a sparse table with a column for each training row."""
    kind = np.int32 if weights.size < 2**31 else np.int64
    starts = np.arange(0, weights.size + 1, weights.shape[1], dtype=kind)
    entries = weights.ravel(), neighbors.ravel().astype(kind), starts
    return sparse.csr_array(entries, shape=(len(weights), n_known))


def memberships(labels: Array, n_clusters: int) -> sparse.csr_array:
    """The sparse n x c table of who is in which cluster."""
    return as_table(np.ones((len(labels), 1)), labels, n_clusters)


def heaviest(totals: sparse.csr_array) -> Array:
    """Each row's cluster of largest total weight; the first, if several tie."""
    starts = totals.indptr[:-1]
    peak = np.repeat(np.maximum.reduceat(totals.data, starts), np.diff(totals.indptr))
    tops = np.where(totals.data == peak, totals.indices, totals.shape[1])
    return np.minimum.reduceat(tops, starts).astype(np.int64)


def combined(totals: sparse.csr_array) -> CredalPartition:
    """Dempster's rule on each cluster's total weight: m({k}) is as exp(w_k) - 1, m(frame) as 1."""
    n_rows, n_clusters = totals.shape
    frame = Frame(range(n_clusters))
    if n_clusters == 1:
        return CredalPartition(frame, [0], np.ones((n_rows, 1)))
    starts, sizes = totals.indptr[:-1], np.diff(totals.indptr)
    peak = np.maximum.reduceat(totals.data, starts)
    support = np.exp(totals.data - np.repeat(peak, sizes)) * -np.expm1(-totals.data)
    ignorance = np.exp(-peak)
    total = np.add.reduceat(support, starts) + ignorance
    on_clusters = (support / np.repeat(total, sizes), totals.indices, totals.indptr)
    parts = [
        sparse.csr_array(on_clusters, totals.shape),
        sparse.csr_array((ignorance / total)[:, None]),
    ]
    return CredalPartition(frame, [*frame, frame.omega], sparse.hstack(parts, format="csr"))
