"""Compiled twins of the passes in ``_network``, with no rows x prototypes x classes table.

They work on transposed tiles of rows, so that every innermost loop runs on vector registers.
"""

from __future__ import annotations

import numpy as np

from evframe.learning import kernel
from evframe_enn._network import Array, Network

_TILE = 128
_RUN = 128
"""How many factors of at most 100 can be multiplied before the product might overflow."""

_kernel = kernel(error_model="numpy", fastmath={"reassoc", "contract"})


@_kernel
def _forward(
    network: Network, X: Array, columns: Array, distances: Array, odds: Array, total: Array
) -> None:
    """Fill the four tables, a column per row of ``X``."""
    prototypes, gamma, alpha, memberships = network
    size = len(X)
    for i in range(size):
        for j in range(X.shape[1]):
            columns[j, i] = X[i, j]
    for r in range(len(prototypes)):
        distances[r] = 0.0
        for j in range(len(columns)):
            center = prototypes[r, j]
            for i in range(size):
                distances[r, i] += (columns[j, i] - center) ** 2
        for i in range(size):
            s = alpha[r] * np.exp(-gamma[r] * distances[r, i])
            odds[r, i] = s / (1 - s)
    # One logarithm serves a run of prototypes. The product is kept less 1, for its small digits.
    excess = np.empty(size)
    for k in range(len(total)):
        total[k] = 0.0
        for first in range(0, len(prototypes), _RUN):
            excess[:] = 0.0
            for r in range(first, min(first + _RUN, len(prototypes))):
                membership = memberships[r, k]
                for i in range(size):
                    excess[i] += membership * odds[r, i] * (1 + excess[i])
            for i in range(size):
                total[k, i] += np.log1p(excess[i])


@_kernel
def _workspace(network: Network) -> tuple[Array, Array, Array, Array]:
    count, n_features = network.prototypes.shape
    per_prototype = np.empty((2, count, _TILE))
    total = np.empty((network.memberships.shape[1], _TILE))
    return np.empty((n_features, _TILE)), per_prototype[0], per_prototype[1], total


@_kernel
def weights(network: Network, X: Array) -> Array:
    columns, distances, odds, total = _workspace(network)
    result = np.empty((len(total), len(X)))  # sums over the classes are faster in this order
    for start in range(0, len(X), _TILE):
        tile = X[start : start + _TILE]
        _forward(network, tile, columns, distances, odds, total)
        for k in range(len(total)):
            for i in range(len(tile)):
                result[k, start + i] = total[k, i]
    return result.T


@_kernel
def _row_error(total: Array, code: int, count: float, residual: Array) -> float:
    """One row's squared error. Its total weights are replaced by the error's derivatives."""
    n_classes = len(total)
    peak = total.max()
    ignorance = np.exp(-peak)
    norm = -(n_classes - 1) * ignorance
    for k in range(n_classes):
        total[k] = np.exp(total[k] - peak)
        norm += total[k]
    error = mean = 0.0
    for k in range(n_classes):
        pignistic = (total[k] - (1 - 1 / n_classes) * ignorance) / norm
        residual[k] = pignistic - (k == code)
        error += residual[k] ** 2
        mean += residual[k] * pignistic
    for k in range(n_classes):
        total[k] *= 2 * count / norm * (residual[k] - mean)
    return count * error


@_kernel
def error_and_gradient(network: Network, X: Array, codes: Array, counts: Array) -> Array:
    prototypes, gamma, _, memberships = network
    (count, n_features), n_classes = prototypes.shape, memberships.shape[1]
    columns, distances, odds, by_total = _workspace(network)
    result = np.zeros(1 + count * (n_features + 2 + n_classes))
    gradient = result[1:].reshape(count, -1)
    by_log_s, residual = np.empty(_TILE), np.empty(n_classes)
    for start in range(0, len(X), _TILE):
        tile = X[start : start + _TILE]
        size = len(tile)
        _forward(network, tile, columns, distances, odds, by_total)
        for i in range(size):
            result[0] += _row_error(by_total[:, i], codes[start + i], counts[start + i], residual)
        for r in range(count):
            by_log_s[:] = 0.0
            for k in range(n_classes):
                membership, by_membership = memberships[r, k], 0.0
                for i in range(size):
                    term = by_total[k, i] * odds[r, i] / (1 + membership * odds[r, i])
                    by_membership += term
                    by_log_s[i] += term * membership * (1 + odds[r, i])
                gradient[r, n_features + 2 + k] += by_membership
            by_gamma = by_log_alpha = 0.0
            for i in range(size):
                by_gamma -= by_log_s[i] * distances[r, i]
                by_log_alpha += by_log_s[i]
            gradient[r, n_features] += gamma[r] * by_gamma
            gradient[r, n_features + 1] += by_log_alpha
            for j in range(n_features):
                center, pull = prototypes[r, j], 0.0
                for i in range(size):
                    pull += by_log_s[i] * (columns[j, i] - center)
                gradient[r, j] += 2 * gamma[r] * pull
    return result
