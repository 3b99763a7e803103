"""The pairs of clusters that a row can really lie between."""

from __future__ import annotations

import numpy as np

from evframe_ecm._criterion import squared_distances
from evframe_ecm._prototypes import Prototypes

NEAREST = 3
ROUNDING = 1 + 1e-9


def neighbor_pairs(prototypes: Prototypes) -> list[tuple[int, int]]:
    """Pairs in which each is among the other's three nearest, or one is the other's nearest.

    A pair is left out if a third cluster is nearer to its midpoint: it would take that one's rows.
    """
    centers, c = prototypes.centers, len(prototypes.offsets)
    if c < 3:
        return [(0, 1)] if c == 2 else []
    apart = squared_distances(prototypes, centers)
    np.fill_diagonal(apart, np.inf)
    ranked = np.sort(apart, axis=1) * ROUNDING
    nearest, near = apart <= ranked[:, :1], apart <= ranked[:, [min(NEAREST, c - 1) - 1]]
    pairs = np.argwhere(np.triu(near & near.T | nearest | nearest.T))
    from_midpoints = squared_distances(prototypes, centers[pairs].mean(axis=1))
    own = np.take_along_axis(from_midpoints, pairs, axis=1).min(axis=1)
    return [(j, k) for j, k in pairs[own <= from_midpoints.min(axis=1) * ROUNDING].tolist()]
