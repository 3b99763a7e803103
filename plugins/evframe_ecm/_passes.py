"""The passes over rows in plain NumPy. ``_kernels`` has a compiled twin of each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from evframe_ecm._prototypes import Array, Prototypes, mixed

LARGEST_COST = 1e300


class Geometry(NamedTuple):
    """Set j costs ``penalties[j] * max(d^2, floor) + constants[j]`` for a row at distance d.

    The empty set has no penalty, and ``delta^2`` for its constant.
    """

    origin: Array
    shares: Array
    """``1 / |A_j|`` if focal set j holds cluster k (f x c)."""
    centers: Array
    """The centre of each focal set, less the origin."""
    roots: Array
    """Lower triangular ``L_j`` with ``S_j = L_j L_j^T``; empty for Euclidean distances."""
    penalties: Array
    constants: Array
    floor: float


def roots_of(metrics: Array) -> Array:
    return np.linalg.cholesky(metrics * (1 + 1e-13 * np.eye(metrics.shape[1])))


def plan(geometry: Geometry, prototypes: Prototypes) -> Geometry:
    """What the passes below take first."""
    return geometry


def costs(geometry: Geometry, X: Array) -> Array:
    """The n x f table of costs."""
    origin, _, centers, roots, penalties, constants, floor = geometry
    with np.errstate(over="ignore"):
        if roots.size:
            stretched = roots.mT @ _residuals(geometry, X)
            squares = np.einsum("jdi,jdi->ji", stretched, stretched)
        else:
            squares = cdist(centers, X - origin, "sqeuclidean")
        table = penalties[:, None] * squares.clip(floor, LARGEST_COST) + constants[:, None]
    return np.minimum(table, LARGEST_COST).T


def fill_masses(geometry: Geometry, X: Array, beta: float, out: Array) -> None:
    """Write the n x f masses that cost least."""
    out[:] = _cheapest(costs(geometry, X), beta)


def sums(
    geometry: Geometry, X: Array, beta: float, skip: Array
) -> tuple[float, Array, Array, Array]:
    """The fields of ``Sums`` for the masses that cost least. ``skip`` may be empty."""
    X = X[~skip] if len(skip) else X
    table = costs(geometry, X)
    return _sums(geometry, X, table, _cheapest(table, beta) ** beta)


def sums_of(
    geometry: Geometry, X: Array, beta: float, masses: Array
) -> tuple[float, Array, Array, Array]:
    """The fields of ``Sums`` for given masses."""
    return _sums(geometry, X, costs(geometry, X), masses**beta)


def labels(geometry: Geometry, X: Array, beta: float) -> Array:
    """:func:`most_probable` for the masses that cost least."""
    return most_probable(geometry.shares, _cheapest(costs(geometry, X), beta))


def most_probable(shares: Array, masses: Array) -> Array:
    """Each row's cluster of largest pignistic probability, or -1 if all have none."""
    pignistic = masses @ shares
    return np.where(pignistic.any(axis=1), pignistic.argmax(axis=1), -1)


def _cheapest(table: Array, beta: float) -> Array:
    # Ratios to the least cost lie in (0, 1], so no power of them overflows.
    shares = (table.min(axis=1, keepdims=True) / table) ** (1 / (beta - 1))
    return shares / shares.sum(axis=1, keepdims=True)


def _residuals(geometry: Geometry, X: Array) -> Array:
    return np.ascontiguousarray((X - geometry.origin).T) - geometry.centers[:, :, None]


def _sums(
    geometry: Geometry, X: Array, table: Array, powers: Array
) -> tuple[float, Array, Array, Array]:
    objective = float(np.einsum("ij,ij->", table, powers))
    u = (geometry.penalties * powers).T
    weights = u.sum(axis=1)
    residuals = u @ (X - geometry.origin) - weights[:, None] * geometry.centers
    if not geometry.roots.size:
        return objective, weights, geometry.shares.T @ residuals, np.zeros(geometry.roots.shape)
    each = _residuals(geometry, X)
    return objective, weights, residuals, mixed(geometry.shares.T, (each * u[:, None]) @ each.mT)
