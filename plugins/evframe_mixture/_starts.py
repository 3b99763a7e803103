"""First guesses at the clusters, from several views of the rows."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, ward
from scipy.optimize import linear_sum_assignment

from evframe_mixture._rows import Array, Rows

MOST_AXES = 60
NEIGHBORS = 10


class Starts:
    """Quick clusterings of several views of the rows. Each suits groups of another shape."""

    def __init__(
        self, rows: Rows, most_clusters: int, random: np.random.RandomState, is_lean: bool = False
    ) -> None:
        """If ``is_lean``, Ward's tree is the only view: one tree serves for any count."""
        self.rows, self.most_clusters, self.random = rows, most_clusters, random
        self.is_lean = is_lean
        centered = rows.flags - rows.level_shares * rows.column_sums(rows.flags)
        points = np.hstack([rows.numbers.clip(-4, 4), centered])
        axes, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
        self.spreads = lengths[:MOST_AXES] / np.sqrt(len(rows))
        self.scores = axes[:, :MOST_AXES] * lengths[:MOST_AXES]

    def view(self, whitening: float) -> Array:
        """The principal components: as they are at 0, and all of one spread at 1."""
        return self.scores / (self.spreads**2 + 0.01) ** (whitening / 2)

    def guesses(self, c: int, n_init: int) -> list[Array]:
        """Distinct guesses at the memberships (c x n)."""
        if c == 1:
            return [np.ones((1, len(self.rows)))]
        found = [] if self.is_lean else self._k_means_of_views(c, n_init)
        found.append(np.eye(c)[fcluster(self.tree, c, "maxclust") - 1].T)
        # A row's key is the first row of its cluster, whatever the cluster's number.
        distinct = [*{(guess.argmax(axis=1) @ guess).tobytes(): guess for guess in found}.values()]
        return distinct if self.rows.allowed is None else _named(distinct, self.rows.allowed)

    def _k_means_of_views(self, c: int, n_init: int) -> list[Array]:
        linked = self.graph_axes[:, :c]
        views = (
            self.view(0.5),
            self.view(1)[:, : c + 1],  # groups that hide behind one long axis, such as size
            self.view(1),  # groups that are thin slices
            linked / (np.linalg.norm(linked, axis=1, keepdims=True) + 1e-12),  # curved groups
        )
        return [k_means(np.ascontiguousarray(view), c, self.random, n_init) for view in views]

    @cached_property
    def tree(self) -> Array:
        """Ward's tree, which finds small groups that k-means passes over."""
        return ward(self.view(0.25))

    @cached_property
    def graph_axes(self) -> Array:
        """The leading eigenvectors of the graph of nearest neighbours, by subspace iteration."""
        points, n = self.view(0.25).astype(np.float32), len(self.rows)
        k = min(NEIGHBORS, n // 2)
        nearest = np.argpartition((points**2).sum(axis=1) - 2 * points @ points.T, k)[:, : k + 1]
        links = (np.ones(nearest.size), nearest.ravel(), np.arange(n + 1) * (k + 1))
        graph = sparse.csr_array(links, (n, n))
        graph = graph + graph.T
        degrees = graph.sum(axis=1)
        scale = sparse.diags_array((degrees + 0.05 * degrees.mean()) ** -0.5)
        graph = scale @ graph @ scale
        axes = self.random.normal(size=(n, self.most_clusters + 10))
        for _ in range(4):
            for _ in range(12):
                axes = graph @ axes
            axes = np.linalg.qr(axes)[0]
        return axes @ np.linalg.eigh(axes.T @ (graph @ axes))[1][:, ::-1]


def from_labels(allowed: Array, memberships: Array) -> Array:
    """The memberships, with each named cluster made of its labelled rows alone."""
    votes = allowed.T / np.maximum(allowed.sum(axis=1), 1)
    return np.vstack([votes, memberships[len(votes) :]])


def _named(guesses: list[Array], allowed: Array) -> list[Array]:
    """The guesses with their clusters matched to the labels, and a guess from the labels alone."""
    matched = []
    for guess in guesses:
        named = linear_sum_assignment(allowed.T @ guess.T, maximize=True)[1]
        matched.append(guess[[*named, *np.setdiff1d(range(len(guess)), named)]])
    return [*matched, from_labels(allowed, matched[0])]


def k_means(points: Array, c: int, random: np.random.RandomState, n_init: int) -> Array:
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
    for _ in range(15):
        gaps = (centers**2).sum(axis=1, keepdims=True) - 2 * centers @ points.T
        memberships = (gaps.argmin(axis=0) == np.arange(len(centers))[:, None]).astype(float)
        previous, cost = cost, float(np.vdot(memberships, gaps))
        if previous - cost <= 1e-3 * abs(cost):
            break
        centers = memberships @ points / np.maximum(memberships.sum(axis=1, keepdims=True), 1)
    return memberships, cost
