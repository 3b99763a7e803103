"""The sweep, which is sequential by nature. Its tests hold a readable twin.

A graph is the triple (starts, rows, weights) of a compressed sparse table. ``heard`` lists each
row's neighbours, and ``heard_by`` the rows that have it as a neighbour.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

from evframe.learning import kernel
from evframe_eknnclus._evidence import Array

Graph: TypeAlias = tuple[Array, Array, Array]

TIE = 1e-12
"""A row moves only for a relative gain above this, so that rounding cannot make it dither."""


_step: Any = register_jitable(_nrt=False, forceinline=True)
"""For steps that allocate nothing. LLVM inlines them much sooner than numba does."""


def sweep(
    order: Array, labels: Array, leads: Array, heard: Graph, heard_by: Graph, mutual: bool
) -> float:
    """Move each row of ``order`` to its heaviest cluster, and return the change in energy.

    ``leads[i]`` is kept as a lower bound on how far row i's cluster outweighs any other, so only
    rows with a negative lead need another visit. With ``mutual``, weights count both ways.
    """
    totals, met = np.zeros(len(labels)), np.empty(2 * len(labels), dtype=labels.dtype)
    return _sweep(order, labels, leads, heard, heard_by, mutual, totals, met)


@kernel
def _sweep(
    order: Array,
    labels: Array,
    leads: Array,
    heard: Graph,
    heard_by: Graph,
    mutual: bool,
    totals: Array,
    met: Array,
) -> float:
    """``totals`` and ``met`` are scratch, made outside because allocation is slow to compile."""
    gain, last = 0.0, len(order) - 1
    for place, row in enumerate(order):
        # In a random order, waiting for memory would take three quarters of the time.
        _fetch(order[min(place + 1, last)], order[min(place + 2, last)], heard)
        _fetch(order[min(place + 1, last)], order[min(place + 2, last)], heard_by)

        n_met = _tally(row, labels, heard, totals, met, np.int64(0))
        if mutual:
            n_met = _tally(row, labels, heard_by, totals, met, n_met)
        old = labels[row]
        own, totals[old] = totals[old], 0.0
        new, best, second = old, 0.0, 0.0
        for k in range(n_met):
            total, totals[met[k]] = totals[met[k]], 0.0
            new = met[k] if total > best * (1 + TIE) else new
            best, second = max(best, total), max(second, min(best, total))

        if best <= own * (1 + TIE):
            leads[row] = max(own - best, 0.0)
            continue
        labels[row], leads[row] = new, best - max(second, own)
        gain += _announce(row, old, new, labels, leads, heard_by)
        gain += _announce(row, old, new, labels, leads, heard) if mutual else best - own
    return -gain / 2


@_step
def _tally(row: int, labels: Array, graph: Graph, totals: Array, met: Array, n_met: int) -> int:
    """Add up the weights by cluster, and append the clusters to ``met``."""
    starts, rows, weights = graph
    for edge in range(starts[row], starts[row + 1]):
        cluster = labels[rows[edge]]
        totals[cluster] += weights[edge]
        met[np.uint64(n_met)] = cluster
        n_met += 1
    return n_met


@_step
def _announce(row: int, old: int, new: int, labels: Array, leads: Array, graph: Graph) -> float:
    """Shift the leads that a move bears on, and return the weight that it wins among them."""
    starts, rows, weights = graph
    won = 0.0
    for edge in range(starts[row], starts[row + 1]):
        other = rows[edge]
        joined, left = np.int32(labels[other] == new), np.int32(labels[other] == old)
        won += weights[edge] * (joined - left)
        leads[other] += weights[edge] * (2 * joined - 1 - left)
    return won


@_step
def _fetch(row: int, later_row: int, graph: Graph) -> None:
    """Start loading one row's links, and where a later row's begin."""
    starts, rows, weights = graph
    _prefetch(starts, later_row)
    for edge in range(np.int64(starts[row]), np.int64(starts[row + 1]), 8):
        _prefetch(rows, edge)
        _prefetch(weights, edge)


def _prefetch_instruction(_: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(prefetch, [address, flag(0), flag(3), flag(1)])  # to read, keep near, data

    return types.void(array, position), emit


_prefetch = intrinsic(_prefetch_instruction)
