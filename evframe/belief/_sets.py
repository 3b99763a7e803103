"""Families of subsets, and tables of masses over them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evframe._errors import TooLargeError, byte_size

Array: TypeAlias = NDArray[Any]

MAX_CELLS = 2**28
"""The most numbers in a table that is derived rather than given: 2 GB."""
BLOCK_CELLS = 2**20


class MassTable(NamedTuple):
    """Masses as the rules see them: ``values[i, j]`` is row i's mass on the set ``masks[j]``."""

    masks: Array
    values: Array

    def column(self, mask: int) -> Array:
        places = np.flatnonzero(self.masks == mask)
        if len(places) == 1:
            return self.values[:, places[0]].copy()
        return self.values[:, places].sum(axis=1)

    def without(self, mask: int) -> MassTable:
        kept = self.masks != mask
        if kept[1:].all():  # the usual case, the empty set in front, needs no copy
            return self if kept.all() else MassTable(self.masks[1:], self.values[:, 1:])
        return MassTable(self.masks[kept], self.values[:, kept])

    def moved_to(self, masks: Array) -> MassTable:
        """Each set's mass goes to its image in ``masks``; masses that meet add up."""
        targets, place = np.unique(masks, return_inverse=True)
        return MassTable(targets, add_columns(self.values, place, len(targets)))

    def plus(self, mask: int, values: Array) -> MassTable:
        masks = np.append(self.masks, np.array([mask], dtype=self.masks.dtype))
        return MassTable(masks, np.column_stack([self.values, values])).moved_to(masks)

    def negated(self, full: int) -> MassTable:
        """Every set's mass on its complement: this swaps each notion with its De Morgan dual."""
        return MassTable(self.masks ^ full, self.values)

    def pruned(self) -> MassTable:
        if self.values[:1].all():  # spares a pass over every row
            return self
        used = self.values.any(axis=0)
        return self if used.all() else MassTable(self.masks[used], self.values[:, used])

    def over_power_set(self, width: int) -> Array:
        check_cells(len(self.values), 2**width)
        dense = np.zeros((len(self.values), 2**width))
        dense[:, self.masks] = self.values
        return dense


class SetFamily:
    """Subsets of a frame of ``width`` labels, kept as (set, member) pairs in order.

    Bit masks are built on demand, since thousands of singletons would need width² bits.
    """

    def __init__(self, width: int, sizes: Array, members: Array) -> None:
        self.width, self.sizes, self.members = width, sizes, members

    @classmethod
    def of_positions(cls, width: int, sets: Sequence[Sequence[int]]) -> SetFamily:
        sizes = np.fromiter(map(len, sets), np.int64, len(sets))
        return cls(width, sizes, np.fromiter(itertools.chain.from_iterable(sets), np.int64))

    @classmethod
    def of_masks(cls, width: int, masks: Array) -> SetFamily:
        sizes, members = [], []
        for block in row_blocks(len(masks), width, 8 * BLOCK_CELLS):
            holds = membership(masks[block], width)
            sizes.append(holds.sum(axis=1))
            members.append(holds.nonzero()[1])
        family = cls(width, np.concatenate(sizes), np.concatenate(members))
        family.__dict__.update({"masks": masks} | ({"holds": holds} if len(sizes) == 1 else {}))
        return family

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> Array:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def owners(self) -> Array:
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def holds(self) -> Array:
        """Whether each set holds each label."""
        _check_sets(len(self), self.width)
        holds = np.zeros((len(self), self.width), dtype=bool)
        holds[self.owners, self.members] = True
        return holds

    @cached_property
    def masks(self) -> Array:
        return masks_of(self.holds)

    def positions(self, which: Iterable[int] | None = None) -> list[list[int]]:
        members, starts, sizes = self.members.tolist(), self.starts.tolist(), self.sizes.tolist()
        chosen = range(len(self)) if which is None else which
        return [members[starts[j] : starts[j] + sizes[j]] for j in chosen]

    def overlap(self, queries: Array) -> Array:
        """``|A ∩ B|`` for each set A, and each row B of a boolean table."""
        if len(self) * self.width <= 8 * BLOCK_CELLS:
            return self.holds.astype(float) @ queries.T
        counts = [np.bincount(self.owners, query[self.members], len(self)) for query in queries]
        return np.reshape(counts, (len(queries), len(self))).T


def mask_array(masks: Iterable[int], width: int) -> Array:
    """Machine integers where they are wide enough, and Python's beyond."""
    return np.array(list(masks), dtype=np.int64 if width < 64 else object)


def singleton_masks(width: int) -> Array:
    _check_sets(width, width, bytes_per_label=1 / 8)
    return mask_array((1 << k for k in range(width)), width)


def _check_sets(count: int, width: int, bytes_per_label: float = 1) -> None:
    if (size := count * width * bytes_per_label) > 2 * MAX_CELLS:
        raise TooLargeError(
            f"{count:,} focal sets on a frame of {width:,} labels take {byte_size(size)} here, and "
            f"the limit is {byte_size(2 * MAX_CELLS)}. Coarsen the frame, or use fewer focal sets."
        )


def membership(masks: Array, width: int) -> Array:
    _check_sets(len(masks), width)
    if masks.dtype != object:
        return (masks[:, None] >> np.arange(width) & 1).astype(bool)
    length = (width + 7) // 8
    packed = np.frombuffer(b"".join(mask.to_bytes(length, "little") for mask in masks), np.uint8)
    bits = np.unpackbits(packed.reshape(-1, length), axis=1, count=width, bitorder="little")
    return bits.astype(bool)


def masks_of(holds: Array) -> Array:
    width = holds.shape[1]
    if width < 64:
        return holds @ (1 << np.arange(width))
    packed = np.packbits(holds, axis=1, bitorder="little")
    return mask_array((int.from_bytes(row.tobytes(), "little") for row in packed), width)


def distinct_rows(holds: Array) -> tuple[list[list[int]], Array]:
    """The distinct sets among the rows of a boolean table, and which of them each row is."""
    _, first, index = np.unique(masks_of(holds), return_index=True, return_inverse=True)
    return [np.flatnonzero(row).tolist() for row in holds[first]], index


def add_columns(values: Array, place: Array, count: int) -> Array:
    """Column j is added to column ``place[j]`` of the result."""
    if 0 < len(values) < len(place):
        return np.array([np.bincount(place, row, count) for row in values])
    check_cells(len(values), count)
    sums = np.zeros((count, len(values)))
    for target, column in zip(place.tolist(), values.T, strict=True):
        sums[target] += column
    return sums.T


def row_blocks(n_rows: int, cells_per_row: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    step = max(1, cells // max(1, cells_per_row))
    return (slice(start, start + step) for start in range(0, max(n_rows, 1), step))


def check_cells(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS:
        columns = f"{n_columns:,}" if n_columns < 10**12 else f"2^{(n_columns - 1).bit_length()}"
        raise TooLargeError(
            f"A table of {n_rows:,} rows and {columns} columns takes "
            f"{byte_size(8 * n_rows * n_columns)}, and the limit is {byte_size(8 * MAX_CELLS)}. "
            "Take fewer rows at a time, or use summaries such as largest() and status()."
        )
