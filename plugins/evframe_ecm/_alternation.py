"""The alternation of mass and prototype steps, from one start."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from evframe import InputError
from evframe.learning import report_progress
from evframe_ecm._passes import LARGEST_COST
from evframe_ecm._prototypes import Array, Prototypes, Span, Sums, extrapolated, improved


class Solution(NamedTuple):
    """Where an alternation ended. ``objective`` is that of the mass step at ``prototypes``."""

    prototypes: Prototypes
    objective: float
    n_iter: int
    converged: bool


class Alternation(NamedTuple):
    shares: Array
    span: Span | None
    max_iter: int
    tol: float

    def run(
        self, mass_step: Callable[[Prototypes], Sums], start: Prototypes, accelerate: bool = True
    ) -> Solution:
        """Each iteration moves the prototypes, and makes one mass step there.

        A leap along the path of the last plain moves is kept only if it lowers the objective,
        and only a plain move can show that the fit has converged.
        """
        current, sums = start, mass_step(start)
        if not sums.objective < LARGEST_COST / 1e6:
            raise InputError("Some values are too large to be squared. Scale the columns.")
        report_progress(0, sums.objective)
        path, longest = [start], 4.0
        for iteration in range(1, self.max_iter + 1):
            following, converged = improved(current, sums, self.shares, self.span), False
            path = [*path[-2:], following]
            ready = accelerate and self.tol > 0 and len(path) == 3
            if ready and (leap := extrapolated(path, longest, self.span)):
                (target, length), path = leap, []
                if (there := mass_step(target)).objective < sums.objective:
                    current, sums, longest = target, there, max(longest, 4 * length)
                else:
                    longest = max(length / 4, 2.0)
            else:
                previous, current, sums = sums.objective, following, mass_step(following)
                converged = self.tol > 0 and abs(previous - sums.objective) <= self.tol * previous
            report_progress(iteration, sums.objective)
            if converged:
                return Solution(current, sums.objective, iteration, True)
        return Solution(current, sums.objective, self.max_iter, False)
