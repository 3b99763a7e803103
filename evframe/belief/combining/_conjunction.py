"""The conjunctive sum, by whichever route is quickest and loses no digits.

No route subtracts, so a small mass keeps its relative precision under any conflict.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from evframe._errors import TooLargeError
from evframe.belief._sets import (
    MAX_CELLS,
    Array,
    MassTable,
    add_columns,
    check_cells,
    mask_array,
    row_blocks,
)

MAX_PAIRS = 50_000_000
"""The most pairs of focal sets that one step intersects."""
MAX_SPLIT_WIDTH = 19
_MATRIX_WIDTH = 4
SAFE_SURVIVAL = 1e-30
"""While this much mass survives, what underflows is below 1e-278 of the normalised result."""


class Conjunction(NamedTuple):
    survivors: MassTable
    """The non-empty sets, summing to 1, or to 0 in a row of total conflict."""
    kept: Array
    lost: Array
    """What fell on those sets, and on the empty one. Rounding keeps their sum from being 1."""

    @property
    def survival(self) -> Array:
        return self.kept / (self.kept + self.lost)

    @property
    def conflict(self) -> Array:
        return self.lost / (self.kept + self.lost)

    def unnormalized(self) -> MassTable:
        masks, values = self.survivors
        return MassTable(masks, values * self.survival[:, None]).plus(0, self.conflict)


def conjoin(tables: Sequence[MassTable], width: int) -> Conjunction:
    if len(tables) > 2:
        weights, others = _group_simple(tables, (1 << width) - 1)
        return conjoin_weights(weights, width, others)
    return conjoin_weights({}, width, tables)


def conjoin_weights(
    weights: dict[int, Array], width: int, tables: Sequence[MassTable] = ()
) -> Conjunction:
    """The conjunctive sum of ``tables`` and of one simple mass per set in ``weights``."""
    if not weights:
        return _directly(tables, width) or _in_logs(tables, [], width)
    # Small sets go first: they keep the running list of focal sets short.
    masks = mask_array(sorted(weights, key=int.bit_count), width)
    pairs = np.column_stack([masks, masks | (1 << width) - 1])
    w = np.array([weights[mask] for mask in masks.tolist()])
    if _survival_bound(masks, w, width) >= SAFE_SURVIVAL:
        simple = map(MassTable, pairs, np.stack([-np.expm1(-w), np.exp(-w)], axis=-1))
        if result := _directly([*tables, *simple], width):
            return result
    with np.errstate(divide="ignore"):
        logs = np.stack([np.log(-np.expm1(-w)), -w], axis=-1)
    return _in_logs(tables, [*map(MassTable, pairs, logs)], width)


def _directly(tables: Sequence[MassTable], width: int) -> Conjunction | None:
    """Plain products, unless so little survives that underflow may have mattered."""
    product = _product(tables, _multiply, width)
    masks, survivors = product.without(0)
    survival, conflict = survivors.sum(axis=1), product.column(0)
    if survival.min(initial=1) < SAFE_SURVIVAL:
        return None
    # In place, unless they are a source's own: on many rows, fresh memory is the main cost.
    survivors = np.divide(survivors, survival[:, None], out=survivors if len(tables) > 1 else None)
    return Conjunction(MassTable(masks, survivors), survival, conflict)


def _in_logs(tables: Sequence[MassTable], logs: Sequence[MassTable], width: int) -> Conjunction:
    with np.errstate(divide="ignore"):
        factors = [*(MassTable(masks, np.log(values)) for masks, values in tables), *logs]
        return _from_logs(_product(factors, _multiply_logs, width))


def _survival_bound(masks: Array, weights: Array, width: int) -> float:
    """The least, over rows, of the largest plausibility that the simple masses leave."""
    if width >= 64:
        return 1.0
    outside = (masks[:, None] >> np.arange(width) & 1) == 0
    against = np.minimum(weights, 1e4).T @ outside
    return float(np.exp(-against.min(axis=1).max(initial=0)))


def _group_simple(
    tables: Sequence[MassTable], full: int
) -> tuple[dict[int, Array], list[MassTable]]:
    """Simple masses on the same set add their weights of evidence."""
    masks, pairs, others = [], [], []
    for table in tables:
        if len(table.masks) == 2 and table.masks[1] == full:
            masks.append(int(table.masks[0]))
            pairs.append(table.values)
        else:
            others.append(table)
    if not masks:
        return {}, others
    mass, rest = np.moveaxis(np.array(pairs), 2, 0)
    with np.errstate(divide="ignore"):
        weights = np.where(mass < 0.5, -np.log1p(-np.minimum(mass, 0.5)), -np.log(rest))
    places: dict[int, int] = defaultdict(lambda: len(places))
    place = np.array([places[mask] for mask in masks])
    return dict(zip(places, add_columns(weights.T, place, len(places)).T, strict=True)), others


def _product(
    tables: Sequence[MassTable],
    multiply: Callable[[MassTable, MassTable, int], MassTable],
    width: int,
) -> MassTable:
    product, looked = tables[0], width <= MAX_SPLIT_WIDTH
    for done, table in enumerate(tables[1:], start=1):
        if not looked and len(product.masks) * len(table.masks) > _pair_limit(width) // 100:
            _look_ahead(product.masks, tables[done:], width)
            looked = True
        product = multiply(product, table, width)
    return product


def _look_ahead(masks: Array, tables: Sequence[MassTable], width: int) -> None:
    """Follow the sets alone, which is far quicker, so that a refusal comes before the work."""
    for table, later in itertools.pairwise(tables):
        _check_pairs(len(masks), len(table.masks), width)
        meets = (table.masks[:, None] & masks).ravel()
        meets.sort()
        masks = meets[np.concatenate([[True], meets[1:] != meets[:-1]])]
        _check_pairs(len(masks), len(later.masks), width)


def _pair_limit(width: int) -> int:
    return MAX_PAIRS if width < 64 else min(MAX_PAIRS // 25, 64 * MAX_CELLS // width)


def _check_pairs(first: int, second: int, width: int) -> None:
    if first * second > _pair_limit(width):
        raise TooLargeError(
            f"Combining {first:,} with {second:,} focal sets takes {first * second:,} "
            f"intersections, and the limit is {_pair_limit(width):,}. Shorten the sources with "
            "approximate(k), or use combine_contours."
        )


def _intersections(a: MassTable, b: MassTable, width: int) -> tuple[Array, Array]:
    """The distinct intersections, and which of them each pair of focal sets gives."""
    _check_pairs(len(a.masks), len(b.masks), width)
    count = len(a.masks) * len(b.masks)
    meets = (a.masks[:, None] & b.masks).ravel()
    if 2**width > 16 * count:
        return _distinct(meets, width)
    seen = np.zeros(2**width, dtype=np.int64)
    seen[meets] = 1
    masks = seen.nonzero()[0]
    seen[masks] = np.arange(len(masks))
    return masks, seen[meets]


def _distinct(masks: Array, width: int) -> tuple[Array, Array]:
    """``np.unique`` and its inverse. Positions ride in the low bits: sorting beats argsort."""
    shift = len(masks).bit_length()
    if width + shift > 63:
        return np.unique(masks, return_inverse=True)
    keys = np.sort(masks << shift | np.arange(len(masks)))
    ordered, place = keys >> shift, np.empty(len(masks), dtype=np.int64)
    new = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    place[keys & (1 << shift) - 1] = new.cumsum() - 1
    return ordered[new], place


def _multiply(a: MassTable, b: MassTable, width: int) -> MassTable:
    n_rows, n_pairs = len(a.values), len(a.masks) * len(b.masks)
    if width <= MAX_SPLIT_WIDTH and n_pairs > 2000 + 4 * 3**width:
        x, y = a.over_power_set(width), b.over_power_set(width)
        blocks = row_blocks(n_rows, 3**width, cells=2**16)
        product = np.concatenate([_split_product(x[rows].T, y[rows].T).T for rows in blocks])
        return MassTable(np.arange(2**width), product).pruned()

    masks, place = _intersections(a, b, width)
    check_cells(n_rows, len(masks))
    if 0 < n_rows < n_pairs:
        products = (np.outer(x, y).ravel() for x, y in zip(a.values, b.values, strict=True))
        return MassTable(masks, np.array([np.bincount(place, p, len(masks)) for p in products]))
    sums = np.zeros((len(masks), n_rows))
    partners = place.reshape(len(a.masks), -1).tolist()
    for rows in row_blocks(n_rows, 1, cells=2**14):
        x, y = (np.ascontiguousarray(table.values[rows].T) for table in (a, b))
        columns, totals = list(y), list(sums[:, rows])
        for mass, targets in zip(x, partners, strict=True):
            pooled: dict[int, Array] = {}
            for column, target in zip(columns, targets, strict=True):
                pooled[target] = pooled[target] + column if target in pooled else column
            for target, column in pooled.items():
                totals[target] += mass * column
    return MassTable(masks, sums.T)


def _split_product(a: Array, b: Array) -> Array:
    """The product of two power-set vectors (axis 0) in 3^n steps.

    Split on one label, with index 1 for the sets that hold it:
    c1 = a1 b1, and c0 = a0 (b0 + b1) + a1 b0.
    """
    half, batch = len(a) // 2, a.shape[1]
    if len(a) <= 2**_MATRIX_WIDTH:
        left, right, gather = _split_matrices(half.bit_length())
        blocks = row_blocks(batch, len(left), cells=2**13)
        return np.hstack([gather @ ((left @ a[:, k]) * (right @ b[:, k])) for k in blocks])
    a0, a1, b0, b1 = a[:half], a[half:], b[:half], b[half:]
    lefts, rights = (a0, a1, a1), (b0 + b1, b0, b1)
    if batch * 3 ** half.bit_length() > 2**18:
        parts = list(map(_split_product, lefts, rights))
    else:
        joined = _split_product(np.concatenate(lefts, axis=1), np.concatenate(rights, axis=1))
        parts = [joined[:, k * batch : (k + 1) * batch] for k in range(3)]
    return np.concatenate([parts[0] + parts[1], parts[2]])


@cache
def _split_matrices(width: int) -> list[Array]:
    """The same split on several labels at once, as tables of 0 and 1: for a, for b, and back."""
    steps = [[1, 0], [0, 1], [0, 1]], [[1, 1], [1, 0], [0, 1]], [[1, 1, 0], [0, 0, 1]]
    tables: list[Array] = [np.ones((1, 1))] * 3
    for _ in range(width):
        tables = [np.kron(table, step) for table, step in zip(tables, steps, strict=True)]
    return tables


def _multiply_logs(a: MassTable, b: MassTable, width: int) -> MassTable:
    masks, place = _intersections(a, b, width)
    check_cells(len(a.values), len(masks))
    sums = np.empty((len(a.values), len(masks)))
    for rows in row_blocks(len(sums), len(place)):
        terms = (a.values[rows, :, None] + b.values[rows, None, :]).ravel()
        block = sums[rows]
        cells = place if len(block) == 1 else _cells(len(block), len(masks), place)
        peak = np.full(block.size, -1e300)
        np.maximum.at(peak, cells, terms)
        total = np.bincount(cells, np.exp(terms - peak[cells]), block.size)
        block[:] = (peak + np.log(total)).reshape(block.shape)
    return MassTable(masks, sums)


def _cells(n_rows: int, n_columns: int, place: Array) -> Array:
    return (np.arange(n_rows)[:, None] * n_columns + place).ravel()


def _from_logs(logs: MassTable) -> Conjunction:
    masks, values = logs.without(0)
    peak = values.max(axis=1, initial=-1e300, keepdims=True)
    scaled = np.exp(values - peak)
    sums = scaled.sum(axis=1, keepdims=True)
    survival = (sums * np.exp(peak))[:, 0]
    conflict = MassTable(logs.masks, np.exp(logs.values)).column(0)
    survivors = MassTable(masks, scaled / np.where(sums > 0, sums, 1))
    return Conjunction(survivors, survival, conflict)
