"""Dissimilarities from features or from a matrix, and the conflict that they ask for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist, squareform
from sklearn.utils import gen_batches

Array: TypeAlias = NDArray[Any]

AGREEMENT_AT_D0 = 0.05
FARTHEST = 1e100
"""A cap on distances, far past the point of total conflict, that keeps their squares finite."""
CELLS_PER_BLOCK = 2**17


@dataclass(frozen=True)
class Dissimilarities:
    """A table whose rows hold features, or if ``precomputed`` the dissimilarities themselves."""

    table: Array
    precomputed: bool

    def __len__(self) -> int:
        return len(self.table)

    def between(self, first: Array, second: Array) -> Array:
        """From row ``first[k]`` to row ``second[k]``, for each k."""
        if self.precomputed:
            return self.table[first, second]
        squares = np.empty(len(first))
        for part in gen_batches(len(first), max(CELLS_PER_BLOCK // self.table.shape[1], 1)):
            gaps = self.table.take(first[part], axis=0) - self.table.take(second[part], axis=0)
            squares[part] = np.einsum("ij,ij->i", gaps, gaps)
        return np.minimum(np.sqrt(squares), FARTHEST)

    def as_anchors(self, rows: Array) -> Array:
        """What :meth:`to_anchors` needs to know of these rows: their positions or features."""
        return rows if self.precomputed else self.table[rows]

    def to_anchors(self, rows: Array | slice, anchors: Array) -> Array:
        """From each of these rows to each anchor."""
        table = self.table[rows]
        distances = table[:, anchors] if self.precomputed else cdist(table, anchors)
        return np.minimum(distances, FARTHEST, out=distances)


def default_d0(square: Array, n_clusters: int) -> float:
    """1.1 times a quantile, leaving out the zeros if they would make it zero.

    It is 0.9 up to 4 clusters, and then falls with the share of pairs that lie in one cluster.
    """
    values = squareform(square, checks=False)
    if not values.any():
        return 1.0
    share = 0.9 * 3 / max(n_clusters - 1, 3)
    return 1.1 * float(np.quantile(values, share) or np.quantile(values[values > 0], share))


def wanted_conflict(dissimilarities: Array, d0: float) -> Array:
    """``1 - 0.05 ** (d / d0) ** 2``: 0 for identical rows, and 0.95 at ``d0``."""
    table = np.minimum(dissimilarities, 10 * d0)  # then in place: this is most of a large fit
    table /= d0
    table *= table
    table *= np.log(AGREEMENT_AT_D0)
    return np.subtract(1, np.exp(table, out=table), out=table)
