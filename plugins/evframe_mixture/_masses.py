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

from evframe.belief import nested_masses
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
    needs: dict[tuple[int, ...], float] = {}
    _, pairs, triples, *_ = nested_masses(probabilities, depth=4)  # a triple's mass needs p_4
    for sets, which, masses in (pairs, triples):
        largest = np.zeros(len(sets))
        np.maximum.at(largest, which, masses)
        needs.update(zip(map(tuple, sets.tolist()), largest.tolist(), strict=True))
    kept = sorted(needs, key=lambda A: -needs[A] / len(A))[: SETS_PER_CLUSTER * c]
    return [(), *combinations(range(c), 1), *sorted(kept, key=lambda A: (len(A), A)), (*range(c),)]


def masses(
    probabilities: Array,
    outlying: Array,
    sets: Sequence[Sequence[int]],
    beliefs: Array | float = 0.0,
) -> Array:
    """The n x f masses on ``sets``, of which the empty set gets ``outlying``.

    The ``beliefs`` stay on their clusters, and only the rest of the probabilities is nested.
    What belongs to a set that is not listed goes to its most probable pair, or else to its
    members one by one. That keeps the pignistic probabilities as they are.
    """
    n, c = probabilities.shape
    probabilities = probabilities - beliefs
    table, rows = np.zeros((n, len(sets))), np.arange(n)
    least = probabilities.min(axis=1, keepdims=True)
    left = probabilities - least
    places = {tuple(A): j for j, A in enumerate(sets)}
    pairs_and_triples = nested_masses(probabilities, depth=3)[1:-1] if c > 2 else []
    for nested, which, _ in reversed(pairs_and_triples):
        members = nested.T.take(which, axis=1)
        columns = np.array([places.get(tuple(A), 0) for A in nested.tolist()])[which]
        each = np.where(columns > 0, left[rows, members].min(axis=0), 0)
        table[rows, columns] += len(members) * each
        left[rows, members] -= each
    table[:, 1 : c + 1] = left + beliefs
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
