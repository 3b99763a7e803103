"""First guesses at the clusters, from several views of the rows."""

from __future__ import annotations

import numpy as np

from evframe_mixture._rows import Array, Rows


def embed(rows: Rows) -> Array:
    """The rows as points, with a blank at its column's mean."""
    answered = (rows.flags @ (rows.owners[:, None] == rows.owners)) > 0
    return np.hstack([rows.numbers.clip(-4, 4), (rows.flags - rows.level_shares) * answered])


def squared_distances(A: Array, B: Array) -> Array:
    return np.maximum((A**2).sum(axis=1)[:, None] - 2 * A @ B.T + (B**2).sum(axis=1), 0)


def k_means(points: Array, c: int, random: np.random.RandomState, n_init: int = 3) -> Array:
    """The memberships (c x n) of the best of a few runs from greedy k-means++ seeds."""
    runs = [_lloyd(points, _seeds(points, c, random)) for _ in range(n_init)]
    return min(runs, key=lambda run: run[1])[0]


def _seeds(points: Array, c: int, random: np.random.RandomState) -> Array:
    chosen, norms = [random.randint(len(points))], (points**2).sum(axis=1)
    nearest = ((points - points[chosen]) ** 2).sum(axis=1)
    for _ in range(1, c):
        totals = nearest.cumsum()
        trials = np.searchsorted(totals, random.uniform(size=4) * totals[-1])
        gaps = norms[trials, None] - 2 * points[trials] @ points.T + norms
        after = np.clip(gaps, 0, nearest)
        best = after.sum(axis=1).argmin()
        chosen.append(trials[best])
        nearest = after[best]
    return points[chosen]


def _lloyd(points: Array, centers: Array) -> tuple[Array, float]:
    cost = np.inf
    for _ in range(20):
        gaps = (centers**2).sum(axis=1) - 2 * points @ centers.T
        memberships = np.eye(len(centers))[gaps.argmin(axis=1)].T
        previous, cost = cost, float(np.vdot(memberships.T, gaps))
        if previous - cost <= 1e-3 * abs(cost):
            break
        centers = memberships @ points / np.maximum(memberships.sum(axis=1, keepdims=True), 1)
    return memberships, cost
