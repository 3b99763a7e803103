"""Quadratic costs on rows of masses: one row at a time, or rows that are coupled in pairs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from evframe._errors import InputError, TooLargeError, byte_size, check_choice
from evframe.belief._sets import Array
from evframe.learning._focal_sets import MAX_TABLE_BYTES
from evframe.learning._progress import report_progress
from evframe.learning._threads import on_threads

MAX_COUPLED_SETS = 512
PAIRS_PER_BLOCK = 2**15
OPERATIONS_PER_REPORT = 10**8
STRIDE = 1.5
"""Each row steps past its minimum by this factor (over-relaxation), which saves sweeps."""
NEGLIGIBLE_MISFIT = 1e-6
"""A mean squared error per pair so small that a relative tolerance would chase a perfect fit."""


def minimize_on_simplex(
    hessians: ArrayLike,
    linear: ArrayLike,
    start: ArrayLike | None = None,
    *,
    diagonal: bool = False,
) -> Array:
    """For each row ``b`` of ``linear`` (n x f), the masses that minimise ``m Q m / 2 + b m``.

    The method is an active set, so the result is exact up to rounding, and so are its zeros.

    Parameters
    ----------
    hessians
        One symmetric positive semi-definite f x f matrix ``Q``, or one for each row.
    linear
        The n x f table of ``b``.
    start
        Masses near the answer. They save time, and decide between equal minima.
    diagonal
        Whether ``hessians`` holds only the diagonals (n x f). Then no ``start`` is needed.
    """
    from evframe.learning._simplex_kernels import fill_rows, minimize_rows

    Q, b = _finite("hessians", hessians), _finite("linear", linear)
    if b.ndim != 2 or not b.shape[1]:
        raise InputError(f"linear must be n x f, not {b.shape}.")
    n, f = b.shape
    if Q.shape not in (shapes := [(n, f)] if diagonal else [(f, f), (n, f, f)]):
        raise InputError(f"hessians must be {' or '.join(map(str, shapes))}, not {Q.shape}.")
    points = np.zeros((n, f))
    if diagonal:
        fill_rows(Q, b, points)
        return points
    Q = Q.reshape(-1, f, f)
    if start is None:
        points[np.arange(n), (Q.diagonal(axis1=1, axis2=2) / 2 + b).argmin(axis=1)] = 1
    else:
        points = _feasible(start, b.shape)
    minimize_rows(Q, b, points)
    return points


class PairwiseSolution(NamedTuple):
    """What :meth:`PairwiseProblem.solve` found."""

    masses: Array
    objective: float
    n_iter: int
    converged: bool


class PairwiseProblem:
    """Find rows of masses whose bilinear forms match a target for each pair of rows.

    The objective is the sum, over pairs i < j and forms t, of ``(m[i] @ forms[t] @ m[j] -
    target[i, j, t]) ** 2``. With the other rows fixed it is a convex quadratic in one row.

    ``forms`` is t x f x f, each symmetric; :meth:`forms` makes the usual ones.
    ``targets(first, second)`` takes two arrays of k row positions and returns k x t values. It is
    asked once for each pair, in blocks, from up to ``n_jobs`` threads (``None`` is every core).

    With a number as ``n_partners``, each row is paired with only that many others, drawn at
    random and rounded up to an even number. Time and memory then grow linearly with the rows.
    """

    n_partners: int
    """How many rows each row is paired with."""
    target_norm: float
    """The sum of the squared targets, which turns an objective into a relative error."""

    def __init__(
        self,
        forms: ArrayLike,
        targets: Callable[[Array, Array], Array],
        n_rows: int,
        *,
        n_partners: int | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._forms = _checked_forms(forms)
        if n_partners is None:
            n_partners = n_rows
        if n_partners < 1:
            raise InputError(f"n_partners must be at least 1, not {n_partners}.")
        self.n_partners = min(n_partners + n_partners % 2, n_rows - 1)
        self._sampled = self.n_partners < n_rows - 1
        shape = (n_rows, self.n_partners if self._sampled else n_rows, len(self._forms))
        if (size := 8 * shape[0] * shape[1] * shape[2]) > MAX_TABLE_BYTES:
            raise TooLargeError(
                f"{n_rows:,} rows with {self.n_partners:,} partners each need {byte_size(size)}, "
                f"and the limit is {byte_size(MAX_TABLE_BYTES)}. Lower n_partners."
            )
        self._partners: Array = np.empty((0, 0), dtype=np.int32)
        if self._sampled:
            self._partners = _draw_partners(n_rows, self.n_partners, random_state)
        self._targets = np.zeros(shape)
        works = [partial(self._ask, targets, rows) for rows in self._blocks(PAIRS_PER_BLOCK)]
        list(on_threads(works, n_jobs))
        self.target_norm = float(np.einsum("ijt,ijt->", self._targets, self._targets)) / 2

    def solve(
        self, start: ArrayLike, *, max_iter: int = 1000, tol: float = 1e-6
    ) -> PairwiseSolution:
        """Improve one row after another, until a sweep lowers the objective by a share of ``tol``.

        It returns ``masses``, ``objective``, ``n_iter`` and ``converged``. The objective never
        rises, and is reported as progress. The minimum is local. Threads may share a problem.
        """
        from evframe.learning._simplex_kernels import sweep

        n, f = len(self._targets), self._forms.shape[1]
        masses = _feasible(start, (n, f))
        images, targets = self._images(masses), self._targets.reshape(n, -1)
        objective, floor = self.objective(masses), NEGLIGIBLE_MISFIT * n * self.n_partners / 2
        operations_per_pair = self._forms[:, 0].size * (f if self._sampled else 1)
        blocks = list(self._blocks(OPERATIONS_PER_REPORT // operations_per_pair))
        n_iter, converged = 0, False
        while n_iter < max_iter and not converged:
            n_iter, fall = n_iter + 1, 0.0
            for rows in blocks:
                arrays = self._forms, targets, self._partners, masses, images
                fall += sweep(*arrays, rows.start, rows.stop, STRIDE)
                report_progress(n_iter, max(objective - fall, 0))
            objective -= fall
            converged = tol > 0 and fall <= tol * max(objective, floor)
        return PairwiseSolution(masses, self.objective(masses), n_iter, converged)

    def objective(self, masses: ArrayLike) -> float:
        """The sum of squared errors of these masses, over the problem's pairs."""
        table = np.asarray(masses, dtype=float)
        images, total = self._images(table), 0.0
        for rows in self._blocks(PAIRS_PER_BLOCK):
            if self._sampled:
                values = np.einsum("ia,ijta->ijt", table[rows], images[self._partners[rows]])
            else:
                values = np.tensordot(table[rows], images, axes=(1, 2))
                values[np.arange(len(values)), np.arange(rows.start, rows.stop)] = 0
            total += np.square(values - self._targets[rows]).sum()
        return float(total) / 2

    @staticmethod
    def forms(
        focal_sets: Sequence[Collection[Any]], *measures: Literal["bel", "pl", "conflict"]
    ) -> Array:
        """The forms of the belief and plausibility that two rows share a cluster.

        ``"conflict"`` is one minus the plausibility. More than 512 focal sets are refused.
        """
        if (f := len(focal_sets)) > MAX_COUPLED_SETS:
            raise TooLargeError(
                f"{f:,} focal sets make {f * f:,} terms for each pair of rows, and the limit is "
                f"{MAX_COUPLED_SETS} sets. Set focal_sets to 'simple', or ask for fewer clusters."
            )
        sets = [frozenset(members) for members in focal_sets]
        disjoint = np.array([[A.isdisjoint(B) for B in sets] for A in sets])
        known = {"bel": np.diag([len(A) == 1 for A in sets]), "pl": ~disjoint, "conflict": disjoint}
        for measure in measures:
            check_choice("measure", measure, [*known])
        return np.array([known[measure] for measure in measures], dtype=float)

    @staticmethod
    def start(focal_sets: Sequence[Collection[int]], shares: ArrayLike) -> Array:
        """Masses that put each row's share in a cluster (n x c) on the smallest set that holds it.

        Such a start is sparse, which keeps the first sweeps cheap however many sets there are.
        """
        table, sets = np.asarray(shares, dtype=float), list(focal_sets)
        masses = np.zeros((len(table), len(sets)))
        for cluster, column in enumerate(table.T):
            masses[:, sets.index(min((A for A in sets if cluster in A), key=len))] += column
        return masses

    @staticmethod
    def place(forms: ArrayLike, anchors: ArrayLike, targets: ArrayLike) -> Array:
        """The best masses of new rows, given their targets (n x k x t) with k rows that stay fixed.

        ``anchors`` holds the masses of those k rows. Of equally good masses it takes the most even.
        """
        from evframe.learning._simplex_kernels import TIE_BREAK

        images = np.tensordot(_finite("anchors", anchors), _checked_forms(forms), axes=(1, 2))
        wanted = np.asarray(targets, dtype=float)
        if wanted.shape[1:] != images.shape[:2]:
            k, t, _ = images.shape
            raise InputError(f"targets must be n x {k} x {t}, not {wanted.shape}.")
        design = images.reshape(-1, images.shape[2])
        gram = design.T @ design
        gram += TIE_BREAK * gram.diagonal().mean() * np.eye(len(gram))
        masses = minimize_on_simplex(gram, -(wanted.reshape(len(wanted), len(design)) @ design))
        masses[masses < 1000 * TIE_BREAK] = 0  # what the ridge alone puts there
        return masses / masses.sum(axis=1, keepdims=True)

    def _ask(self, targets: Callable[[Array, Array], Array], rows: slice) -> None:
        """Fill in the targets of the pairs that these rows lead, from both of their ends."""
        report_progress(0)
        own = np.arange(rows.start, rows.stop)
        if self._sampled:
            half = self.n_partners // 2
            first, slot = own.repeat(half), np.tile(np.arange(half), len(own))
            second, mirror = self._partners[first, slot], slot + half
        else:
            first, second = np.nonzero(own[:, None] < np.arange(len(self._targets)))
            first = first + rows.start
            slot, mirror = second, first
        if len(first):
            values = _finite("targets", targets(first, second))
            if values.shape != (shape := (len(first), len(self._forms))):
                raise InputError(f"targets must return the shape {shape}, not {values.shape}.")
            self._targets[first, slot] = self._targets[second, mirror] = values

    def _images(self, masses: Array) -> Array:
        return np.ascontiguousarray(np.tensordot(masses, self._forms, axes=(1, 2)))

    def _blocks(self, pairs: int) -> Iterator[slice]:
        n, width, _ = self._targets.shape
        step = max(pairs // width, 1)
        return (slice(first, min(first + step, n)) for first in range(0, n, step))


def _draw_partners(n_rows: int, n_partners: int, random_state: Any) -> Array:
    """Seat the rows round a circle at random, and pair those that are certain distances apart.

    Every row gets the same number of distinct partners, and is a partner of each of them: if j is
    in column s of row i, in the first half, then i is in column s of the second half of row j.
    """
    random = check_random_state(random_state)
    seated = random.permutation(n_rows).astype(np.int32)
    distances = 1 + random.choice((n_rows - 1) // 2, n_partners // 2, replace=False)
    partners = np.empty((n_rows, n_partners), dtype=np.int32)
    for column, distance in enumerate([*distances, *-distances]):
        partners[seated, column] = np.roll(seated, distance)
    return partners


def _finite(name: str, values: ArrayLike) -> Array:
    table = np.require(values, dtype=float, requirements=["C", "W"])
    if not np.isfinite(table).all():
        where = tuple(np.argwhere(~np.isfinite(table))[0].tolist())
        raise InputError(f"{name} holds {table[where]} at {where}.")
    return table


def _feasible(start: ArrayLike, shape: tuple[int, ...]) -> Array:
    """A copy of the rows, each scaled to a sum of 1."""
    table = _finite("start", start)
    if table.shape != shape:
        raise InputError(f"start must have the shape {shape}, not {table.shape}.")
    totals = table.sum(axis=1, keepdims=True)
    if (bad := (table < 0).any(axis=1) | (totals[:, 0] == 0)).any():
        raise InputError(f"Row {bad.argmax()} of start has a negative mass, or none at all.")
    return table / totals


def _checked_forms(forms: ArrayLike) -> Array:
    stack = _finite("forms", forms)
    if stack.ndim != 3 or not np.array_equal(stack, stack.swapaxes(1, 2)):
        raise InputError(
            f"forms must be a stack of symmetric matrices. Its shape is {stack.shape}."
        )
    return stack
