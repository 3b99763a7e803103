"""From probabilities to the least committed masses that have them as pignistic probabilities.

With a row's clusters ranked, p_1 >= p_2 >= ..., the set of the first j gets j (p_j - p_j+1). So a
toss-up between two clusters is all on their pair, and equal probabilities are the vacuous mass.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from evframe_mixture._rows import Array

ALL_SETS_UP_TO = 4
SETS_PER_CLUSTER = 3
MOST_DENSE_CELLS = 25_000_000
NEGLIGIBLE = 1e-6


def focal_sets(probabilities: Array) -> list[tuple[int, ...]]:
    """The empty set, the singletons, the pairs and triples that rows need most, and the frame."""
    c = probabilities.shape[1]
    if c <= ALL_SETS_UP_TO:
        return [A for size in range(c + 1) for A in combinations(range(c), size)]
    order = np.argsort(-probabilities, axis=1, kind="stable")
    ranked = np.take_along_axis(probabilities, order, axis=1)
    needs: dict[tuple[int, ...], float] = {}
    for size in (2, 3):
        sets, which = np.unique(np.sort(order[:, :size], axis=1), axis=0, return_inverse=True)
        masses, largest = size * (ranked[:, size - 1] - ranked[:, size]), np.zeros(len(sets))
        np.maximum.at(largest, which.ravel(), masses)
        needs.update(zip(map(tuple, sets.tolist()), largest.tolist(), strict=True))
    kept = sorted(needs, key=lambda A: -needs[A] / len(A))[: SETS_PER_CLUSTER * c]
    return [(), *combinations(range(c), 1), *sorted(kept, key=lambda A: (len(A), A)), (*range(c),)]


def masses(probabilities: Array, outlying: Array, sets: Sequence[Sequence[int]]) -> Array:
    """The n x f masses on ``sets``, of which the empty set gets ``outlying``.

    What belongs to a set that is not listed goes to its most probable pair, or else to its
    members one by one. That keeps the pignistic probabilities as they are.
    """
    n, c = probabilities.shape
    table, rows = np.zeros((n, len(sets))), np.arange(n)[:, None]
    least = probabilities.min(axis=1, keepdims=True)
    left = probabilities - least
    order = np.argsort(-left, axis=1, kind="stable")
    for size in range(min(3, c - 1), 1, -1):
        members = order[:, :size]
        columns = _columns(np.sort(members, axis=1), sets, c)
        each = np.where(columns > 0, left[rows, members[:, -1:]], 0)
        table[rows, columns] += size * each
        left[rows, members] -= each
    table[:, 1 : c + 1] = left
    table[:, -1:] += c * least
    table *= 1 - outlying[:, None]
    table[:, 0] = outlying
    return table


class MassTable:
    """Masses that come in blocks of rows. A huge table is sparse, without negligible masses."""

    def __init__(self, n_rows: int, n_sets: int) -> None:
        self.dense = np.empty((n_rows, n_sets)) if n_rows * n_sets <= MOST_DENSE_CELLS else None
        self.parts: list[Any] = []

    def add(self, block: slice, values: Array) -> None:
        if self.dense is None:
            values = np.where(values < NEGLIGIBLE, 0, values)
            self.parts.append(sparse.csr_array(values / values.sum(axis=1, keepdims=True)))
        else:
            self.dense[block] = values

    def whole(self) -> Any:
        parts, self.parts = self.parts, []
        return sparse.vstack(parts) if self.dense is None else self.dense


def _columns(members: Array, sets: Sequence[Sequence[int]], c: int) -> Array:
    """Where each row of ``members`` is among the sets, or 0 if it is not there (n x 1)."""
    digits = c ** np.arange(members.shape[1])
    places = {int(digits @ A): j for j, A in enumerate(sets) if len(A) == len(digits)}
    keys, which = np.unique(members @ digits, return_inverse=True)
    return np.array([places.get(key, 0) for key in keys.tolist()])[which, None]
