"""The two ways in which a fit loses a cluster: to another cluster, or to a set's centre."""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from evframe_ecm._criterion import Criterion, squared_distances
from evframe_ecm._prototypes import Array, Prototypes

MERGED = 0.05
"""Clusters coincide if no row's distances to them differ by this share of a usual distance."""
MOST_CAPTURED = 0.05


def loses_a_cluster(criterion: Criterion, prototypes: Prototypes, X: Array) -> bool:
    """Whether either fault has begun, which is well before it is worth a warning."""
    merging = _drawn_together if prototypes.metrics is None else _indistinct
    if np.triu(merging(prototypes, X), 1).any():
        return True
    return captured(criterion, criterion.costs(prototypes, X)) > MOST_CAPTURED


def coincide(prototypes: Prototypes, X: Array) -> bool:
    pairs = _indistinct(prototypes, X)
    if prototypes.metrics is None:  # in many columns, even distinct centres are about as far
        pairs &= _drawn_together(prototypes, X)
    return bool(np.triu(pairs, 1).any())


def captured(criterion: Criterion, costs: Array) -> float:
    """The share of rows whose cheapest non-empty set does not hold their nearest cluster."""
    sizes = (criterion.shares > 0).sum(axis=1)
    holds, costs = criterion.shares[sizes > 0] > 0, costs[:, sizes > 0]
    if len(singletons := np.flatnonzero(holds.sum(axis=1) == 1)) < len(criterion.frame):
        return 0.0  # the nearest cluster is not known
    nearest = holds[singletons].argmax(axis=1)[costs[:, singletons].argmin(axis=1)]
    return float(np.mean(~holds[costs.argmin(axis=1), nearest]))


def _indistinct(prototypes: Prototypes, X: Array) -> Array:
    """Which two clusters are as far from every row. Distinct adaptive ones may share a centre."""
    distances = np.sqrt(squared_distances(prototypes, X))
    return cdist(distances.T, distances.T, "chebyshev") < MERGED * np.median(distances.min(axis=1))


def _drawn_together(prototypes: Prototypes, X: Array) -> Array:
    """Which two centres are under half as far apart as their rows, along the line through them."""
    centers, Z = prototypes.offsets, X - prototypes.origin
    squares = cdist(centers, Z, "sqeuclidean")
    least = squares.min(axis=0)
    members = (squares == least) & (least <= np.quantile(least, 0.95))
    sizes = members.sum(axis=1, keepdims=True)
    means = np.where(sizes, members @ Z / np.maximum(sizes, 1), centers)
    gaps = (centers - center for center in centers)
    return np.array(
        [
            (gap * (2 * gap - (means - mean))).sum(axis=1) <= 0
            for gap, mean in zip(gaps, means, strict=True)
        ]
    )
