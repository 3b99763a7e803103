"""ECM's objective, and the mass step that minimises it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from evframe import CredalPartition, Frame, InputError
from evframe.learning import LazyPartition, RowBlocks, tabulate_masses
from evframe_ecm._passes import LARGEST_COST, Geometry, roots_of
from evframe_ecm._prototypes import Array, Prototypes, Sums, mixed

COMPILED_FROM = 2_000_000
"""The rows x sets x features from which a fit repays the time that numba takes to load."""
SMALLEST_COST = 1e-290
BLOCK_WORK = 5_000_000
"""The products in a block of compiled work: 2 ms, beside 0.05 ms for which it holds the GIL."""
LEAST_BLOCK_ROWS = 16_384
"""More than the solver's sample, whose starts have the threads to themselves."""


class Criterion:
    """``J = sum_ij a_ij m_ij^beta``, where ``a_ij = |A_j|^alpha d_ij^2``, or ``delta^2`` if empty.

    ``focal_sets`` are tuples of positions in the ``frame``; ``delta`` matters only if the empty
    one is among them. ``n_cells`` is the size of the whole table that it will work on, by which
    it chooses between NumPy and compiled kernels.

    Each method takes one block of rows last, as ``RowBlocks`` passes it.
    """

    frame: Frame
    """The clusters."""
    focal_sets: list[tuple[int, ...]]
    """The set of each column of the costs and masses, as positions in the frame."""
    shares: Array
    """``1 / |A_j|`` if focal set j holds cluster k, and 0 otherwise (f x c)."""
    alpha: float
    """The exponent of a set's size."""
    beta: float
    """The exponent of the masses."""
    delta: float
    """The distance to the empty set."""
    compiled: bool
    """Whether the table is large enough for compiled kernels."""

    def __init__(
        self,
        frame: Frame,
        focal_sets: Sequence[Sequence[int]],
        *,
        alpha: float = 1.0,
        beta: float = 2.0,
        delta: float = np.inf,
        n_cells: int = 0,
    ) -> None:
        self.frame, self.focal_sets = frame, [tuple(A) for A in focal_sets]
        self.alpha, self.beta, self.delta = float(alpha), float(beta), float(delta)
        self.compiled = n_cells * len(focal_sets) >= COMPILED_FROM
        members = np.zeros((len(focal_sets), len(frame)), dtype=bool)
        for j, subset in enumerate(focal_sets):
            members[j, list(subset)] = True
        sizes = members.sum(axis=1)
        self.shares = members / np.maximum(sizes, 1)[:, None]
        self._penalties = np.where(sizes, sizes ** float(alpha), 0)
        outlier_cost = min(max(self.delta * self.delta, SMALLEST_COST), LARGEST_COST)
        self._constants = np.where(sizes, 0, outlier_cost)
        self._latest: tuple[list[bytes], Any] | None = None

    def costs(self, prototypes: Prototypes, X: Array) -> Array:
        """The n x f table of ``a_ij``. It is positive, even for a row that lies on a centre."""
        return self._passes().costs(self._plan(prototypes, X), X)

    def masses(self, prototypes: Prototypes, X: Array) -> Array:
        """The mass step: the n x f masses that minimise J."""
        table = np.empty((len(X), len(self.focal_sets)))
        self._fill_masses(prototypes, X, table)
        return table

    def sums(self, prototypes: Prototypes, X: Array, skip: Array | None = None) -> Sums:
        """The mass step reduced to its sums, leaving out the rows where ``skip`` is true."""
        skip = np.empty(0, dtype=bool) if skip is None else np.asarray(skip, bool).reshape(len(X))
        return Sums(*self._passes().sums(self._plan(prototypes, X), X, self.beta, skip))

    def sums_of(self, prototypes: Prototypes, X: Array, masses: Array) -> Sums:
        """The sums for n x f masses that were found in some other way."""
        masses = self._checked(masses, len(X))
        return Sums(*self._passes().sums_of(self._plan(prototypes, X), X, self.beta, masses))

    def partition(self, prototypes: Prototypes, rows: RowBlocks, masses: Any = None) -> Any:
        """The rows' ``CredalPartition``, or ``LazyPartition``; from the mass step, unless given."""
        sets = [frozenset(self.frame.labels[k] for k in A) for A in self.focal_sets]
        if masses is None:
            fill = partial(self._fill_masses, prototypes)
            return tabulate_masses(rows.beside(), self.frame, sets, fill)
        if rows.lazy:
            return LazyPartition(self.frame, sets, masses)
        return CredalPartition(self.frame, sets, masses, copy=False)

    def labels(self, prototypes: Prototypes, rows: RowBlocks, masses: Any = None) -> Any:
        """Each row's most probable cluster; the nearest, if all its mass is on the empty set."""
        rows = rows.beside() if masses is None else rows.beside(masses)
        return self._blocks_for(prototypes, rows).stack(self._labels, prototypes, dtype=np.int64)

    def _blocks_for(self, prototypes: Prototypes, rows: RowBlocks) -> RowBlocks:
        """The rows in blocks that suit the kernels, whose plan is made before the threads ask."""
        if rows.lazy or not self.compiled:
            return rows
        self._plan(prototypes, rows.X)
        (f, c), d = self.shares.shape, rows.X.shape[1]
        row_work = 2 * f + c * (d if prototypes.metrics is None else d * (d + 1) // 2)
        most = max(len(rows) // 2, 2 * LEAST_BLOCK_ROWS)
        return rows.resized(min(max(BLOCK_WORK // row_work, LEAST_BLOCK_ROWS), most))

    def _fill_masses(self, prototypes: Prototypes, X: Array, out: Array) -> None:
        self._passes().fill_masses(self._plan(prototypes, X), X, self.beta, out)

    def _labels(self, prototypes: Prototypes, X: Array, masses: Array | None = None) -> Array:
        if masses is None:
            labels = self._passes().labels(self._plan(prototypes, X), X, self.beta)
        else:
            labels = self._passes().most_probable(self.shares, self._checked(masses, len(X)))
        if (lost := labels < 0).any():
            labels[lost] = squared_distances(prototypes, X[lost]).argmin(axis=1)
        return labels

    def _checked(self, masses: Array, n_rows: int) -> Array:
        masses = np.asarray(masses, dtype=float)
        if masses.shape != (n_rows, len(self.focal_sets)):  # the kernels check no bounds
            raise InputError(
                f"{n_rows:,} rows and {len(self.focal_sets)} focal sets cannot have masses of "
                f"the shape {masses.shape}."
            )
        return masses

    def _passes(self) -> Any:
        return import_module("evframe_ecm._kernels" if self.compiled else "evframe_ecm._passes")

    def _plan(self, prototypes: Prototypes, X: Array) -> Any:
        """Worked out once for all the blocks of a pass, since threads cannot share this work."""
        if X.shape[1:] != prototypes.origin.shape:  # the kernels check no bounds
            raise InputError(
                f"X has the shape {X.shape}, and the centres {prototypes.offsets.shape}."
            )
        key = [part.tobytes() for part in prototypes if part is not None]
        if (latest := self._latest) is None or latest[0] != key:
            latest = self._latest = key, self._passes().plan(self._geometry(prototypes), prototypes)
        return latest[1]

    def _geometry(self, prototypes: Prototypes) -> Geometry:
        origin, offsets, metrics = prototypes
        if len(offsets) != len(self.frame):
            raise InputError(f"{len(self.frame)} clusters cannot have {len(offsets)} centres.")
        if metrics is None:
            roots: Array = np.empty((0, len(origin), len(origin)))
        else:
            of_sets = mixed(self.shares, metrics)
            of_sets[self._penalties == 0] = np.eye(len(origin))
            roots = roots_of(of_sets)
        # Centres nearer than their rounding error all count as the place where the row is.
        reach = np.abs(offsets).max(axis=0)
        squares = reach @ reach if metrics is None else (metrics.diagonal(0, 1, 2) @ reach**2).max()
        floor = max(1e-30 * float(squares), SMALLEST_COST)
        centers = self.shares @ offsets
        return Geometry(
            origin.copy(), self.shares, centers, roots, self._penalties, self._constants, floor
        )


def squared_distances(prototypes: Prototypes, X: Array) -> Array:
    """From each row to each cluster, in that cluster's metric (n x c)."""
    clusters = range(len(prototypes.offsets))
    return Criterion(Frame(clusters), [(k,) for k in clusters]).costs(prototypes, X)
