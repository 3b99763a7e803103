"""Fit the anchors from random starts, then place the other rows against them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.utils import gen_batches

from evframe.learning import PairwiseProblem, RowBlocks, report_progress
from evframe_evclus._dissimilarities import Array, Dissimilarities, wanted_conflict

ROWS_PER_BLOCK = 256
SAME_STRESS = 1e-6
"""Starts this close have found one minimum. The first is kept, so rounding renumbers nothing."""


class Fit(NamedTuple):
    masses: Array
    stress: float
    n_iter: int
    converged: bool


class Placement(NamedTuple):
    masses: Array
    squared_error: float
    target_norm: float


def best_fit(
    problem: PairwiseProblem, starts: Sequence[Array], max_iter: int, tol: float, n_jobs: int
) -> Fit:
    """The solution of least stress from these starts."""
    solutions = Parallel(n_jobs=min(n_jobs, len(starts)), prefer="threads")(
        delayed(problem.solve)(start, max_iter=max_iter, tol=tol) for start in starts
    )
    least = min(solution.objective for solution in solutions)
    masses, objective, n_iter, converged = next(
        solution for solution in solutions if solution.objective <= least * (1 + SAME_STRESS)
    )
    return Fit(masses, objective / (problem.target_norm or 1), n_iter, converged)


class Anchors(NamedTuple):
    """Fitted rows that others are placed against."""

    rows: Array
    """As :meth:`Dissimilarities.as_anchors` gives them."""
    masses: Array
    forms: Array
    d0: float

    def place(self, data: Dissimilarities, n_jobs: int) -> Placement:
        """Each row's masses of least stress with the anchors."""
        blocks = RowBlocks(data.table, n_jobs=n_jobs, block_rows=ROWS_PER_BLOCK)
        parts = blocks.map(self._place_rows, data.precomputed)
        masses, errors, norms = zip(*parts, strict=True)
        return Placement(np.concatenate(masses), sum(errors), sum(norms))

    def nearest_cluster(self, data: Dissimilarities, rows: Array, shares: Array) -> Array:
        """The cluster of least mean dissimilarity, given each anchor's ``shares`` in them."""
        used = np.flatnonzero(shares.any(axis=0))
        weights = shares[:, used] / shares[:, used].sum(axis=0)
        nearest = np.empty(len(rows), dtype=np.int64)
        for block in gen_batches(len(rows), ROWS_PER_BLOCK):
            nearest[block] = (data.to_anchors(rows[block], self.rows) @ weights).argmin(axis=1)
        return used[nearest]

    def _place_rows(self, precomputed: bool, table: Array) -> Placement:
        report_progress(0)
        distances = Dissimilarities(table, precomputed).to_anchors(slice(None), self.rows)
        targets = wanted_conflict(distances, self.d0)
        masses = PairwiseProblem.place(self.forms, self.masses, targets[..., None])
        errors = masses @ (self.forms[0] @ self.masses.T) - targets
        return Placement(masses, float(np.vdot(errors, errors)), float(np.vdot(targets, targets)))
