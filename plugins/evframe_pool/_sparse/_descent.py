"""Ridge regression and linear support vector machines, for all the classes in one pass."""

from __future__ import annotations

from typing import Any

import numpy as np

from evframe.learning import kernel, report_progress
from evframe_pool._encoding import Array

_PASSES = 10
_AVERAGED = 5
"""The last passes, whose mean is steadier than any one of them."""


def solve(
    rows: Any, targets: Array, learnt: Array, priors: Array, hinge: bool, passes: int = _PASSES
) -> Array:
    """The weights ``w`` that minimise ``sum(errors**2) + sum(w**2 / priors)`` on the learnt rows.

    ``rows`` is a CSR matrix, and each column of ``targets`` gets a column of weights. With
    ``hinge`` the targets are 1 or -1, and going beyond one is no error. The method is dual
    coordinate descent (Hsieh, Chang, Lin, Keerthi and Sundararajan, 2008).
    """
    weights, mean = np.zeros((2, rows.shape[1], targets.shape[1]), np.float32)
    errors, rng = np.zeros_like(targets), np.random.default_rng(0)
    arrays = rows.indptr, rows.indices, rows.data, priors.astype(np.float32), targets
    for left in reversed(range(passes)):
        report_progress(0)
        _descend(*arrays, hinge, rng.permutation(learnt), errors, weights)
        if left < _AVERAGED:
            mean += weights
    return mean / _AVERAGED


@kernel(fastmath=True)
def _descend(
    starts: Array,
    terms: Array,
    values: Array,
    priors: Array,
    targets: Array,
    hinge: bool,
    order: Array,
    errors: Array,
    weights: Array,
) -> None:
    """At the optimum, the weights are the sum of the rows, each times its error and the priors."""
    width = targets.shape[1]
    steps, moved = np.empty(width, np.float32), np.empty(width, np.uint32)
    for row in order:
        curvature = np.float32(1)
        for k in range(width):
            steps[k] = targets[row, k] - errors[row, k]
        for cell in range(starts[row], starts[row + 1]):
            term, value = np.uint32(terms[cell]), values[cell]
            curvature += priors[term] * value * value
            for k in range(width):
                steps[k] -= value * weights[term, k]
        n_moved = 0
        for k in range(width):
            error = errors[row, k] + steps[k] / curvature
            if hinge and error * targets[row, k] < 0:
                error = np.float32(0)
            steps[k], errors[row, k] = error - errors[row, k], error
            moved[n_moved] = k
            n_moved += steps[k] != 0
        for cell in range(starts[row], starts[row + 1] if n_moved else 0):
            term = np.uint32(terms[cell])
            value = priors[term] * values[cell]
            for j in range(n_moved):
                weights[term, moved[j]] += value * steps[moved[j]]
