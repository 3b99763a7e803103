"""Fit the anchors from random starts, then place the other rows against them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.utils import gen_batches

from evframe.learning import PairwiseProblem, report_progress
from evframe_evclus._dissimilarities import Array, Dissimilarities, wanted_conflict

ROWS_PER_TASK = 2048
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
        tasks = list(gen_batches(len(data), ROWS_PER_TASK))
        parts = Parallel(n_jobs=min(n_jobs, len(tasks)), require="sharedmem")(
            delayed(self._place_rows)(data, rows) for rows in tasks
        )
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

    def _place_rows(self, data: Dissimilarities, rows: slice) -> Placement:
        conflict_with_sets = self.forms[0] @ self.masses.T
        masses, squared_error, target_norm = [], 0.0, 0.0
        for first in range(rows.start, rows.stop, ROWS_PER_BLOCK):
            report_progress(0)
            block = slice(first, min(first + ROWS_PER_BLOCK, rows.stop))
            targets = wanted_conflict(data.to_anchors(block, self.rows), self.d0)
            masses.append(PairwiseProblem.place(self.forms, self.masses, targets[..., None]))
            errors = masses[-1] @ conflict_with_sets - targets
            squared_error += float(np.vdot(errors, errors))
            target_norm += float(np.vdot(targets, targets))
        return Placement(np.concatenate(masses), squared_error, target_norm)
