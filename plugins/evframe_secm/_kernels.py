"""A compiled twin of ``_simplex.exact`` for beta = 2."""

from __future__ import annotations

import numpy as np

from evframe.learning import kernel
from evframe_secm._labels import Array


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
