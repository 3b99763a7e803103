"""Storage of masses that are listed set by set, in full or sparsely."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evframe.belief._sets import BLOCK_CELLS, Array, MassTable, SetFamily, check_cells, row_blocks


class Ranked(NamedTuple):
    sets: list[list[int]]
    which: Array
    masses: Array


class Storage(ABC):
    """What every summary and decision is built from. Queries are boolean tables, a set a row."""

    n_rows: int
    width: int

    @abstractmethod
    def take(self, rows: Array | slice) -> Storage: ...
    @abstractmethod
    def family(self) -> SetFamily: ...
    @abstractmethod
    def dense(self) -> Array: ...
    @abstractmethod
    def mass(self, queries: Array) -> Array: ...
    @abstractmethod
    def bel(self, queries: Array) -> Array: ...
    @abstractmethod
    def pl(self, queries: Array) -> Array: ...
    @abstractmethod
    def commonality(self, queries: Array) -> Array: ...
    @abstractmethod
    def singletons(self) -> Array: ...
    @abstractmethod
    def contour(self) -> Array: ...
    @abstractmethod
    def shares(self) -> Array:
        """Each set's mass shared equally among its members: the pignistic, before rescaling."""

    @abstractmethod
    def by_size(self, score: Callable[[Array], Array]) -> Array:
        """The sum of ``m(A) * score(|A|)``."""

    @abstractmethod
    def largest(self, count: int) -> Ranked: ...
    @abstractmethod
    def arrays(self) -> dict[str, Any]:
        """What a file stores."""

    def n_sets(self) -> int:
        return len(self.family())

    def table(self) -> MassTable:
        values = self.dense()
        return MassTable(self.family().masks, values)

    def best(self) -> Array:
        """The hypothesis of largest pignistic probability."""
        return self.blockwise(lambda block: block.shares().argmax(axis=1))

    def undominated(self) -> Array:
        """Interval dominance: no other hypothesis has more belief than this has plausibility."""
        bel = self.singletons()
        return np.maximum(self.contour(), bel) >= bel.max(axis=1, keepdims=True)

    def blockwise(self, compute: Callable[[Storage], Array], cells: int | None = None) -> Array:
        blocks = row_blocks(self.n_rows, cells or self.width)
        return np.concatenate([compute(self.take(rows)) for rows in blocks])


class Listed(Storage):
    """Masses on a list of sets, where every set function is a weighted sum over that list."""

    def __init__(self, sets: SetFamily, n_rows: int) -> None:
        self.sets, self.n_rows, self.width = sets, n_rows, sets.width

    @abstractmethod
    def weighted(self, weights: Array) -> Array:
        """``masses @ weights``."""

    @abstractmethod
    def per_member(self, weights: Array) -> Array:
        """For each hypothesis, the sum of ``m(A) * weights[A]`` over the sets that hold it."""

    def family(self) -> SetFamily:
        return self.sets

    def mass(self, queries: Array) -> Array:
        overlap = self.sets.overlap(queries)
        return self.weighted((overlap == self._sizes) & (overlap == queries.sum(axis=1)))

    def bel(self, queries: Array) -> Array:
        return self.weighted((self.sets.overlap(queries) == self._sizes) & (self._sizes > 0))

    def pl(self, queries: Array) -> Array:
        return self.weighted(self.sets.overlap(queries) > 0)

    def commonality(self, queries: Array) -> Array:
        return self.weighted(self.sets.overlap(queries) == queries.sum(axis=1))

    def singletons(self) -> Array:
        return self.per_member(self.sets.sizes == 1)

    def contour(self) -> Array:
        return self.per_member(np.ones(len(self.sets)))

    def shares(self) -> Array:
        return self.per_member(1 / np.maximum(self.sets.sizes, 1))

    def by_size(self, score: Callable[[Array], Array]) -> Array:
        return self.weighted(score(self._sizes))[:, 0]

    @property
    def _sizes(self) -> Array:
        return self.sets.sizes[:, None]

    def _ranked(self, index: Array, masses: Array) -> Ranked:
        used = np.flatnonzero(np.bincount(index.ravel(), minlength=len(self.sets)))
        return Ranked(self.sets.positions(used.tolist()), np.searchsorted(used, index), masses)


class Dense(Listed):
    def __init__(self, sets: SetFamily, values: Array) -> None:
        super().__init__(sets, len(values))
        self.values = values

    def take(self, rows: Array | slice) -> Dense:
        return Dense(self.sets, self.values[rows])

    def dense(self) -> Array:
        return self.values

    def weighted(self, weights: Array) -> Array:
        return self.values @ weights.astype(float)

    def per_member(self, weights: Array) -> Array:
        sets = self.sets
        if self.width > len(sets):  # the answer is then larger than the masses themselves
            check_cells(self.n_rows, self.width)
        if len(sets) * self.width <= 8 * BLOCK_CELLS:
            return self.weighted(sets.holds * weights[:, None])
        sums = np.empty((self.n_rows, self.width))
        for row, masses in zip(sums, self.values, strict=True):
            row[:] = np.bincount(sets.members, (masses * weights)[sets.owners], self.width)
        return sums

    def largest(self, count: int) -> Ranked:
        if count == 1:
            index = self.values.argmax(axis=1)[:, None]
        else:
            blocks = (self.values[rows] for rows in row_blocks(self.n_rows, len(self.sets)))
            orders = (np.argsort(-block, axis=1, kind="stable") for block in blocks)
            index = np.concatenate([order[:, :count].copy() for order in orders])
        return self._ranked(index, np.take_along_axis(self.values, index, axis=1))

    def arrays(self) -> dict[str, Any]:
        return {"sets": self.sets.positions(), "masses": self.values}


class Sparse(Listed):
    """Compressed rows: row i has ``values[k]`` on set ``columns[k]``, for k from ``starts[i]``."""

    def __init__(self, sets: SetFamily, starts: Array, columns: Array, values: Array) -> None:
        super().__init__(sets, len(starts) - 1)
        self.starts, self.columns, self.values = starts, columns, values

    @cached_property
    def rows(self) -> Array:
        return np.repeat(np.arange(self.n_rows), np.diff(self.starts))

    def take(self, rows: Array | slice) -> Sparse:
        first = self.starts[:-1][rows]
        lengths = self.starts[1:][rows] - first
        entries = _ranges(first, lengths)
        starts = np.concatenate([[0], np.cumsum(lengths)])
        return Sparse(self.sets, starts, self.columns[entries], self.values[entries])

    def dense(self) -> Array:
        check_cells(self.n_rows, len(self.sets))
        table = np.zeros((self.n_rows, len(self.sets)))
        table[self.rows, self.columns] = self.values
        return table

    def weighted(self, weights: Array) -> Array:
        check_cells(self.n_rows, weights.shape[1])
        sums = np.empty((self.n_rows, weights.shape[1]))
        for k, weight in enumerate(weights.T):
            sums[:, k] = np.bincount(self.rows, self.values * weight[self.columns], self.n_rows)
        return sums

    def per_member(self, weights: Array) -> Array:
        check_cells(self.n_rows, self.width)
        rows, members, sums = self._named(weights)
        table = np.repeat(self._on_frame(weights)[:, None], self.width, axis=1)
        table[rows, members] += sums
        return table

    def best(self) -> Array:
        rows, members, shares = self._named(1 / np.maximum(self.sets.sizes, 1))
        order = np.lexsort((members, -shares, rows))
        named, first = np.unique(rows[order], return_index=True)
        best = np.zeros(self.n_rows, dtype=np.int64)
        best[named] = members[order[first]]
        return best

    def dominance(self) -> tuple[Array, Array]:
        """How many hypotheses interval dominance leaves, and one of them, with no n x c table."""
        ones = np.ones(len(self.sets))
        rows, members, pl = self._named(ones)
        floor, top = self._on_frame(ones), np.zeros(self.n_rows)
        np.maximum.at(top, rows, self._named(self.sets.sizes == 1)[2])
        left = pl + floor[rows] >= top[rows]
        one = np.zeros(self.n_rows, dtype=np.int64)
        one[rows[left]] = members[left]
        count = np.bincount(rows[left], minlength=self.n_rows)
        return np.where(floor >= top, self.width, count), one

    def largest(self, count: int) -> Ranked:
        count = min(count, len(self.sets))
        order = np.lexsort((self.columns, -self.values, self.rows))
        rank = np.arange(len(order)) - self.starts[self.rows]
        kept = rank < count
        index = np.repeat(self.columns[order[rank == 0], None], count, axis=1)
        masses = np.zeros(index.shape)
        index[self.rows[kept], rank[kept]] = self.columns[order[kept]]
        masses[self.rows[kept], rank[kept]] = self.values[order[kept]]
        return self._ranked(index, masses)

    def arrays(self) -> dict[str, Any]:
        return {
            "sets": self.sets.positions(),
            "starts": self.starts,
            "columns": self.columns,
            "values": self.values,
        }

    def _on_frame(self, weights: Array) -> Array:
        return self.weighted((weights * (self.sets.sizes == self.width))[:, None])[:, 0]

    def _named(self, weights: Array) -> tuple[Array, Array, Array]:
        """``per_member`` as (row, hypothesis, sum), leaving out the frame, which names them all."""
        sizes = np.where(self.sets.sizes == self.width, 0, self.sets.sizes)[self.columns]
        members = self.sets.members[_ranges(self.sets.starts[self.columns], sizes)]
        cells = np.repeat(self.rows, sizes) * self.width + members
        cells, place = np.unique(cells, return_inverse=True)
        sums = np.bincount(place, np.repeat(self.values * weights[self.columns], sizes))
        return cells // self.width, cells % self.width, sums


def _ranges(starts: Array, lengths: Array) -> Array:
    """``range(start, start + length)`` for each pair, end to end."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
