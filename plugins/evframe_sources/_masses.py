"""From probabilities to the least committed masses that bet the same way."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from evframe import Frame, MassArray
from evframe.belief import nested_masses
from evframe_sources._panel import Array, distinct

_MOST_NAMED = 5
_NEGLIGIBLE = 0.01
_ROUNDING = 1e-15


def case_masses(frame: Frame, p: Array) -> MassArray:
    """Mass ``j (p_j - p_(j+1))`` on each row's j likeliest classes, so its pignistic is ``p``.

    On a frame of more than six, the classes after the fifth, and those under a hundredth of the
    first, share their probability equally. That leaves a row at most six focal sets.
    """
    n, c = p.shape
    if c > _MOST_NAMED + 1:
        faint = p < _NEGLIGIBLE * p.max(axis=1, keepdims=True)
        shared = (p * faint).sum(axis=1) / np.maximum(faint.sum(axis=1), 1)
        p = np.where(faint, shared[:, None], p)
    *levels, (_, on_frame, ignorance) = nested_masses(p, _MOST_NAMED)

    labels, sets = list(frame), [frame.omega]
    entries = [(ignorance, np.arange(n), on_frame)]
    for size, (members, which, masses) in enumerate(levels, start=1):
        held = np.flatnonzero(masses > size * _ROUNDING)
        used, columns = distinct(which[held])
        entries.append((masses[held], held, len(sets) + columns))
        sets += [frozenset(labels[k] for k in row) for row in members[used].tolist()]
    values, *cells = map(np.concatenate, zip(*entries, strict=True))
    return MassArray(frame, sets, csr_array((values, cells), shape=(n, len(sets))), rescale=True)
