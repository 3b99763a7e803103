"""Compiled twins of ``_passes``.

Rows are taken a tile at a time and transposed, so that every inner loop runs along the rows,
in the first-level cache and in vector registers. Features are padded with zeros to a multiple
of four and handled four at a time, which saves most loads and stores.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from evframe_ecm._passes import Geometry
from evframe_ecm._prototypes import Array

TILE = 128
LARGEST_COST = 1e300


def _kernel(function: Callable[..., Any]) -> Any:
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # there is nowhere to write the cache
        return numba.njit(**options)(function)


def costs(geometry: Geometry, X: Array) -> Array:
    """The n x f table of costs."""
    return _table(*_padded(geometry), _frozen(X), 0.0)


def masses(geometry: Geometry, X: Array, beta: float) -> Array:
    """The n x f masses that cost least."""
    return _table(*_padded(geometry), _frozen(X), beta)


def sums(
    geometry: Geometry, X: Array, beta: float, skip: Array
) -> tuple[float, Array, Array, Array]:
    """The fields of ``Sums`` for the masses that cost least. ``skip`` may be empty."""
    return _sums(*_padded(geometry), _frozen(X), beta, _frozen(skip), _frozen(np.empty((0, 0))))


def sums_of(geometry: Geometry, X: Array, powers: Array) -> tuple[float, Array, Array, Array]:
    """The fields of ``Sums`` for given masses, raised to the power beta."""
    return _sums(*_padded(geometry), _frozen(X), 0.0, _frozen(np.empty(0, bool)), _frozen(powers))


def _frozen(array: Array) -> Array:
    """One layout for every caller, since numba compiles anew for each."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _padded(geometry: Geometry) -> tuple[Any, ...]:
    origin, centers, roots, *rest = geometry
    n_sets, d = centers.shape
    width = -(-d // 4) * 4
    wide_centers, wide_roots = np.zeros((n_sets, width)), np.zeros((len(roots), width, width))
    wide_centers[:, :d], wide_roots[:, :d, :d] = centers, roots
    return _frozen(origin), wide_centers, wide_roots, *rest


@_kernel
def _table(
    origin: Array,
    centers: Array,
    roots: Array,
    penalties: Array,
    constants: Array,
    floor: float,
    X: Array,
    beta: float,
) -> Array:
    """The masses; or the costs, if ``beta`` is 0."""
    n_sets, width = centers.shape
    out = np.empty((len(X), n_sets))
    Z, tile, work = _scratch(width), _scratch(n_sets), _scratch(width + 2)
    least, total = np.empty(TILE), np.ones(TILE)
    for start in range(0, len(X), TILE):
        count = _load(X, start, origin, Z)
        _costs(Z, centers, roots, penalties, constants, floor, tile, least, work)
        if beta:
            _shares(tile, least, beta, False, total, work)
        for i in range(count):
            scale = 1 / total[i]
            for j in range(n_sets):
                out[start + i, j] = tile[j, i] * scale
    return out


@_kernel
def _sums(
    origin: Array,
    centers: Array,
    roots: Array,
    penalties: Array,
    constants: Array,
    floor: float,
    X: Array,
    beta: float,
    skip: Array,
    powers: Array,
) -> tuple[float, Array, Array, Array]:
    """The sums for the masses that cost least; or for ``powers``, if ``beta`` is 0."""
    n_sets, width = centers.shape
    objective, weights = 0.0, np.zeros(n_sets)
    first, second = np.zeros((n_sets, width)), np.zeros(roots.shape)
    Z, tile, work = _scratch(width), _scratch(n_sets), _scratch(width + 2)
    least, scale = np.empty(TILE), np.empty(TILE)
    for start in range(0, len(X), TILE):
        count = _load(X, start, origin, Z)
        _costs(Z, centers, roots, penalties, constants, floor, tile, least, work)
        # Each branch leaves m^beta as tile * scale.
        if beta:
            _shares(tile, least, beta, True, scale, work)
            scale[count:] = 0
            for i in range(count if len(skip) else 0):
                scale[i] *= not skip[start + i]
            objective += _row_costs(least, beta, scale)
        else:
            scale[:count], scale[count:] = 1, 0
            for i in range(count):
                for j in range(n_sets):
                    objective += tile[j, i] * powers[start + i, j]
                    tile[j, i] = powers[start + i, j]
        _add_first(Z, tile, scale, penalties, weights, first)
        if len(roots):
            _add_second(Z, tile, centers, penalties, second, work)
    d = X.shape[1]
    residuals, scatter = np.empty((n_sets, d)), np.empty((len(roots), d, d))
    for j in range(n_sets):
        for a in range(d):
            residuals[j, a] = penalties[j] * (first[j, a] - weights[j] * centers[j, a])
            for b in range(d if len(roots) else 0):
                scatter[j, a, b] = penalties[j] * second[j, max(a, b), min(a, b)]
        weights[j] *= penalties[j]
    return objective, weights, residuals, scatter


@_kernel
def _scratch(n_lines: int) -> Array:
    return np.zeros((n_lines, TILE))


@_kernel
def _load(X: Array, start: int, origin: Array, Z: Array) -> int:
    """Transpose a tile of rows into ``Z``, and count them."""
    rows = X[start : start + TILE]
    for a in range(X.shape[1]):
        shift = origin[a]
        for i in range(len(rows)):
            Z[a, i] = rows[i, a] - shift
    return len(rows)


@_kernel
def _costs(
    Z: Array,
    centers: Array,
    roots: Array,
    penalties: Array,
    constants: Array,
    floor: float,
    tile: Array,
    least: Array,
    work: Array,
) -> None:
    """Each set's costs into ``tile``, and each row's smallest into ``least``."""
    width = len(Z)
    least[:] = LARGEST_COST
    for j in range(len(centers)):
        penalty, constant = penalties[j], constants[j]
        for i in range(TILE):
            tile[j, i] = 0
        if penalty and len(roots):
            _add_stretched_squares(Z, centers, roots, j, tile, work)
        elif penalty:
            for group in range(width // 4):
                a = 4 * group
                v0, v1, v2, v3 = (
                    centers[j, a],
                    centers[j, a + 1],
                    centers[j, a + 2],
                    centers[j, a + 3],
                )
                for i in range(TILE):
                    r0, r1 = Z[a, i] - v0, Z[a + 1, i] - v1
                    r2, r3 = Z[a + 2, i] - v2, Z[a + 3, i] - v3
                    tile[j, i] += r0 * r0 + r1 * r1 + r2 * r2 + r3 * r3
        for i in range(TILE):
            cost = penalty * (tile[j, i] if tile[j, i] > floor else floor) + constant
            cost = cost if cost < LARGEST_COST else LARGEST_COST
            tile[j, i] = cost
            least[i] = cost if cost < least[i] else least[i]


@_kernel
def _add_stretched_squares(
    Z: Array, centers: Array, roots: Array, j: int, tile: Array, R: Array
) -> None:
    """Add ``|L_j^T r|^2`` to line j of the tile. The last two lines of ``R`` are scratch."""
    width = len(Z)
    _residuals(Z, centers, j, R)
    for b in range(width):
        for i in range(TILE):
            R[width, i] = 0
        for group in range(b // 4, width // 4):
            a = 4 * group
            l0, l1, l2, l3 = (
                roots[j, a, b],
                roots[j, a + 1, b],
                roots[j, a + 2, b],
                roots[j, a + 3, b],
            )
            for i in range(TILE):
                R[width, i] += l0 * R[a, i] + l1 * R[a + 1, i] + l2 * R[a + 2, i] + l3 * R[a + 3, i]
        for i in range(TILE):
            tile[j, i] += R[width, i] * R[width, i]


@_kernel
def _residuals(Z: Array, centers: Array, j: int, R: Array) -> None:
    for a in range(len(Z)):
        center = centers[j, a]
        for i in range(TILE):
            R[a, i] = Z[a, i] - center


@_kernel
def _shares(
    tile: Array, least: Array, beta: float, raised: bool, total: Array, work: Array
) -> None:
    """Turn costs into ``w = (least / cost)^(1 / (beta - 1))``, and sum those into ``total``.

    With ``raised`` it leaves ``w^beta``, which is ``w * least / cost`` and needs no second power.
    """
    exponent = 1 / (beta - 1)
    total[:] = 0
    for j in range(len(tile)):
        if exponent == 1:
            for i in range(TILE):
                ratio = least[i] / tile[j, i]
                total[i] += ratio
                tile[j, i] = ratio * ratio if raised else ratio
        else:
            for i in range(TILE):
                work[0, i] = tile[j, i] = least[i] / tile[j, i]
            _raise(work[0], exponent)
            for i in range(TILE):
                total[i] += work[0, i]
                tile[j, i] = work[0, i] * tile[j, i] if raised else work[0, i]


@_kernel
def _row_costs(least: Array, beta: float, total: Array) -> float:
    """The sum of the rows' costs ``least * total^(1 - beta)``. It leaves ``total^-beta``.

    A row whose total is 0 counts for nothing.
    """
    power = np.empty(TILE)
    for i in range(TILE):
        total[i] = power[i] = 1 / total[i] if total[i] else 0.0
    _raise(power, beta - 1)
    cost = 0.0
    for i in range(TILE):
        cost += least[i] * power[i]
        total[i] *= power[i]
    return cost


@_kernel
def _raise(values: Array, exponent: float) -> None:
    """Raise a line of values in [0, 1] to a positive power."""
    if exponent == 2:
        for i in range(TILE):
            values[i] *= values[i]
    elif exponent == 0.5:
        for i in range(TILE):
            values[i] = np.sqrt(values[i])
    elif exponent != 1:
        for i in range(TILE):
            values[i] **= exponent


@_kernel
def _add_first(
    Z: Array, tile: Array, scale: Array, penalties: Array, weights: Array, first: Array
) -> None:
    """Scale the tile to ``m^beta``, and add up that and ``m^beta z``."""
    for j in range(len(tile)):
        if not penalties[j]:
            continue
        weight = 0.0
        for i in range(TILE):
            tile[j, i] *= scale[i]
            weight += tile[j, i]
        weights[j] += weight
        for group in range(len(Z) // 4):
            a = 4 * group
            s0 = s1 = s2 = s3 = 0.0
            for i in range(TILE):
                u = tile[j, i]
                s0, s1 = s0 + u * Z[a, i], s1 + u * Z[a + 1, i]
                s2, s3 = s2 + u * Z[a + 2, i], s3 + u * Z[a + 3, i]
            first[j, a] += s0
            first[j, a + 1] += s1
            first[j, a + 2] += s2
            first[j, a + 3] += s3


@_kernel
def _add_second(
    Z: Array, tile: Array, centers: Array, penalties: Array, second: Array, R: Array
) -> None:
    """Add up the lower triangle of ``m^beta r r^T``."""
    for j in range(len(tile)):
        if not penalties[j]:
            continue
        _residuals(Z, centers, j, R)
        for b in range(len(Z)):
            for group in range(b // 4 + 1):
                a = 4 * group
                s0 = s1 = s2 = s3 = 0.0
                for i in range(TILE):
                    u = tile[j, i] * R[b, i]
                    s0, s1 = s0 + u * R[a, i], s1 + u * R[a + 1, i]
                    s2, s3 = s2 + u * R[a + 2, i], s3 + u * R[a + 3, i]
                second[j, b, a] += s0
                second[j, b, a + 1] += s1
                second[j, b, a + 2] += s2
                second[j, b, a + 3] += s3
