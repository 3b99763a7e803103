"""How the kernels get the distances to all the focal sets from those to the clusters alone.

Let r be a row less the centre of a set, and ``e_k`` that centre less cluster k's. The mean over
the set's clusters of ``(r + e_k) S_k (r + e_k)`` is then ``d^2 + tilt . r + spread``.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from evframe_ecm._passes import Geometry, roots_of
from evframe_ecm._prototypes import Array, Prototypes


class Lists(NamedTuple):
    """List k is ``entries[starts[k] : starts[k + 1]]``. Unsigned positions need no wrapping."""

    starts: Array
    entries: Array


class Plan(NamedTuple):
    geometry: Geometry
    centers: Array
    """Each cluster's centre, less the origin."""
    roots: Array
    """The root of each cluster's metric; empty for Euclidean distances."""
    members: Lists
    """The clusters of each set."""
    holders: Lists
    """The sets that hold each cluster."""
    factors: Array
    """Each set's penalty over its size."""
    spreads: Array
    """Each set's mean of ``e_k S_k e_k``."""
    tilts: Array
    """Each set's mean of ``2 S_k e_k``, which is 0 for Euclidean distances."""


def plan(geometry: Geometry, prototypes: Prototypes) -> Plan:
    _, centers, metrics = prototypes
    shares = geometry.shares
    roots = geometry.roots if metrics is None else roots_of(metrics)
    spreads, tilts = np.zeros(len(shares)), np.zeros(geometry.centers.shape)
    for k, center in enumerate(centers):
        gaps = geometry.centers - center
        if metrics is not None:
            gaps = gaps @ roots[k]
            tilts += 2 * shares[:, k, None] * gaps @ roots[k].T
        spreads += shares[:, k] * np.einsum("ja,ja->j", gaps, gaps)
    factors = geometry.penalties * shares.max(axis=1)
    lists = _lists(shares), _lists(shares.T)
    return Plan(geometry, centers.copy(), roots, *lists, factors, spreads, tilts)


def _lists(table: Array) -> Lists:
    """The columns in which each line is not 0."""
    lines, columns = table.nonzero()
    starts = np.searchsorted(lines, np.arange(len(table) + 1))
    return Lists(starts.astype(np.uintp), columns.astype(np.uintp))
