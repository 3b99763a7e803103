"""Compiled twins of ``_passes``.

Rows are taken a tile at a time and transposed. A line of a tile then holds one feature or one
focal set for all its rows, stays in the first-level cache, and is worked on ``LANES`` at a time.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from evframe.learning import kernel
from evframe_ecm._lanes import (
    LANES,
    any_below,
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
from evframe_ecm._passes import LARGEST_COST
from evframe_ecm._plan import Lists, Plan
from evframe_ecm._plan import plan as plan
from evframe_ecm._prototypes import Array

TILE = 64
CACHE_LINE = 8  # doubles
GROUP = 4
"""So many clusters share each load of the rows, and their sums do not wait for each other."""
CLOSE = 1e-4
"""A squared distance under this share of a set's spread would keep fewer than 12 digits."""
# Series, highest term first: log2(m) / s in s^2, where s = (m - 1) / (m + 1); and 2^x in x.
LOG2_SERIES = tuple(2 / math.log(2) / (2 * k + 1) for k in reversed(range(10)))
EXP2_SERIES = tuple(math.log(2) ** k / math.factorial(k) for k in reversed(range(14)))

_step: Any = register_jitable(_nrt=False, error_model="numpy")
"""For steps that allocate nothing. Counting references to their arrays costs a tenth of a pass."""
_inlined: Any = register_jitable(_nrt=False, error_model="numpy", forceinline=True)


def costs(plan: Plan, X: Array) -> Array:
    """The n x f table of costs."""
    out = np.empty((len(X), len(plan.factors)))
    _fill(plan, _frozen(X), 0.0, out)
    return out


def fill_masses(plan: Plan, X: Array, beta: float, out: Array) -> None:
    """Write the n x f masses that cost least."""
    _fill(plan, _frozen(X), beta, out)


def sums(plan: Plan, X: Array, beta: float, skip: Array) -> tuple[float, Array, Array, Array]:
    """The fields of ``Sums`` for the masses that cost least. ``skip`` may be empty."""
    return _sums(plan, _frozen(X), beta, _frozen(skip), _frozen(np.empty((0, 0))))


def sums_of(plan: Plan, X: Array, beta: float, masses: Array) -> tuple[float, Array, Array, Array]:
    """The fields of ``Sums`` for given masses."""
    return _sums(plan, _frozen(X), beta, _frozen(np.empty(0, bool)), _frozen(masses))


def labels(plan: Plan, X: Array, beta: float) -> Array:
    """:func:`most_probable` for the masses that cost least."""
    return _labels(plan, _frozen(X), beta)


def most_probable(shares: Array, masses: Array) -> Array:
    """Each row's cluster of largest pignistic probability, or -1 if all have none."""
    return _most_probable(shares, _frozen(masses))


def _frozen(array: Array) -> Array:
    """One kind of array for every caller, since numba compiles anew for each."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@kernel
def _fill(plan: Plan, X: Array, beta: float, out: Array) -> None:
    """Write the masses; or the costs, if ``beta`` is 0."""
    Z, R, squares, tile = _tiles(plan)
    for start in range(0, len(X), TILE):
        count = _costs(plan, X, start, Z, R, squares, tile)
        if beta:
            _masses(tile, beta)
        for i in range(count):
            for j in range(len(tile)):
                out[start + i, j] = tile[j, i]


@kernel
def _sums(
    plan: Plan, X: Array, beta: float, skip: Array, masses: Array
) -> tuple[float, Array, Array, Array]:
    """The sums for ``masses``; or, if that is empty, for the masses that cost least."""
    origin, shares, centers, roots, penalties, _, _ = plan.geometry
    (f, c), d, (Z, R, squares, tile) = shares.shape, len(origin), _tiles(plan)
    objective, weights, scatter = 0.0, np.zeros(f), np.zeros(plan.roots.shape)
    residuals = np.zeros((f if len(roots) else c, d))
    scale, given, zeros = _tile(np.int64(1)), _tile(f), np.zeros(f)
    for start in range(0, len(X), TILE):
        count = _costs(plan, X, start, Z, R, squares, tile)
        for i in range(TILE):
            scale[0, i] = i < count
        for i in range(count if len(skip) else 0):
            scale[0, i] = not skip[start + i]
        if len(masses):
            _transpose(masses, start, zeros, given)
            objective += _given_powers(tile, beta, scale, given)
        else:
            objective += _cheapest_powers(tile, beta, scale)
        for j in range(f):
            weights[j] += penalties[j] * _dot(tile, j, scale, 0)
        _weights_by_cluster(plan.holders, plan.factors, tile, scale, squares)
        if len(roots):
            _add_residuals(centers, penalties, tile, scale, Z, residuals)
            _add_scatter(plan.centers, squares, Z, R, scatter)
        else:
            _add_rows(squares, X[start : start + TILE], origin.reshape(1, d), Z, residuals)
    _to_set_centers(shares, centers, plan.centers, weights, residuals, scatter)
    return objective, weights, residuals, scatter


@kernel
def _labels(plan: Plan, X: Array, beta: float) -> Array:
    (Z, R, squares, tile), labels = _tiles(plan), np.empty(len(X), np.int64)
    for start in range(0, len(X), TILE):
        _costs(plan, X, start, Z, R, squares, tile)
        _masses(tile, beta)
        _choose(plan.geometry.shares, tile, squares, labels[start : start + TILE])
    return labels


@kernel
def _most_probable(shares: Array, masses: Array) -> Array:
    f, c = shares.shape
    labels, zeros, tile, scratch = np.empty(len(masses), np.int64), np.zeros(f), _tile(f), _tile(c)
    for start in range(0, len(masses), TILE):
        _transpose(masses, start, zeros, tile)
        _choose(shares, tile, scratch, labels[start : start + TILE])
    return labels


@kernel
def _tiles(plan: Plan) -> tuple[Array, Array, Array, Array]:
    """A tile for the rows, one for scratch, one by cluster and one by focal set."""
    c, d = plan.centers.shape
    return _tile(d), _tile(d + 1), _tile(c), _tile(len(plan.factors))


@kernel
def _tile(n_lines: int) -> Array:
    """Zeros that start on a cache line, so that no load straddles two."""
    cells = np.zeros(n_lines * TILE + CACHE_LINE)
    first = -np.int64(cells.ctypes.data) // 8 % CACHE_LINE
    return cells[first : first + n_lines * TILE].reshape(n_lines, TILE)


@_step
def _choose(shares: Array, tile: Array, pignistic: Array, labels: Array) -> None:
    """Fill ``pignistic`` and ``labels`` from a tile of masses."""
    f, c = shares.shape
    for k in range(c):
        for i in range(0, TILE, LANES):
            share = repeated(0)
            for j in range(f):
                share += shares[j, k] * load(tile, j, i)
            store(pignistic, k, i, share)
    for i in range(len(labels)):
        label, largest = -1, 0.0
        for k in range(c):
            label = k if pignistic[k, i] > largest else label
            largest = max(largest, pignistic[k, i])
        labels[i] = label


@_step
def _transpose(X: Array, start: int, origin: Array, Z: Array) -> int:
    """Put a tile of rows, less the origin, in the columns of ``Z``, and count them."""
    rows = X[start : start + TILE]
    whole = len(rows) // CACHE_LINE
    for first in range(whole):  # a few rows at a time, or long ones evict each other
        for a in range(X.shape[1]):
            shift = origin[a]
            for i in range(CACHE_LINE):
                row = np.uintp(first * CACHE_LINE + i)
                Z[a, row] = rows[row, a] - shift
    for i in range(whole * CACHE_LINE, len(rows)):
        for a in range(X.shape[1]):
            Z[a, i] = rows[i, a] - origin[a]
    return len(rows)


@_step
def _costs(
    plan: Plan, X: Array, start: int, Z: Array, R: Array, to_clusters: Array, tile: Array
) -> int:
    """Put the rows from ``start`` in ``Z`` and their costs in the tile, and count them.

    Only the clusters are measured: see ``_plan``. Close to a set's centre that shortcut loses
    digits, so there the set is measured too.
    """
    origin, _, centers, roots, penalties, constants, floor = plan.geometry
    _, _, _, (starts, members), _, factors, spreads, tilts = plan
    count = _transpose(X, start, origin, Z)
    grouped = 0 if len(roots) else len(to_clusters) // GROUP * GROUP
    for k in range(0, grouped, GROUP):
        _measure_group(plan.centers, k, Z, to_clusters)
    for k in range(grouped, len(to_clusters)):
        _measure(plan.centers, plan.roots, k, Z, R, to_clusters)
    part = -(-Z.size // (CACHE_LINE * len(tile)))
    for j in range(len(tile)):
        for line in range(j * part, (j + 1) * part):  # the next rows, a little with each set
            prefetch(X, start + TILE, line * CACHE_LINE)
        first, last, penalty, factor = starts[j], starts[j + 1], penalties[j], factors[j]
        tilted = len(roots) > 0 and spreads[j] > 0
        if tilted:
            _project(centers, tilts, j, Z, tile)
        base, least = constants[j] - penalty * spreads[j], repeated(np.inf)
        for i in range(0, TILE, LANES):
            cost = base - penalty * load(tile, j, i) if tilted else repeated(base)
            for rank in range(first, last):
                cost += factor * load(to_clusters, members[rank], i)
            least = smaller(cost, least)
            store(tile, j, i, smaller(cost, LARGEST_COST))
        if any_below(least, penalty * max(CLOSE * spreads[j], floor)):
            _measure(centers, roots, j, Z, R, tile)
            for i in range(0, TILE, LANES):
                store(tile, j, i, smaller(penalty * larger(floor, load(tile, j, i)), LARGEST_COST))
    return count


@_step
def _project(centers: Array, directions: Array, j: int, Z: Array, out: Array) -> None:
    """The product of direction j with each row less centre j, into line j of ``out``."""
    for i in range(0, TILE, LANES):
        product = repeated(0)
        for a in range(len(Z)):
            product += directions[j, a] * (load(Z, a, i) - centers[j, a])
        store(out, j, i, product)


@_step
def _measure(centers: Array, roots: Array, j: int, Z: Array, R: Array, out: Array) -> None:
    """The squared distances to centre j, into line j of ``out``. ``R`` is scratch."""
    d = len(Z)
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
        store(out, j, i, squares)


@_step
def _measure_group(centers: Array, k: int, Z: Array, out: Array) -> None:
    """The squared Euclidean distances to the ``GROUP`` centres from k, into those lines."""
    v0, v1, v2, v3 = centers[k], centers[k + 1], centers[k + 2], centers[k + 3]
    for i in range(0, TILE, LANES):
        s0 = s1 = s2 = s3 = repeated(0)
        for a in range(len(Z)):
            z = load(Z, a, i)
            r0, r1, r2, r3 = z - v0[a], z - v1[a], z - v2[a], z - v3[a]
            s0, s1, s2, s3 = s0 + r0 * r0, s1 + r1 * r1, s2 + r2 * r2, s3 + r3 * r3
        store(out, k, i, s0)
        store(out, k + 1, i, s1)
        store(out, k + 2, i, s2)
        store(out, k + 3, i, s3)


@_step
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


@_step
def _cheapest_powers(tile: Array, beta: float, scale: Array) -> float:
    """Make ``tile * scale`` the ``m^beta`` of the masses that cost least, and return that cost.

    It takes the costs in the tile, and in ``scale`` 1 for each row that counts and otherwise 0.

    With ``w = (least / cost)^(1 / (beta - 1))`` and ``W`` their sum, ``m = w / W``. So ``m^beta``
    is ``w (least / cost) / W^beta``, with no second power per set, and the row costs
    ``least / W^(beta - 1)``.
    """
    objective, whole = repeated(0), _as_whole(1 / (beta - 1))
    for i in range(0, TILE, LANES):
        least, shares = _least(tile, i), repeated(0)
        if beta == 2:  # a loop with no call in it keeps its sums in registers
            for j in range(len(tile)):
                share = least / load(tile, j, i)
                store(tile, j, i, share * share)
                shares += share
        elif whole:
            for j in range(len(tile)):
                ratio = least / load(tile, j, i)
                share = _whole_power(ratio, whole)
                store(tile, j, i, share * ratio)
                shares += share
        else:
            for j in range(len(tile)):
                ratio = least / load(tile, j, i)
                share = _power(ratio, 1 / (beta - 1))
                store(tile, j, i, share * ratio)
                shares += share
        inverse = 1 / shares
        saving = _power(inverse, beta - 1) * load(scale, 0, i)
        objective += least * saving
        store(scale, 0, i, saving * inverse)
    return total(objective)


@_step
def _given_powers(tile: Array, beta: float, scale: Array, masses: Array) -> float:
    """The same for these masses."""
    objective = repeated(0)
    for j in range(len(tile)):
        for i in range(0, TILE, LANES):
            power = _power(load(masses, j, i), beta) * load(scale, 0, i)
            objective += load(tile, j, i) * power
            store(tile, j, i, power)
    return total(objective)


@_step
def _weights_by_cluster(
    holders: Lists, factors: Array, tile: Array, scale: Array, U: Array
) -> None:
    """``U_ik = sum_j shares_jk u_ij``."""
    starts, sets = holders
    for k in range(len(U)):
        for i in range(0, TILE, LANES):
            u = repeated(0)
            for rank in range(starts[k], starts[k + 1]):
                u += factors[sets[rank]] * load(tile, sets[rank], i)
            store(U, k, i, u * load(scale, 0, i))


@_step
def _add_rows(U: Array, rows: Array, origin: Array, Z: Array, sums: Array) -> None:
    """Add up ``U_ik z_i`` for each cluster: whole groups and lanes of features, then the rest."""
    c, d = sums.shape
    grouped, wide = c // GROUP * GROUP, d // LANES * LANES
    for a in range(0, wide, LANES):
        shift = load(origin, 0, a)
        for k in range(0, grouped, GROUP):
            u0, u1, u2, u3 = U[k], U[k + 1], U[k + 2], U[k + 3]
            s0 = s1 = s2 = s3 = repeated(0)
            for i in range(len(rows)):
                z = load(rows, i, a) - shift
                s0, s1, s2, s3 = s0 + u0[i] * z, s1 + u1[i] * z, s2 + u2[i] * z, s3 + u3[i] * z
            store(sums, k, a, load(sums, k, a) + s0)
            store(sums, k + 1, a, load(sums, k + 1, a) + s1)
            store(sums, k + 2, a, load(sums, k + 2, a) + s2)
            store(sums, k + 3, a, load(sums, k + 3, a) + s3)
    for a in range(d):
        for k in range(grouped if a < wide else 0, c):
            sums[k, a] += _dot(U, k, Z, a)


@_step
def _add_residuals(
    centers: Array, penalties: Array, tile: Array, scale: Array, Z: Array, sums: Array
) -> None:
    """Add up ``u_ij r_ij`` for each set."""
    for j in range(len(tile)):
        for i in range(0, TILE, LANES):
            store(tile, j, i, load(tile, j, i) * load(scale, 0, i))
        for a in range(len(Z) if penalties[j] else 0):
            pull = repeated(0)
            for i in range(0, TILE, LANES):
                pull += load(tile, j, i) * (load(Z, a, i) - centers[j, a])
            sums[j, a] += penalties[j] * total(pull)


@_step
def _add_scatter(centers: Array, U: Array, Z: Array, R: Array, sums: Array) -> None:
    """Add up the lower triangle of ``U_ik r r^T`` for each cluster, with r from its own centre."""
    d = len(Z)
    for k in range(len(U)):
        for a in range(d):
            for i in range(0, TILE, LANES):
                residual = load(Z, a, i) - centers[k, a]
                store(R, a, i, residual)
                store(R, d, i, residual * load(U, k, i))
            for b in range(a + 1):
                sums[k, a, b] += _dot(R, d, R, b)


@_step
def _to_set_centers(
    shares: Array, centers: Array, clusters: Array, weights: Array, first: Array, second: Array
) -> None:
    """Turn sums of rows, or scatter around the clusters, into those around the sets' centres."""
    for j in range(len(shares)):
        for k in range(len(clusters)):
            for a in range(centers.shape[1] if shares[j, k] else 0):
                if not len(second):
                    first[k, a] -= shares[j, k] * weights[j] * centers[j, a]
                for b in range(a + 1 if len(second) else 0):
                    e_a, e_b = centers[j, a] - clusters[k, a], centers[j, b] - clusters[k, b]
                    excess = first[j, a] * e_b + e_a * first[j, b] + weights[j] * e_a * e_b
                    second[k, a, b] = second[k, b, a] = second[k, a, b] - shares[j, k] * excess


@_inlined
def _least(tile: Array, i: int) -> Any:
    least = load(tile, 0, i)
    for j in range(1, len(tile)):
        least = smaller(least, load(tile, j, i))
    return least


@_inlined
def _dot(A: Array, a: int, B: Array, b: int) -> float:
    """The product of line a of one tile and line b of another."""
    products = load(A, a, 0) * load(B, b, 0)
    for i in range(LANES, TILE, LANES):
        products += load(A, a, i) * load(B, b, i)
    return total(products)


@_inlined
def _power(x: Any, p: float) -> Any:
    """``x^p`` for x in [0, 1] and p > 0."""
    return x if p == 1 else x * x if p == 2 else _any_power(x, p)


@_inlined
def _as_whole(p: float) -> int:
    """``p`` if it is a small whole number but for rounding, as at beta = 1.2 or 1.1; else 0."""
    whole = int(min(p, 20) + 0.5)
    return whole if abs(p - whole) < 2e-15 * p else 0


@_inlined
def _whole_power(x: Any, p: int) -> Any:
    """A whole power, by repeated squaring."""
    power = x if p & 1 else repeated(1)
    while p > 1:
        x, p = x * x, p >> 1
        power = power * x if p & 1 else power
    return power


@_step
def _any_power(x: Any, p: float) -> Any:
    """``2^(p log2 x)`` by series, since the C library's power takes one number at a time."""
    whole = exponent(x * math.sqrt(2))
    mantissa = x * two_to(0 - whole)
    s = (mantissa - 1) / (mantissa + 1)
    log = larger(p * (whole + s * _series(LOG2_SERIES, s * s)), -1023)
    whole = log + 1.5 * 2**52 - 1.5 * 2**52  # rounds to the nearest
    return _series(EXP2_SERIES, log - whole) * two_to(whole)


@_inlined
def _series(terms: tuple[float, ...], x: Any) -> Any:
    """Horner's rule, for an even number of terms, on the odd and even powers side by side."""
    odd, even = repeated(terms[0]), repeated(terms[1])
    for k in range(2, len(terms), 2):
        odd, even = odd * (x * x) + terms[k], even * (x * x) + terms[k + 1]
    return odd * x + even
