"""Starting centres that outliers do not sway."""

from __future__ import annotations

import math

import numpy as np
from scipy.spatial.distance import cdist

from evframe.learning import report_progress
from evframe_ecm._prototypes import Array

LEAST_RUNS = 10
MOST_STEPS = 20


def trimmed_starts(X: Array, n_clusters: int, count: int, rng: np.random.Generator) -> list[Array]:
    """The centres of the best distinct trimmed k-means runs, best first: ``count`` at most."""
    runs: list[tuple[float, Array]] = []
    for _ in range(max(count, LEAST_RUNS)):
        report_progress(0)
        cost, centers = trimmed_k_means(X, _spread_rows(X, n_clusters, rng))
        if not any(math.isclose(cost, other, rel_tol=1e-6) for other, _ in runs):
            runs.append((cost, centers))
    return [centers for _, centers in sorted(runs, key=lambda run: run[0])[:count]]


def trimmed_k_means(X: Array, centers: Array) -> tuple[float, Array]:
    """The cost and the centres of a k-means run that leaves out the farthest rows."""
    kept, cost = _n_kept(len(X), len(centers)), np.inf
    for _ in range(MOST_STEPS):
        squares = cdist(centers, X, "sqeuclidean")
        nearest = squares.min(axis=0)
        smallest = np.partition(nearest, kept - 1)[:kept]
        previous, cost = cost, float(smallest.sum())
        if cost >= previous * (1 - 1e-4):
            break
        # The margin treats rows that tie alike, however their distances were rounded.
        members = squares <= np.minimum(nearest, smallest[-1]) * (1 + 1e-5)
        sizes = members.sum(axis=1, keepdims=True)
        centers = np.where(sizes, members @ X / np.maximum(sizes, 1), centers)
    return cost, centers


def _n_kept(n_rows: int, n_clusters: int) -> int:
    """All but 5% of the rows, or fewer where that could leave out most of a cluster."""
    return max(n_rows - math.ceil(n_rows * min(0.05, 0.25 / n_clusters)), n_clusters)


def _spread_rows(X: Array, n_clusters: int, rng: np.random.Generator) -> Array:
    """Greedy k-means++, in which the farthest rows weigh no more than the farthest that is kept."""
    kept, n_trials = _n_kept(len(X), n_clusters), 2 + int(math.log(n_clusters))
    chosen = [rng.integers(len(X))]
    nearest = cdist(X[chosen], X, "sqeuclidean")[0]
    for _ in range(n_clusters - 1):
        weights = np.minimum(nearest, np.partition(nearest, kept - 1)[kept - 1] or np.inf)
        ends = weights.cumsum()
        trials = np.searchsorted(ends, (1 - rng.random(n_trials)) * ends[-1])
        squares = cdist(X[trials], X, "sqeuclidean")
        left = np.minimum(weights, squares).sum(axis=1)
        best = (left <= left.min() * (1 + 1e-5)).argmax()
        chosen.append(trials[best])
        nearest = np.minimum(nearest, squares[best])
    return X[chosen]
