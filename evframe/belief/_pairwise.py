"""What two rows' masses say about their being in the same cluster."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import InputError
from evframe.belief._sets import Array, SetFamily
from evframe.belief._storage import Storage


class PairwiseMasses(NamedTuple):
    """Masses on the frame {same cluster, different clusters}, for pairs of rows."""

    empty: Array
    same: Array
    different: Array
    either: Array

    @property
    def bel(self) -> Array:
        """The belief that the two rows share a cluster."""
        return self.same

    @property
    def pl(self) -> Array:
        """The plausibility that they do."""
        return self.same + self.either


class PairFactors(NamedTuple):
    """Per-row terms whose inner products are the pairwise masses."""

    empty: Array
    singletons: Array
    masses: Array  # on the singletons, then on the larger sets
    plausibilities: Array  # of the same sets

    @classmethod
    def of(cls, storage: Storage) -> PairFactors:
        family = storage.family()
        larger = family.positions(np.flatnonzero(family.sizes > 1).tolist())
        queries = SetFamily.of_positions(storage.width, larger).holds
        singletons = storage.singletons()
        return cls(
            storage.by_size(lambda size: size == 0)[:, None],
            singletons,
            np.hstack([singletons, storage.mass(queries)]),
            np.hstack([storage.contour(), storage.pl(queries)]),
        )

    def take(self, rows: slice) -> PairFactors:
        return PairFactors(*(factor[rows] for factor in self))

    def across(self, other: PairFactors) -> PairwiseMasses:
        """Every row of these with every row of the other."""
        return self._with(other, lambda a, b: a @ b.T)

    def along(self, other: PairFactors) -> PairwiseMasses:
        """Row i of these with row i of the other."""
        return self._with(other, lambda a, b: np.einsum("ij,ij->i", a, b))

    def _with(self, other: PairFactors, inner: Callable[[Array, Array], Array]) -> PairwiseMasses:
        present = inner(1 - self.empty, 1 - other.empty)
        same = inner(self.singletons, other.singletons)
        meeting = inner(self.masses, other.plausibilities)
        return PairwiseMasses(
            1 - present, same, np.maximum(present - meeting, 0), np.maximum(meeting - same, 0)
        )


def check_pairs(pairs: Any, n_rows: int, name: str = "pairs") -> Array:
    """Pairs of positions below ``n_rows``, as a k x 2 array. Errors call them ``name``."""
    try:
        table = np.asarray(pairs if isinstance(pairs, np.ndarray) else list(pairs))
    except (TypeError, ValueError):
        table = np.array([None])
    if not table.size:
        return np.empty((0, 2), dtype=np.int64)
    if table.ndim != 2 or table.shape[1] != 2 or table.dtype.kind not in "iu":
        raise InputError(f"{name} must be a list of pairs of row positions, such as [(0, 5)].")
    if (outside := ((table < 0) | (table >= n_rows)).any(axis=1)).any():
        pair = tuple(table[outside.argmax()].tolist())
        raise InputError(f"{name} holds the pair {pair}, but rows run from 0 to {n_rows - 1}.")
    return table.astype(np.int64)
