"""The loops of boosting with symmetric trees, in which a whole level shares one split."""

from __future__ import annotations

import numpy as np

from evframe.learning import kernel
from evframe_pool._encoding import Array


@kernel
def grow(
    bins: Array, n_bins: Array, errors: Array, rows: Array, luck: Array, ridge: float, splits: Array
) -> None:
    """Fill ``splits`` with each level's feature and bin: those of most gain, times their luck.

    ``bins`` has a line for each feature. ``luck`` is levels x features, and 0 skips a feature.
    """
    leaves = np.zeros(len(rows), np.uint8)
    cells = np.empty((2 ** (len(splits) - 1), n_bins.max(), 2))
    gains = np.empty(n_bins.max())
    for level in range(len(splits)):
        best = -1.0
        for feature in range(len(bins)):
            if luck[level, feature] == 0:
                continue
            width, line = n_bins[feature], bins[feature]
            for leaf in range(2**level):
                for k in range(width):
                    cells[leaf, k, 0] = cells[leaf, k, 1] = gains[k] = 0
            for i in range(len(rows)):
                cells[leaves[i], line[rows[i]], 0] += errors[i]
                cells[leaves[i], line[rows[i]], 1] += 1
            for leaf in range(2**level):
                total = count = left = n_left = 0.0
                for k in range(width):
                    total, count = total + cells[leaf, k, 0], count + cells[leaf, k, 1]
                unsplit = total**2 / (count + ridge)
                for k in range(width - 1 if count > 1 else 0):
                    left, n_left = left + cells[leaf, k, 0], n_left + cells[leaf, k, 1]
                    right = (total - left) ** 2 / (count - n_left + ridge)
                    gains[k] += left**2 / (n_left + ridge) + right - unsplit
            for k in range(width - 1):
                if gains[k] * luck[level, feature] > best:
                    best = gains[k] * luck[level, feature]
                    splits[level, 0], splits[level, 1] = feature, k
        for i in range(len(rows)):
            leaves[i] = 2 * leaves[i] + (bins[splits[level, 0], rows[i]] > splits[level, 1])


@kernel
def total(features: Array, thresholds: Array, values: Array, columns: Array) -> Array:
    """The sum of each row's leaves. ``columns`` has a line for each feature."""
    sums, leaves = np.zeros(columns.shape[1]), np.empty(columns.shape[1], np.uint32)
    for tree in range(len(features)):
        for i in range(len(leaves)):
            leaves[i] = 0
        for level in range(features.shape[1]):
            line, threshold = columns[features[tree, level]], thresholds[tree, level]
            for i in range(len(leaves)):
                leaves[i] = 2 * leaves[i] + (line[i] > threshold)
        for i in range(len(leaves)):
            sums[i] += values[tree, leaves[i]]
    return sums
