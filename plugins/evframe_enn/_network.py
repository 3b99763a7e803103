"""The network's forward and backward passes, in NumPy (Denoeux, IEEE TSMC A 30, 2000).

At squared distance d2, prototype r has the activation ``s = alpha_r exp(-gamma_r d2)``. It gives
the mass ``s u_rk`` to class k and ``1 - s`` to the frame, which amounts to a weight of evidence of
``ln(1 + u_rk s / (1 - s))`` for each class. Dempster's rule adds these weights up.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

Array: TypeAlias = NDArray[Any]


class Network(NamedTuple):
    prototypes: Array
    gamma: Array
    alpha: Array
    memberships: Array


def activations(network: Network, X: Array) -> Array:
    with np.errstate(over="ignore"):
        return network.alpha * np.exp(-network.gamma * cdist(X, network.prototypes, "sqeuclidean"))


def weights(network: Network, X: Array) -> Array:
    """The total weight of evidence for each class."""
    s = activations(network, X)
    return np.log1p((s / (1 - s))[..., None] * network.memberships).sum(axis=1)


def error_and_gradient(network: Network, X: Array, codes: Array, counts: Array) -> Array:
    """The squared error of the pignistic probabilities, summed over the rows, then its gradient.

    A row counts ``counts`` times.

    The gradient has a line per prototype, flattened: by its position, ln gamma, ln alpha and
    memberships.
    """
    prototypes, gamma, alpha, memberships = network
    n_classes = memberships.shape[1]
    distances = cdist(X, prototypes, "sqeuclidean")
    s = alpha * np.exp(-gamma * distances)
    odds = s / (1 - s)
    lent = odds[..., None] * memberships
    total = np.log1p(lent).sum(axis=1)

    peak = total.max(axis=1, keepdims=True)
    contour, ignorance = np.exp(total - peak), np.exp(-peak)
    norm = contour.sum(axis=1, keepdims=True) - (n_classes - 1) * ignorance
    pignistic = (contour - (1 - 1 / n_classes) * ignorance) / norm
    residual = pignistic - (codes[:, None] == np.arange(n_classes))

    by_total = 2 * contour / norm * (residual - (residual * pignistic).sum(axis=1, keepdims=True))
    by_lent = (counts[:, None] * by_total)[:, None] / (1 + lent)
    by_log_s = (by_lent * lent).sum(axis=2) * (1 + odds)
    by_log_alpha = by_log_s.sum(axis=0)
    gradient = [
        2 * gamma[:, None] * (by_log_s.T @ X - by_log_alpha[:, None] * prototypes),
        -gamma * (by_log_s * distances).sum(axis=0),
        by_log_alpha,
        np.einsum("irk,ir->rk", by_lent, odds),
    ]
    return np.append((counts[:, None] * residual**2).sum(), np.column_stack(gradient))
