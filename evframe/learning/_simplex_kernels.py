"""Compiled loops of the simplex solver. The tests hold a plain NumPy twin of each."""

import numpy as np

from evframe.belief._sets import Array
from evframe.learning._kernel import kernel

ROUNDING = 1e-14
"""A slope this small, next to the terms that were summed for it, is zero."""
FLAT = 1e-13
"""So is a curvature this small."""
TIE_BREAK = 1e-9
"""A relative ridge that makes one row best where the pairs leave a choice."""


@kernel
def minimize_rows(hessians: Array, linear: Array, points: Array) -> None:
    """Move each feasible row of ``points`` to its minimum. A single Hessian serves every row."""
    f = points.shape[1]
    face, work = np.empty(f, np.int64), np.empty((f + 3, f))
    for i in range(len(points)):
        _minimize(hessians[i if len(hessians) > 1 else 0], linear[i], points[i], face, work)


@kernel
def fill_rows(curvatures: Array, linear: Array, points: Array) -> None:
    """Set ``points`` to the minima for diagonal Hessians, by water-filling.

    ``x_a = (level - b_a) / q_a`` where that is positive. The level is measured from the least
    curved coordinate's ``b``, so that it is not lost when that curvature is next to nothing.
    """
    n, f = points.shape
    face, widths = np.empty(f, np.int64), np.empty(f)
    for i in range(n):
        ceiling, size = np.inf, 0
        for a in range(f):
            ceiling = min(ceiling, linear[i, a] + curvatures[i, a])
        for a in range(f):
            points[i, a], widths[a] = 0.0, 1 / max(curvatures[i, a], 1e-300)
            face[size] = a
            size += linear[i, a] <= ceiling
        while True:
            p = face[0]
            for a in face[:size]:
                p = a if widths[a] > widths[p] else p
            room, width, kept = 1.0, 0.0, 0
            for a in face[:size]:
                room -= (linear[i, p] - linear[i, a]) * widths[a]
                width += widths[a]
            for r in range(size):
                a = face[kept] = face[r]
                points[i, a] = max((linear[i, p] - linear[i, a] + room / width) * widths[a], 0.0)
                kept += points[i, a] > 0
            if kept == size:
                break
            size = kept


@kernel
def _minimize(Q: Array, b: Array, x: Array, face: Array, work: Array) -> None:
    """The primal active-set method for ``x Q x / 2 + b x``, from the feasible point ``x``.

    ``face[:size]`` lists the coordinates that may be positive. A Newton step either reaches the
    minimum of that face, and the steepest coordinate outside joins it, or takes one down to zero.
    """
    f, size = len(x), 0
    gradient, magnitude, step = work[f], work[f + 1], work[f + 2]
    for a in range(f):
        if x[a] > 0:
            face[size] = a
            size += 1
    at_minimum, entered = size == 1, -1
    for _ in range(100 * f):  # only rounding could make it cycle
        for a in range(f):
            gradient[a], magnitude[a] = b[a], abs(b[a])
        for r in range(size):
            for a in range(f):
                term = Q[face[r], a] * x[face[r]]
                gradient[a] += term
                magnitude[a] += abs(term)
        if at_minimum:
            entered = _steepest_outside(x, gradient, magnitude)
            if entered < 0:
                break
            face[size] = entered
            size += 1
        _newton_step(Q, face, size, work)
        length, blocking = 1.0, -1
        for r in range(size):
            if x[face[r]] + length * step[r] < 0:
                length, blocking = -x[face[r]] / step[r], face[r]
        kept = 0
        for r in range(size):
            a = face[r]
            x[a] = 0.0 if a == blocking else max(x[a] + length * step[r], 0.0)
            if x[a] > 0:
                face[kept] = a
                kept += 1
        if at_minimum and x[entered] == 0:
            break
        size, at_minimum = kept, blocking < 0 or kept == 1
    total = 0.0
    for a in range(f):
        total += x[a]
    for a in range(f):
        x[a] /= total


@kernel(inline="always")
def _steepest_outside(x: Array, gradient: Array, magnitude: Array) -> int:
    """The zero coordinate along which the cost falls fastest, or -1 if it falls along none."""
    lowest, steepest = 0.0, -1
    for a in range(len(x)):
        lowest += x[a] * (gradient[a] - ROUNDING * magnitude[a])
    for a in range(len(x)):
        slope = gradient[a] + ROUNDING * magnitude[a]
        if x[a] == 0 and slope < lowest:
            lowest, steepest = slope, a
    return steepest


@kernel(inline="always")
def _newton_step(Q: Array, face: Array, size: int, work: Array) -> None:
    """The step to the minimum on the plane of the face, by an ``L D L'`` factorisation.

    One coordinate ``p`` makes up the sum. Pivots have a floor, so along a flat direction the step
    runs far past the edge of the simplex; if the direction is also level, it stays put.
    """
    f, last = len(Q), size - 1
    L, gradient, magnitude, step = work, work[f], work[f + 1], work[f + 2]
    for r in range(last):  # the least curved coordinate, whose terms swamp no others
        if Q[face[r], face[r]] < Q[face[last], face[last]]:
            face[r], face[last] = face[last], face[r]
    p = face[last]
    for r in range(last):
        a = face[r]
        for s in range(r + 1):
            entry = Q[a, face[s]] - Q[a, p] - Q[p, face[s]] + Q[p, p]
            for t in range(s):
                entry -= L[r, t] * L[s, t] * L[t, t]
            L[r, s] = entry if s == r else entry / L[s, s] if L[s, s] > 0 else 0.0
        step[r] = gradient[p] - gradient[a]
        for s in range(r):
            step[r] -= L[r, s] * step[s]
        floor = FLAT * (Q[a, a] + magnitude[a] + magnitude[p]) + 1e-300
        if L[r, r] < floor:
            L[r, r] = -floor  # the sign marks it: the rest of its column is rounding error
            if abs(step[r]) <= ROUNDING * (magnitude[a] + magnitude[p]):
                step[r] = 0.0
    step[last] = 0.0
    for r in range(last - 1, -1, -1):
        step[r] /= abs(L[r, r])
        for s in range(r + 1, last):
            step[r] -= L[s, r] * step[s]
        step[last] -= step[r]


@kernel(fastmath={"reassoc", "contract"})
def _dot(left: Array, a: int, right: Array, b: int) -> float:
    total = 0.0
    for j in range(left.shape[1]):
        total += left[a, j] * right[b, j]
    return total


@kernel
def _move(
    Q: Array, b: Array, x: Array, stride: float, face: Array, work: Array, model: Array
) -> float:
    """Lower the row cost ``x Q x + 2 b x``, and return by how much.

    Dividing the curvature by ``stride`` steps that many times as far as the minimum, which still
    lowers the cost while ``stride`` is below 2.
    """
    f, ridge = len(x), 0.0
    linear, gradient, before = model[f], model[f + 1], model[f + 2]
    for a in range(f):
        ridge += TIE_BREAK * Q[a, a] / f
    for a in range(f):
        pull = 0.0
        for c in range(f):
            pull += Q[a, c] * x[c]
            model[a, c] = Q[a, c] / stride
        model[a, a] += ridge
        before[a], gradient[a] = x[a], pull + b[a]
        linear[a] = gradient[a] - pull / stride - ridge * x[a]
    _minimize(model[:f], linear, x, face, work)
    gain = 0.0
    for a in range(f):
        if x[a] != before[a]:
            slope = 2 * gradient[a]
            for c in range(f):
                slope += Q[a, c] * (x[c] - before[c])
            gain -= slope * (x[a] - before[a])
    return gain


@kernel
def sweep(
    forms: Array,
    targets: Array,
    partners: Array,
    masses: Array,
    images: Array,
    first: int,
    last: int,
    stride: float,
) -> float:
    """Move rows ``first`` to ``last`` in turn, and return the fall in the objective.

    ``images[j, t]`` is ``forms[t] @ masses[j]``, and is kept so. Row i's cost is the squared norm
    of ``masses[i] @ design - targets[i]``, with a column of ``design`` for each partner's image.
    Without ``partners`` every other row is one, and the Gram matrix is updated, not rebuilt.
    """
    n, n_forms, f = images.shape
    everyone = len(partners) == 0
    k = n if everyone else partners.shape[1]
    design, Q, b = np.empty((f, k * n_forms)), np.empty((f, f)), np.empty(f)
    face, work, model = np.empty(f, np.int64), np.empty((f + 3, f)), np.empty((f + 3, f))
    gain = 0.0
    for i in range(first, last):
        if i == first or not everyone:
            for s in range(k):
                j = s if everyone else partners[i, s]
                for t in range(n_forms):
                    for a in range(f):
                        design[a, s * n_forms + t] = images[j, t, a]
            for a in range(f):
                for c in range(a + 1):
                    Q[a, c] = Q[c, a] = _dot(design, a, design, c)
        if everyone:
            _add_outer(Q, images[i], -1.0)
        for a in range(f):
            b[a] = -_dot(design, a, targets, i)
        gain += _move(Q, b, masses[i], stride, face, work, model)
        for t in range(n_forms):
            for a in range(f):
                images[i, t, a] = _dot(forms[t], a, masses, i)
                if everyone:
                    design[a, i * n_forms + t] = images[i, t, a]
        if everyone:
            _add_outer(Q, images[i], 1.0)
    return gain


@kernel(inline="always")
def _add_outer(Q: Array, vectors: Array, sign: float) -> None:
    for t in range(len(vectors)):
        for a in range(len(Q)):
            for c in range(len(Q)):
                Q[a, c] += sign * vectors[t, a] * vectors[t, c]
