"""The masses of many rows, written and checked block by block."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from evframe.belief import CredalPartition, Frame, MassArray
from evframe.belief._frame import Subset
from evframe.belief._sets import Array
from evframe.belief._storage import Dense
from evframe.belief._validation import are_masses, row_sums
from evframe.learning._blocks import RowBlocks
from evframe.learning._lazy_partition import LazyPartition


def tabulate_masses(
    rows: RowBlocks,
    frame: Frame,
    focal_sets: Iterable[Subset],
    fill: Callable[..., Any],
    *,
    kind: type[MassArray] = CredalPartition,
) -> Any:
    """A ``kind`` whose table ``fill(X, *columns, out)`` writes, a block of rows at a time.

    Each block is checked by the thread that wrote it, while it is still in the cache. Dask rows
    give a ``LazyPartition``.
    """
    sets = list(focal_sets)
    if rows.lazy:
        return LazyPartition(frame, sets, rows.stack(_filled, fill, len(sets), width=len(sets)))
    table = np.empty((len(rows), len(sets)))
    empty = kind(frame, sets, table[:0])
    if rows.beside(*rows.columns, table).sum(_needs_attention, fill):
        return kind(frame, sets, table, copy=False)  # which rescales a row, or names its fault
    return kind._wrap(empty.frame, Dense(empty._stored.family(), table))


def _filled(fill: Callable[..., Any], width: int, X: Array, *columns: Array) -> Array:
    out = np.empty((len(X), width))
    fill(X, *columns, out)
    return out


def _needs_attention(fill: Callable[..., Any], *blocks: Array) -> bool:
    fill(*blocks)
    return not are_masses(blocks[-1], row_sums(blocks[-1]))
