"""The compiled twin of ``Evidence.totals``. It adds in the same order, so the two are equal."""

from __future__ import annotations

import numpy as np

from evframe.learning import kernel
from evframe_dslogit._layers import Array

_TILE = 128


@kernel
def total_weights(features: Array, means: Array, slopes: Array, share: Array) -> Array:
    n_rows, n_features = features.shape
    totals = np.empty((2, len(share), n_rows))
    # A tile of rows is transposed, so that the innermost loop runs on vector registers.
    deviations = np.empty((n_features, _TILE))
    support, against = np.empty(_TILE), np.empty(_TILE)
    for start in range(0, n_rows, _TILE):
        size = min(_TILE, n_rows - start)
        for i in range(size):
            row = features[start + i]
            for j in range(n_features):
                deviations[j, i] = row[j] - means[j]
        for k in range(len(share)):
            support[:], against[:] = 0.0, 0.0
            for j in range(n_features):
                slope, offset = slopes[j, k], share[k]
                for i in range(size):
                    weight = slope * deviations[j, i] + offset
                    support[i] += 0.0 if weight < 0 else weight
                    against[i] -= weight if weight < 0 else 0.0
            for i in range(size):
                totals[0, k, start + i], totals[1, k, start + i] = support[i], against[i]
    return totals
