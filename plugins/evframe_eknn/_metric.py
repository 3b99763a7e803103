"""Learning a linear map under which a row's neighbours tell its class.

In the manner of Lian et al. (2016), the map minimises a leave-one-out cost of the evidential rule,
with a penalty on the length of each feature's column that switches useless features off. Every
other row speaks, and not only the nearest: the cost is then smooth, and no map can profit from
neighbours that were chosen under another.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from evframe_eknn._evidence import Array, disagreement, most_plausible
from evframe_eknn._solver import Solution, descend

MOST_ROWS = 600
MOST_DIRECTIONS = 50
"""A map of low rank is cut from a first one of this rank, or of full rank if that is less."""
PENALTY = 0.3
"""Per unit of column length. It is divided by the root of the number of rows, as noise is."""
SMOOTHING = 0.05
"""Columns shorter than this are penalised by their square, which keeps the cost smooth."""
DAMPING = 0.15
"""The share of each weight that counts. In full, a whole class speaking at once is so sure of
itself that only the rows on a border shape the map, which then fits their noise."""
START_VARIANCE = 4.0


def learn_metric(
    X: Array, contours: Array, alpha: float, rank: int, max_iter: int, tol: float
) -> Solution:
    """A map of at most ``rank`` rows, in the units of ``X``, for labels with these contours."""
    rows = _sample(most_plausible(contours).argmax(axis=1))
    points = X[rows] - X[0]  # so that a constant column has a spread of exactly 0
    points -= points.mean(axis=0)
    spread = points.std(axis=0)
    factors = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 0)
    # The cost has many minima. On a grid, rounding in another unit cannot tip it into another.
    points = np.round(points * factors * 1024) / 1024
    cost = MetricCost(points, contours[rows], alpha)

    axes = np.linalg.svd(points, full_matrices=False)[2][: max(rank, MOST_DIRECTIONS)]
    start = axes * np.sqrt(START_VARIANCE / ((points @ axes.T).var(axis=0).sum() or 1))
    tilts, first_steps = np.zeros(contours.shape[1]), 0
    if rank < len(axes):
        # Descent from a start of low rank misses directions that only matter together.
        rough = descend(cost, cost.pack(start, tilts), max_iter, max(tol, 1e-4))
        (mapping, tilts), first_steps = cost.unpack(rough.values), rough.n_iter
        start = _principal(mapping, points)[:rank]
    values, steps, converged = descend(cost, cost.pack(start, tilts), max_iter, tol)
    mapping = _principal(cost.unpack(values)[0], points)
    return Solution(mapping * factors, first_steps + steps, converged)


class MetricCost:
    """The penalised cost and its gradient, for a map and each class's ln gamma in one vector."""

    def __init__(self, points: Array, contours: Array, alpha: float) -> None:
        self.points, self.contours, self.alpha = points, contours, alpha
        # Gamma only tilts one class against another: the map sets the common scale.
        self.shares = contours / contours.sum(axis=1, keepdims=True)
        self.shares -= self.shares.mean(axis=0)

    def pack(self, mapping: Array, tilts: Array) -> Array:
        return np.concatenate([tilts, mapping.ravel()])

    def unpack(self, values: Array) -> tuple[Array, Array]:
        tilts, flat = np.split(values, [self.contours.shape[1]])
        return flat.reshape(-1, self.points.shape[1]), tilts

    def __call__(self, values: Array) -> tuple[float, Array]:
        mapping, tilts = self.unpack(values)
        mapped, n_rows = self.points @ mapping.T, len(self.points)
        gamma = np.exp(np.clip(self.shares @ tilts, -100, 100))
        exponents = cdist(mapped, mapped, "sqeuclidean") * gamma
        support = self.alpha * np.exp(-np.minimum(exponents, 100))
        np.fill_diagonal(support, 0)
        votes = DAMPING * self.contours
        value, by_score = disagreement(-np.log1p(-support) @ votes, self.contours, np.ones(n_rows))

        by_exponent = (by_score / n_rows) @ votes.T * support / (support - 1)
        by_tilt = np.einsum("ij,ij->j", by_exponent, exponents) @ self.shares
        # The sum of g_ij (x_i - x_j)(x_i - x_j)^T over pairs is X^T L X, with L their Laplacian.
        pairs = by_exponent * gamma
        degrees = pairs.sum(axis=0) + pairs.sum(axis=1)
        by_map = 2 * (degrees[:, None] * mapped - pairs @ mapped - pairs.T @ mapped).T @ self.points

        lengths = np.sqrt((mapping**2).sum(axis=0) + SMOOTHING**2)
        price = PENALTY / np.sqrt(n_rows)
        penalty = price * (lengths.sum() + tilts @ tilts / 2)
        gradient = self.pack(by_map + price * mapping / lengths, by_tilt + price * tilts)
        return value / n_rows + penalty, gradient


def _sample(codes: Array) -> Array:
    """At most ``MOST_ROWS`` positions, evenly spread within each class."""
    places = np.linspace(0, len(codes) - 1, min(len(codes), MOST_ROWS)).round().astype(int)
    return np.sort(np.argsort(codes, kind="stable")[places])


def _principal(mapping: Array, points: Array) -> Array:
    """The same metric, turned so that its first directions spread the points most."""
    turned = np.linalg.svd(points @ mapping.T, full_matrices=False)[2] @ mapping
    largest = turned[np.arange(len(turned)), np.abs(turned).argmax(axis=1)]
    return turned * np.where(largest < 0, -1, 1)[:, None]
