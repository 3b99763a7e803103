"""From probabilities to the least committed masses that bet as they do."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from evframe._errors import InputError
from evframe.belief._sets import Array
from evframe.belief._validation import as_weights, row_sums


def nested_masses(probabilities: ArrayLike, depth: int) -> list[tuple[Array, Array, Array]]:
    """Mass ``j (p_j - p_j+1)`` on each row's j likeliest hypotheses (Dubois, Prade and Smets).

    Parameters
    ----------
    probabilities
        An n x c table. Of equal probabilities, the earlier counts as the likelier.
    depth
        The size of the largest set short of the frame. The hypotheses that rank after it share
        their probability equally.

    Returns
    -------
    list
        ``(sets, which, masses)`` for each size in turn, and last for the frame. Row i has
        ``masses[i]`` on the positions ``sets[which[i]]``. The sets are distinct and sorted.
    """
    p = as_weights(probabilities, "probabilities")
    if p.ndim != 2 or not p.shape[1]:
        raise InputError(f"probabilities must have shape (n_rows, n_labels), not {p.shape}.")
    if depth < 0:
        raise InputError(f"depth must be 0 or more, not {depth}.")
    n_rows, width = p.shape
    depth = min(depth, width - 1)
    order = np.argsort(-p, axis=1, kind="stable")[:, : depth + 1]
    ranked, others = np.take_along_axis(p, order, axis=1), p.copy()
    np.put_along_axis(others, order[:, :depth], 0, axis=1)
    # Rounding must not lift the mean of equal numbers above them.
    ranked[:, depth] = np.minimum(row_sums(others) / (width - depth), ranked[:, depth])

    levels = []
    for size in range(1, depth + 1):
        sets, which = _distinct(np.sort(order[:, :size], axis=1), width)
        levels.append((sets, which, size * (ranked[:, size - 1] - ranked[:, size])))
    frame = np.arange(width)[None]
    return [*levels, (frame, np.zeros(n_rows, dtype=np.intp), width * ranked[:, depth])]


def _distinct(members: Array, width: int) -> tuple[Array, Array]:
    """``np.unique`` of rows, with its inverse, but many times faster: a column at a time."""
    sets, which = np.empty((1, 0), dtype=np.intp), np.zeros(len(members), dtype=np.intp)
    for member in members.T:
        keys = which * width + member
        places = np.bincount(keys)  # no longer than the table of probabilities
        used = np.flatnonzero(places)
        sets = np.column_stack([sets[used // width], used % width])
        places[used] = np.arange(len(used))
        which = places[keys]
    return sets, which
