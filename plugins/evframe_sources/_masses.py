"""From probabilities to the least committed masses that bet the same way."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from evframe import Frame, MassArray
from evframe_sources._panel import Array, distinct

_MOST_NAMED = 5
_NEGLIGIBLE = 0.01


def nested_masses(frame: Frame, p: Array) -> MassArray:
    """Mass ``j (p_j - p_(j+1))`` on each row's j likeliest classes, so its pignistic is ``p``.

    On a frame of more than six, the classes after the fifth, and those under a hundredth of the
    first, share their probability equally. That leaves a row at most six focal sets.
    """
    n, c = p.shape
    depth = min(c - 1, _MOST_NAMED)
    order = np.argsort(-p, axis=1, kind="stable")
    ranked = np.take_along_axis(p, order, axis=1)
    tail = np.broadcast_to(np.arange(c) >= depth, p.shape)
    if depth < c - 1:
        tail = tail | (ranked < _NEGLIGIBLE * ranked[:, :1])
    floor = ranked.mean(axis=1, where=tail, keepdims=True)
    steps = -np.diff(np.where(tail, floor, ranked)[:, : depth + 1], axis=1)

    labels = list(frame)
    sets, rows, columns, values = (
        [frame.omega],
        [np.arange(n)],
        [np.zeros(n, int)],
        [c * floor[:, 0]],
    )
    for size, step in enumerate(steps.T, start=1):
        held = np.flatnonzero(step > 1e-15)
        members = np.sort(order[held, :size], axis=1)
        which = np.zeros(len(held), dtype=np.int64)
        for member in members.T:  # number the distinct rows, a column at a time
            keys, which = distinct(which * c + member)
        example = np.empty(len(keys), dtype=np.intp)
        example[which] = np.arange(len(held))
        rows.append(held)
        columns.append(len(sets) + which)
        values.append(size * step[held])
        sets += [frozenset(labels[k] for k in row) for row in members[example].tolist()]
    cells = np.concatenate(rows), np.concatenate(columns)
    table = csr_array((np.concatenate(values), cells), shape=(n, len(sets)))
    return MassArray(frame, sets, table, rescale=True)
