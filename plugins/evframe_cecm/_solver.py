"""ECM's alternation, with a mass step that pays for the pairs that it does not meet."""

from __future__ import annotations

from functools import partial

import numpy as np

from evframe.learning import PairwiseProblem, single_threaded
from evframe_cecm._links import Array, Links
from evframe_cecm._rows import best_masses
from evframe_ecm import Prototypes, Solution, Solver, Sums

WEIGHT_STEPS = (0.03, 0.1, 0.3, 1.0)
"""At full weight from the start, linked rows would hold each other in the wrong cluster."""


class LinkedMassStep:
    """Minimises ``J + weight * (sum_must (1 - Bel_ij) + sum_cannot Pl_ij)`` over the masses.

    The penalty is linear in one row's masses, so each linked row is solved exactly, given the
    others. Rows with no link between them are solved together.
    """

    def __init__(self, solver: Solver, links: Links, start: Prototypes) -> None:
        self.criterion = solver.criterion
        self.bel, self.pl = PairwiseProblem.forms(self.criterion.focal_sets, "bel", "pl")
        self.linked, self.links = links.among_linked()
        self.X = solver.rows.X[self.linked]
        self.masses = np.ascontiguousarray(self.criterion.masses(start, self.X))
        self.all_rows = solver.rows.beside(np.isin(np.arange(links.n_rows), self.linked))
        must, cannot = self.links.graph(self.links.must), self.links.graph(self.links.cannot)
        self.batches = [(rows, must[rows], cannot[rows]) for rows in self.links.batches()]

    def __call__(self, weight: float, prototypes: Prototypes) -> Sums:
        criterion, masses = self.criterion, self.masses
        costs = criterion.costs(prototypes, self.X)
        for rows, must, cannot in self.batches:
            prices = weight * (cannot @ masses @ self.pl - must @ masses @ self.bel)
            masses[rows] = best_masses(costs[rows], prices, criterion.beta, criterion.compiled)
        free = self.all_rows.sum(criterion.sums, prototypes)
        sums = free + criterion.sums_of(prototypes, self.X, masses)
        return sums.penalized(weight * self.violation())

    def violation(self) -> float:
        bel, pl = self._total(self.links.must, self.bel), self._total(self.links.cannot, self.pl)
        return len(self.links.must) - bel + pl

    def _total(self, pairs: Array, form: Array) -> float:
        first, second = self.masses.take(pairs.T, axis=0)
        return float(np.vdot(first.T @ second, form))


def solve_with_links(
    solver: Solver, links: Links, plain: Solution, weight: float
) -> tuple[Solution, Array]:
    """Go on from ECM's solution while the weight rises. Returns the masses of all rows too."""
    step, solution = LinkedMassStep(solver, links, plain.prototypes), plain
    with single_threaded():  # BLAS's idle threads would spin against those of the rows
        for share in WEIGHT_STEPS:
            mass_step = partial(step, share * weight)
            solution = solver.alternate(mass_step, solution.prototypes, accelerate=False)
    masses = solver.rows.stack(solver.criterion.masses, solution.prototypes, width=len(step.pl))
    masses[step.linked] = step.masses
    return solution, masses
