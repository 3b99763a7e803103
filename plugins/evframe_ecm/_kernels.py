"""Compiled twins of ``_passes``.

Rows are taken a tile at a time and transposed. A line of a tile then holds one feature or one
focal set for all its rows, stays in the first-level cache, and is worked on ``LANES`` at a time.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from evframe.learning import kernel
from evframe_ecm._lanes import (
    LANES,
    exponent,
    larger,
    load,
    prefetch,
    repeated,
    smaller,
    store,
    total,
    two_to,
)
from evframe_ecm._passes import LARGEST_COST, Geometry
from evframe_ecm._prototypes import Array

TILE = 64
CACHE_LINE = 8  # doubles
# Series, highest term first: log2(m) / s in s^2, where s = (m - 1) / (m + 1); and 2^x in x.
LOG2_SERIES = tuple(2 / math.log(2) / (2 * k + 1) for k in reversed(range(10)))
EXP2_SERIES = tuple(math.log(2) ** k / math.factorial(k) for k in reversed(range(13)))


def costs(geometry: Geometry, X: Array) -> Array:
    """The n x f table of costs."""
    return _table(geometry, _frozen(X), 0.0)


def masses(geometry: Geometry, X: Array, beta: float) -> Array:
    """The n x f masses that cost least."""
    return _table(geometry, _frozen(X), beta)


def sums(
    geometry: Geometry, X: Array, beta: float, skip: Array
) -> tuple[float, Array, Array, Array]:
    """The fields of ``Sums`` for the masses that cost least. ``skip`` may be empty."""
    return _sums(geometry, _frozen(X), beta, _frozen(skip), _frozen(np.empty((0, 0))))


def sums_of(
    geometry: Geometry, X: Array, beta: float, masses: Array
) -> tuple[float, Array, Array, Array]:
    """The fields of ``Sums`` for given masses."""
    return _sums(geometry, _frozen(X), beta, _frozen(np.empty(0, bool)), _frozen(masses))


def most_probable(shares: Array, masses: Array) -> Array:
    """Each row's cluster of largest pignistic probability, or -1 if all have none."""
    return _most_probable(shares, _frozen(masses))


def _frozen(array: Array) -> Array:
    """One kind of array for every caller, since numba compiles anew for each."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@kernel
def _table(geometry: Geometry, X: Array, beta: float) -> Array:
    """The masses; or the costs, if ``beta`` is 0."""
    f, d = geometry.centers.shape
    out = np.empty((len(X), f))
    Z, R, tile = np.zeros((d, TILE)), np.zeros((d, TILE)), np.zeros((f, TILE))
    for start in range(0, len(X), TILE):
        count = _transpose(X, start, geometry.origin, Z)
        _costs(geometry, Z, R, tile, X, start + TILE)
        if beta:
            _masses(tile, beta)
        for i in range(count):
            for j in range(f):
                out[start + i, j] = tile[j, i]
    return out


@kernel
def _sums(
    geometry: Geometry, X: Array, beta: float, skip: Array, masses: Array
) -> tuple[float, Array, Array, Array]:
    """The sums for ``masses``; or, if that is empty, for the masses that cost least."""
    origin, shares, centers, roots, penalties, _, _ = geometry
    (f, c), d = shares.shape, len(origin)
    objective, weights, scatter = 0.0, np.zeros(f), np.zeros(roots.shape)
    residuals = np.zeros((f if len(roots) else c, d))
    Z, R, tile = np.zeros((d, TILE)), np.zeros((d + 1, TILE)), np.zeros((f, TILE))
    counted, given, zeros = np.zeros((1, TILE)), np.zeros((f, TILE)), np.zeros(f)
    for start in range(0, len(X), TILE):
        count = _transpose(X, start, origin, Z)
        for i in range(TILE):
            counted[0, i] = i < count
        for i in range(count if len(skip) else 0):
            counted[0, i] = not skip[start + i]
        _costs(geometry, Z, R, tile, X, start + TILE)
        if len(masses):
            _transpose(masses, start, zeros, given)
            objective += _given_powers(tile, beta, counted, given)
        else:
            objective += _cheapest_powers(tile, beta, counted)
        for j in range(f):
            weights[j] += penalties[j] * _dot(tile, j, counted, 0)
        if len(roots):
            _add_by_set(centers, penalties, Z, tile, R, residuals, scatter)
        else:
            _add_by_cluster(shares, penalties, Z, tile, R, residuals)
    for j in range(0 if len(roots) else f):  # from sums of rows to sums of residuals
        for k in range(c):
            for a in range(d):
                residuals[k, a] -= shares[j, k] * weights[j] * centers[j, a]
    return objective, weights, residuals, scatter


@kernel
def _most_probable(shares: Array, masses: Array) -> Array:
    f, c = shares.shape
    labels, zeros = np.empty(len(masses), np.int64), np.zeros(f)
    tile, pignistic = np.zeros((f, TILE)), np.zeros((c, TILE))
    for start in range(0, len(masses), TILE):
        count = _transpose(masses, start, zeros, tile)
        for k in range(c):
            for i in range(0, TILE, LANES):
                share = repeated(0)
                for j in range(f):
                    share += shares[j, k] * load(tile, j, i)
                store(pignistic, k, i, share)
        for i in range(count):
            label, largest = -1, 0.0
            for k in range(c):
                label = k if pignistic[k, i] > largest else label
                largest = max(largest, pignistic[k, i])
            labels[start + i] = label
    return labels


@kernel
def _transpose(X: Array, start: int, origin: Array, Z: Array) -> int:
    """Put a tile of rows, less the origin, in the columns of ``Z``, and count them."""
    rows = X[start : start + TILE]
    for a in range(X.shape[1]):
        shift = origin[a]
        for i in range(len(rows)):
            Z[a, i] = rows[i, a] - shift
    return len(rows)


@kernel
def _costs(geometry: Geometry, Z: Array, R: Array, tile: Array, X: Array, following: int) -> None:
    """Each set's costs into its line of the tile. ``R`` is scratch.

    Meanwhile it fetches the tile of ``X`` from row ``following``, a little with each set.
    """
    _, _, centers, roots, penalties, constants, floor = geometry
    part = -(-Z.size // (CACHE_LINE * len(centers)))
    for j in range(len(centers)):
        for line in range(j * part, (j + 1) * part):
            prefetch(X, following, line * CACHE_LINE)
        d = len(Z) if penalties[j] else 0
        for i in range(0, TILE, LANES):
            squares = repeated(0)
            if len(roots):
                for a in range(d):
                    store(R, a, i, load(Z, a, i) - centers[j, a])
                for b in range(d):
                    stretched = repeated(0)
                    for a in range(b, d):
                        stretched += roots[j, a, b] * load(R, a, i)
                    squares += stretched * stretched
            else:
                for a in range(d):
                    residual = load(Z, a, i) - centers[j, a]
                    squares += residual * residual
            cost = penalties[j] * larger(floor, squares) + constants[j]
            store(tile, j, i, smaller(cost, LARGEST_COST))


@kernel
def _masses(tile: Array, beta: float) -> None:
    """Turn costs into the masses that cost least."""
    for i in range(0, TILE, LANES):
        least, shares = _least(tile, i), repeated(0)
        for j in range(len(tile)):
            share = _power(least / load(tile, j, i), 1 / (beta - 1))
            store(tile, j, i, share)
            shares += share
        scale = 1 / shares
        for j in range(len(tile)):
            store(tile, j, i, load(tile, j, i) * scale)


@kernel
def _cheapest_powers(tile: Array, beta: float, counted: Array) -> float:
    """Turn costs into ``m^beta`` for the masses that cost least, and return that cost.

    With ``w = (least / cost)^(1 / (beta - 1))`` and ``W`` their sum, ``m = w / W``. So ``m^beta``
    is ``w (least / cost) / W^beta``, with no second power per set, and the row costs
    ``least / W^(beta - 1)``.
    """
    objective = repeated(0)
    for i in range(0, TILE, LANES):
        least, shares = _least(tile, i), repeated(0)
        if beta == 2:  # a loop with no call in it keeps its sums in registers
            for j in range(len(tile)):
                share = least / load(tile, j, i)
                store(tile, j, i, share * share)
                shares += share
        else:
            for j in range(len(tile)):
                ratio = least / load(tile, j, i)
                share = _power(ratio, 1 / (beta - 1))
                store(tile, j, i, share * ratio)
                shares += share
        inverse = 1 / shares
        saving = _power(inverse, beta - 1) * load(counted, 0, i)
        objective += least * saving
        for j in range(len(tile)):
            store(tile, j, i, load(tile, j, i) * (saving * inverse))
    return total(objective)


@kernel
def _given_powers(tile: Array, beta: float, counted: Array, masses: Array) -> float:
    """Turn costs into ``m^beta`` for these masses, and return what they cost."""
    objective = repeated(0)
    for j in range(len(tile)):
        for i in range(0, TILE, LANES):
            power = _power(load(masses, j, i), beta) * load(counted, 0, i)
            objective += load(tile, j, i) * power
            store(tile, j, i, power)
    return total(objective)


@kernel
def _add_by_cluster(
    shares: Array, penalties: Array, Z: Array, tile: Array, R: Array, sums: Array
) -> None:
    """Add up ``sum_j h_jk u_ij z_i`` for each cluster k. ``R`` is scratch."""
    for k in range(shares.shape[1]):
        for i in range(0, TILE, LANES):
            u = repeated(0)
            for j in range(len(tile)):
                if shares[j, k]:
                    u += shares[j, k] * penalties[j] * load(tile, j, i)
            store(R, 0, i, u)
        for a in range(len(Z)):
            sums[k, a] += _dot(R, 0, Z, a)


@kernel
def _add_by_set(
    centers: Array, penalties: Array, Z: Array, tile: Array, R: Array, first: Array, second: Array
) -> None:
    """Add up ``u r`` and ``u r r^T`` for each set. ``R`` is scratch."""
    d = len(Z)
    for j in range(len(tile)):
        for a in range(d if penalties[j] else 0):
            center, penalty, pull = centers[j, a], penalties[j], repeated(0)
            for i in range(0, TILE, LANES):
                residual = load(Z, a, i) - center
                weighted = penalty * load(tile, j, i) * residual
                store(R, a, i, residual)
                store(R, d, i, weighted)
                pull += weighted
            first[j, a] += total(pull)
            for b in range(a + 1):
                second[j, a, b] = second[j, b, a] = second[j, a, b] + _dot(R, d, R, b)


@kernel(inline="always")
def _least(tile: Array, i: int) -> Any:
    least = load(tile, 0, i)
    for j in range(1, len(tile)):
        least = smaller(least, load(tile, j, i))
    return least


@kernel(inline="always")
def _dot(A: Array, a: int, B: Array, b: int) -> float:
    """The product of line a of one tile and line b of another."""
    products = load(A, a, 0) * load(B, b, 0)
    for i in range(LANES, TILE, LANES):
        products += load(A, a, i) * load(B, b, i)
    return total(products)


@kernel(inline="always")
def _power(x: Any, p: float) -> Any:
    """``x^p`` for x in [0, 1] and p > 0."""
    return x if p == 1 else x * x if p == 2 else _any_power(x, p)


@kernel
def _any_power(x: Any, p: float) -> Any:
    """``2^(p log2 x)`` by series, since the C library's power takes one number at a time."""
    whole = exponent(x * math.sqrt(2))
    mantissa = x * two_to(0 - whole)
    s, series = (mantissa - 1) / (mantissa + 1), repeated(0)
    for term in LOG2_SERIES:
        series = series * (s * s) + term
    log = larger(p * (whole + s * series), -1023)
    whole, series = log + 1.5 * 2**52 - 1.5 * 2**52, repeated(0)  # rounds to the nearest
    for term in EXP2_SERIES:
        series = series * (log - whole) + term
    return series * two_to(whole)
