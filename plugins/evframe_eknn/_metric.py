"""Learning a linear map under which a row's neighbours tell its class.

As in Lian et al. (2016), the map minimises the classifier's own leave-one-out cost, with a
penalty on the length of each feature's column that switches useless features off.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from evframe.learning import NeighborIndex
from evframe_eknn._evidence import Array, Evidence, Neighborhoods
from evframe_eknn._solver import Solution, descend

MOST_ROWS = 1000
CANDIDATES = 30
"""More neighbours speak during learning than later, so that the map sees rows come and go."""
ROUNDS = 4
PENALTY = 0.1
SMOOTHING = 0.01


def learn_metric(
    X: Array, codes: Array, evidence: Evidence, rank: int, max_iter: int, tol: float
) -> Solution:
    """A ``rank`` x d map, in the units of ``X``. Rounds of descent and of search take turns."""
    X = X - X[0]
    spread = X.std(axis=0)
    factors = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 0)
    rows = _sample(codes)
    points, evidence = (X[rows] - X.mean(axis=0)) * factors, evidence.take(rows)

    mapping, n_iter, converged = _start(points, codes[rows], rank), 0, True
    for _ in range(ROUNDS):
        index = NeighborIndex(points @ mapping.T, n_jobs=1)
        _, neighbors = index.leave_one_out(min(CANDIDATES, len(points) - 1))
        mapping, steps, converged = descend(
            MetricCost(points, neighbors, evidence), mapping, max_iter, tol
        )
        n_iter += steps
    return Solution(mapping * factors, n_iter, converged)


class MetricCost:
    """The penalised cost of a map and its gradient, with the neighbours held fixed."""

    def __init__(self, points: Array, neighbors: Array, evidence: Evidence) -> None:
        self.points, self.neighbors, self.evidence = points, neighbors, evidence

    def __call__(self, mapping: Array) -> tuple[float, Array]:
        n_rows, count = self.neighbors.shape
        mapped = self.points @ mapping.T
        gaps = mapped[self.neighbors] - mapped[:, None]
        around = Neighborhoods(self.neighbors, np.einsum("ijk,ijk->ij", gaps, gaps))
        cost = self.evidence.cost(np.ones(self.evidence.n_classes), around)

        # The sum of g_ij (x_i - x_j)(x_i - x_j)^T over pairs is X^T L X, with L their Laplacian.
        starts = np.arange(n_rows + 1) * count
        pairs = sparse.csr_array(
            (cost.by_squared.ravel(), self.neighbors.ravel(), starts), (n_rows, n_rows)
        )
        degrees = pairs.sum(axis=0) + pairs.sum(axis=1)
        pull = degrees[:, None] * mapped - pairs @ mapped - pairs.T @ mapped

        lengths = np.sqrt((mapping**2).sum(axis=0) + SMOOTHING**2)
        penalty = PENALTY / np.sqrt(n_rows)
        gradient = 2 * pull.T @ self.points + penalty * mapping / lengths
        return cost.value + penalty * lengths.sum(), gradient


def _sample(codes: Array) -> Array:
    """At most ``MOST_ROWS`` positions, evenly spread within each class."""
    places = np.linspace(0, len(codes) - 1, min(len(codes), MOST_ROWS)).round().astype(int)
    return np.sort(np.argsort(codes, kind="stable")[places])


def _start(points: Array, codes: Array, rank: int) -> Array:
    """The directions that part the class means first, and then those of most variance."""
    means = np.array(
        [points[codes == k].mean(axis=0) for k in range(codes.max() + 1) if (codes == k).any()]
    )
    between = means[np.unique(codes, return_inverse=True)[1]]
    _, _, axes = np.linalg.svd(np.vstack([between, 0.1 * points]), full_matrices=False)
    axes = axes[:rank]
    return axes / np.sqrt((points @ axes.T).var(axis=0).sum() or 1)
