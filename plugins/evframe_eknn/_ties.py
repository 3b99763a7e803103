"""Neighbours at one distance share the places that are left, so that row order never matters.

Equal rows with equal labels are searched as one, with a count. On rating scales the work then
grows with the distinct rows, and not with the size of a tie.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from evframe_eknn._evidence import Array, Neighborhoods

TOLERANCE = 1e-9
"""Distances this close, relatively, are equal: scaling a column changes their last bits."""
_CELLS = 2**20

Search: TypeAlias = Callable[[Array, int], tuple[Array, Array]]
"""From the positions of some queries and a width, to distances and training rows."""


class Groups(NamedTuple):
    """The training rows, gathered where both their features and their labels are equal."""

    order: Array
    """All the rows, in an order that depends on their values alone."""
    leaders: Array
    """One row of each group."""
    of_row: Array
    """Each row's group."""
    sizes: Array
    """For each row, how many rows it stands for."""
    kinds: Array
    """For each row, a row with the same label: the same one for all of them."""

    @classmethod
    def of(cls, X: Array, labels: Array, weights: Array, *, merge: bool = True) -> Groups:
        by_label, new_label = _sorted_runs(labels.reshape(len(X), -1))
        ranks = np.empty(len(X), dtype=np.intp)
        ranks[by_label] = np.cumsum(new_label) - 1
        order, new = _sorted_runs(np.column_stack([X, ranks]))
        new |= not merge
        of_row = np.empty(len(X), dtype=np.intp)
        of_row[order] = np.cumsum(new) - 1
        sizes = np.bincount(of_row, weights)[of_row] if merge else weights
        return cls(order, order[new], of_row, sizes, by_label[new_label][ranks])


class Ranking(NamedTuple):
    """Tables with a row for each query, nearest first. A cell stands for ``counts`` rows.

    ``nearer`` rows come before its tie, which holds ``tied`` rows.
    """

    neighbors: Array
    distances: Array
    counts: Array
    nearer: Array
    tied: Array

    def nearest(self, count: int) -> Neighborhoods:
        """The first ``count`` places, of which the last tie shares those that are left."""
        return self.places(0, count)

    def places(self, start: int, stop: int) -> Neighborhoods:
        """Who holds the places from ``start`` up to ``stop``, and how much of them."""
        held = np.minimum(stop, self.nearer + self.tied) - np.maximum(start, self.nearer)
        shares = self.counts * np.maximum(held, 0) / np.where(self.tied > 0, self.tied, 1)
        used = np.flatnonzero(shares.any(axis=0))
        tables = (table.take(used, axis=1) for table in (self.distances, self.neighbors, shares))
        return Neighborhoods.of(*tables)


def rank(
    search: Search, n_queries: int, count: int, groups: Groups, floor: float, own: Array | None
) -> Ranking:
    """At least ``count`` places for each query, with the whole of the last tie.

    Distances within ``floor`` are equal too. ``own`` gives each query a leader, one of whose rows
    is left out.
    """
    pending, parts = np.arange(n_queries), []
    width = first_width = count + 1 + (own is not None)
    while len(pending):
        width, unfinished = min(width, len(groups.leaders)), []
        for rows in np.array_split(pending, -(-len(pending) // max(1, _CELLS // width))):
            distances, neighbors = search(rows, width)
            counts = groups.sizes[neighbors]
            if own is not None:
                counts = np.maximum(counts - (neighbors == own[rows, None]), 0)
            found = _with_ties(neighbors, distances, counts, floor)
            done = (found.nearer[:, -1] >= count) | (width == len(groups.leaders))
            unfinished.append(rows[~done])
            if not done.all():
                found = Ranking(*(table[done] for table in found))
            if done.any():
                wide = width > first_width
                parts.append((rows[done], _by_label(found, count, groups.kinds) if wide else found))
        pending, width = np.concatenate(unfinished), 3 * width
    if len(parts) == 1:
        return parts[0][1]
    shape = n_queries, max(part.counts.shape[1] for _, part in parts)
    whole = Ranking(*(np.zeros(shape, table.dtype) for table in parts[0][1]))
    for rows, part in parts:
        for table, values in zip(whole, part, strict=True):
            table[rows, : values.shape[1]] = values
    return whole


def _with_ties(neighbors: Array, distances: Array, counts: Array, floor: float) -> Ranking:
    apart = distances[:, 1:] > distances[:, :-1] * (1 + TOLERANCE) + floor
    through = np.cumsum(counts, axis=1)
    nearer = through - counts
    if not apart.all():
        for j in range(1, counts.shape[1]):
            for table in (distances, nearer):
                np.copyto(table[:, j], table[:, j - 1], where=~apart[:, j - 1])
        for j in reversed(range(counts.shape[1] - 1)):
            np.copyto(through[:, j], through[:, j + 1], where=~apart[:, j])
    return Ranking(neighbors, distances, counts, nearer, through - nearer)


def _by_label(found: Ranking, count: int, kinds: Array) -> Ranking:
    """One cell for each label in each tie that holds a place, however many rows are in it."""
    rows, columns = np.nonzero((found.nearer < count) & (found.counts > 0))
    cells = Ranking(*(table[rows, columns] for table in found))
    cells = cells._replace(neighbors=kinds[cells.neighbors])
    order, new = _sorted_runs(np.column_stack([rows, cells.nearer, cells.neighbors]))
    merged = Ranking(*(values[order[new]] for values in cells))
    merged = merged._replace(counts=np.add.reduceat(cells.counts[order], np.flatnonzero(new)))
    rows = rows[order[new]]
    columns = np.arange(len(rows)) - np.searchsorted(rows, rows)
    shape = len(found.counts), columns.max(initial=0) + 1
    packed = Ranking(*(np.zeros(shape, values.dtype) for values in merged))
    for table, values in zip(packed, merged, strict=True):
        table[rows, columns] = values
    return packed


def _sorted_runs(table: Array) -> tuple[Array, Array]:
    """The rows' order by value, and where in it a row differs from the one before."""
    order = np.argsort(table[:, 0], kind="stable")
    if not np.diff(table[order, 0]).all():
        order = np.lexsort(table.T[::-1])
    ordered = table[order]
    return order, np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)][: len(table)]
