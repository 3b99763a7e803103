"""From probabilities to masses that bet the same way."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from evframe import Frame, MassArray
from evframe.belief import nested_masses
from evframe_sources._panel import Array, distinct

_MOST_NAMED = 5
_NEGLIGIBLE = 0.01
_ROUNDING = 1e-15


def case_masses(
    frame: Frame, p: Array, ignorance: Array | None = None, runs: bool = False
) -> MassArray:
    """Mass ``j (p_j - p_(j+1))`` on each row's j likeliest classes, so its pignistic is ``p``.

    On a frame of more than six, the classes after the fifth, and those under a hundredth of the
    first, share their probability equally. That leaves a row at most six focal sets.

    Given each row's ``ignorance``, only that share of a set's mass stays on it. The rest is chance,
    and goes to its members evenly, which changes no bet. With ``runs``, so does all the mass of a
    set that skips a grade.
    """
    n, c = p.shape
    if c > _MOST_NAMED + 1:
        faint = p < _NEGLIGIBLE * p.max(axis=1, keepdims=True)
        shared = (p * faint).sum(axis=1) / np.maximum(faint.sum(axis=1), 1)
        p = np.where(faint, shared[:, None], p)
    *levels, everything = nested_masses(p, _MOST_NAMED)

    labels, sets = list(frame), [frame.omega]
    entries = [(everything[2], np.arange(n), np.zeros(n, dtype=np.intp))]
    if ignorance is not None:
        sets += [frozenset([label]) for label in labels] if c > 1 else []
        if 1 < c <= _MOST_NAMED + 1:
            entries = []
            levels.append(everything)
    for members, which, masses in levels:
        size = members.shape[1]
        held = np.flatnonzero(masses > size * _ROUNDING)
        masses, which = masses[held], which[held]
        if ignorance is not None:
            is_whole = (np.ptp(members, axis=1) < size)[which] if runs else True
            kept = masses * ignorance[held] * is_whole * (size > 1)
            entries += [((masses - kept) / size, held, 1 + k) for k in members[which].T]
            held, masses, which = held[kept > 0], kept[kept > 0], which[kept > 0]
        if size == c:
            entries.append((masses, held, which))
            continue
        used, columns = distinct(which)
        entries.append((masses, held, len(sets) + columns))
        sets += [frozenset(labels[k] for k in row) for row in members[used].tolist()]
    values, *cells = map(np.concatenate, zip(*entries, strict=True))
    return MassArray(frame, sets, csr_array((values, cells), shape=(n, len(sets))), rescale=True)
