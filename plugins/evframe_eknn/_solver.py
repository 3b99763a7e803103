"""Choosing gamma, the rate at which each class's evidence fades with squared distance."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from evframe.learning import NeighborIndex, report_progress, single_threaded
from evframe_eknn._evidence import Array, Evidence, Judged, Neighborhoods

GAMMA_RANGE = (1e-3, 1e6)
"""How far learning may take gamma, as a multiple of its start. The cost often falls all the way
to gamma = 0, where a row would be judged with confidence however far it lay from the data."""


class Solution(NamedTuple):
    values: Array
    n_iter: int
    converged: bool


def automatic_gamma(index: NeighborIndex, codes: Array, n_classes: int, order: Array) -> Array:
    """One over each class's mean squared distance.

    A class with no spread takes the mean of the others; if none has any, that of all the rows.
    Where a metric samples the rows, it does so along ``order``.
    """
    overall = index.mean_squared_distance(order)
    members = (order[codes[order] == k] for k in range(n_classes))
    spreads = np.array([index.mean_squared_distance(rows) for rows in members])
    known = spreads > 1e-24 * overall
    return 1 / np.where(known, spreads, spreads[known].mean() if known.any() else overall or 1)


def learn_gamma(
    evidence: Evidence,
    around: Neighborhoods,
    judged: Judged,
    start: Array,
    max_iter: int,
    tol: float,
) -> Solution:
    """The gamma of least leave-one-out cost, sought as ln(gamma / start), which has no unit."""

    def cost(log_ratio: Array) -> tuple[float, Array]:
        return evidence.cost(start * np.exp(log_ratio), around, judged)

    found = descend(cost, np.zeros(len(start)), max_iter, tol, np.log(GAMMA_RANGE))
    return found._replace(values=start * np.exp(found.values))


def descend(
    cost: Callable[[Array], tuple[float, Array]],
    start: Array,
    max_iter: int,
    tol: float,
    bounds: Array | None = None,
) -> Solution:
    """L-BFGS on a cost that comes with its gradient, until no derivative exceeds ``tol``."""
    steps = 0

    def reported(values: Array) -> tuple[float, Array]:
        value, gradient = cost(values)
        report_progress(steps, value)
        return value, gradient

    def count(_: Array) -> None:
        nonlocal steps
        steps += 1

    with single_threaded():  # the products are too small to share out
        result = minimize(
            reported,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=None if bounds is None else [bounds] * start.size,
            callback=count,
            options={"maxiter": max_iter, "gtol": tol, "ftol": 1e-15},
        )
    # Status 2 is a line search that found nothing lower: the cost is flat to rounding.
    return Solution(result.x, max(steps, 1), result.status != 1)
