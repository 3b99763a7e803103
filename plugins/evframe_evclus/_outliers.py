"""Keeps the empty set for rows that have no others near them.

In many columns even the rows of one cluster are far apart, and least stress explains that with
mass on the empty set, which conflicts with everything.
"""

from __future__ import annotations

from collections.abc import Sequence, Sized

import numpy as np
from sklearn.utils import gen_batches

from evframe_evclus._dissimilarities import Array, Dissimilarities

NEAR_ROWS = 5
DELTA_IN_MEDIANS = 3


def reach(data: Dissimilarities, anchors: Array) -> Array:
    """How far each row is from its fifth nearest anchor, which may be itself."""
    rank = min(NEAR_ROWS, len(anchors)) - 1
    distances = np.empty(len(data))
    for rows in gen_batches(len(data), 256):
        distances[rows] = np.partition(data.to_anchors(rows, anchors), rank)[:, rank]
    return distances


def default_delta(square: Array, d0: float) -> float:
    """A multiple of the median reach of the distinct anchors, or half of ``d0`` if that is more.

    Rows nearer than that ask for a conflict of about a half at most.
    """
    distinct = Dissimilarities(np.unique(square, axis=0), precomputed=True)
    usual = float(np.median(reach(distinct, np.arange(len(square)))))
    return max(DELTA_IN_MEDIANS * usual, d0 / 2)


def without_empty_mass(masses: Array, rows: Array, focal_sets: Sequence[Sized]) -> Array:
    """A copy with these rows normalised. One with no other mass puts it on the largest set."""
    kept = masses[rows]
    kept[:, 0] = 0
    kept[~kept.any(axis=1), np.argmax([*map(len, focal_sets)])] = 1
    masses = masses.copy()
    masses[rows] = kept / kept.sum(axis=1, keepdims=True)
    return masses
