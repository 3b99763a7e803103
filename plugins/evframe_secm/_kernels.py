"""Compiled twins of ``_labeled_rows``, and of ``_simplex.exact`` for beta = 2.

Each is one call where NumPy takes several, after each of which threads queue for the GIL.
"""

from __future__ import annotations

import numpy as np

from evframe.learning import kernel
from evframe_secm._labels import UNLABELED, Array


@kernel
def gathered(X: Array, codes: Array) -> tuple[Array, Array]:
    """The labelled rows, and their codes."""
    positions, count = np.empty(len(X), np.uintp), 0
    for i in range(len(X)):  # with no branch, since labels fall at random
        positions[count] = i
        count += codes[i] != UNLABELED
    rows, labels = np.empty((count, X.shape[1])), np.empty(count, np.int64)
    for k in range(count):
        labels[k] = codes[positions[k]]
        for a in range(X.shape[1]):
            rows[k, a] = X[positions[k], a]
    return rows, labels


@kernel(fastmath={"reassoc"})
def earned(masses: Array, rewards: Array, codes: Array) -> float:
    """The sum of ``g_ij m_ij``."""
    total = 0.0
    for i in range(len(masses)):
        for j in range(masses.shape[1]):
            total += masses[i, j] * rewards[codes[i], j]
    return total


@kernel(error_model="numpy")
def exact(costs: Array, rewards: Array, codes: Array, order: Array) -> Array:
    """Water-filling: take in the sets by falling reward, for as long as the masses sum below 1.

    ``order`` is ``argsort(-rewards)``.
    """
    masses = np.zeros(costs.shape)
    for i in range(len(costs)):
        label, filled, width, level, taken = codes[i], 0.0, 0.0, 0.0, 0
        for rank in range(costs.shape[1]):
            j = np.uintp(order[label, rank])  # unsigned, so never checked for wrapping around
            deeper = filled + width * (level - rewards[label, j])
            if deeper >= 1:
                break
            masses[i, j] = 0.5 / costs[i, j]
            filled, width, level, taken = deeper, width + masses[i, j], rewards[label, j], rank + 1
        rise = (1 - filled) / width
        for rank in range(taken):
            j = np.uintp(order[label, rank])
            masses[i, j] *= rewards[label, j] - level + rise
    return masses
