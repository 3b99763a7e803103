"""A compiled twin of ``_simplex.exact`` for beta = 2."""

from __future__ import annotations

import numpy as np

from evframe.learning import kernel
from evframe_secm._labels import Array


def exact(costs: Array, rewards: Array, codes: Array) -> Array:
    """The minimiser on the simplex."""
    order = np.argsort(-rewards, axis=1, kind="stable")
    return _fill(costs, np.take_along_axis(rewards, order, axis=1), order.astype(np.uint32), codes)


@kernel(error_model="numpy")
def _fill(costs: Array, levels: Array, order: Array, codes: Array) -> Array:
    """Water-filling: take in the sets by falling reward, for as long as the masses sum below 1."""
    n, f = costs.shape
    masses = np.zeros((n, f))
    for i in range(n):
        label, filled, width, level, taken = codes[i], 0.0, 0.0, 0.0, 0
        for rank in range(f):
            deeper = filled + width * (level - levels[label, rank])
            if deeper >= 1:
                break
            j = order[label, rank]
            masses[i, j] = 0.5 / costs[i, j]
            filled, width, level, taken = (
                deeper,
                width + masses[i, j],
                levels[label, rank],
                rank + 1,
            )
        rise = (1 - filled) / width
        for rank in range(taken):
            masses[i, order[label, rank]] *= levels[label, rank] - level + rise
    return masses
