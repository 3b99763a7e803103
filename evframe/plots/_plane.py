"""Two coordinates for every row: a pair of columns, or the directions that show the most."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evframe.plots._data import Array

_SAMPLE = 20_000
_LANDMARKS = 400
_MOST_SEPARATED = 2000
_MOST_MAPPED = 2000


@dataclass(frozen=True, eq=False)
class Plane:
    """The rows' coordinates, and those of any prototypes."""

    x: Array
    y: Array
    x_label: str
    y_label: str
    centers: Array | None = None

    @classmethod
    def of_columns(
        cls, X: Array, names: Sequence[str], i: int, j: int, centers: Array | None = None
    ) -> Plane:
        """Column ``i`` across, and column ``j`` up."""
        x, y = np.ascontiguousarray(X[:, i]), np.ascontiguousarray(X[:, j])
        return cls(x, y, names[i], names[j], None if centers is None else centers[:, [i, j]])

    @classmethod
    def of_features(
        cls, X: Array, names: Sequence[str], centers: Array | None = None, *, scale: bool = True
    ) -> Plane:
        """The columns themselves if there are one or two; otherwise principal components."""
        if X.shape[1] == 2:
            return cls.of_columns(X, names, 0, 1, centers)
        if X.shape[1] == 1:
            return cls(X[:, 0], np.arange(1.0, len(X) + 1), names[0], "row")
        sample = X[:: len(X) // _SAMPLE + 1]
        mean, spread = sample.mean(axis=0), sample.std(axis=0)
        unit = np.where(scale & (spread > 1e-12 * np.abs(mean)), spread, 1)
        standard = (sample - mean) / unit
        if X.shape[1] <= len(sample):
            variance, axes = _leading(standard.T @ standard)
        else:
            variance, left = _leading(standard @ standard.T)
            axes = standard.T @ left / np.sqrt(np.where(variance > 0, variance, 1))
        shares, axes = variance / ((standard**2).sum() or 1), axes / unit[:, None]
        x, y = axes.T @ (X - mean).T
        x_label, y_label = (f"principal component {k + 1} ({shares[k]:.0%})" for k in (0, 1))
        return cls(x, y, x_label, y_label, None if centers is None else (centers - mean) @ axes)

    @classmethod
    def separating(cls, X: Array, labels: Array) -> Plane:
        """Fisher's two directions that part the groups best. Two groups have only one such; the
        other axis then shows the most of what is left.
        """
        step = len(X) // _SAMPLE + 1
        mean, sample = X[::step].mean(axis=0), X[::step]
        groups = np.unique(labels[::step], return_inverse=True)[1]
        sizes = np.bincount(groups)
        if len(sizes) < 2 or not 2 < X.shape[1] <= _MOST_SEPARATED:
            return cls.of_features(X, ["first direction", "second direction"], scale=False)
        centers = np.array([sample[groups == k].mean(axis=0) for k in range(len(sizes))])
        residuals = sample - centers[groups]
        within = residuals.T @ residuals / len(sample)
        # Shrunk, or a column that is constant within groups would take the whole axis.
        variances, vectors = np.linalg.eigh(within)
        whitening = vectors / np.sqrt(np.maximum(variances, 0) + 0.2 * sample.var(axis=0).mean())
        spread = (centers - mean) @ whitening * np.sqrt(sizes)[:, None]
        axes = whitening @ _leading(spread.T @ spread)[1]
        if len(sizes) == 2:
            centered, first = sample - mean, axes[:, 0]
            left = centered - np.outer(centered @ first, first) / (first @ first)
            axes[:, 1] = _leading(left.T @ left)[1][:, 0]
        x, y = (X @ axes - mean @ axes).T
        second = "what varies most besides" if len(sizes) == 2 else "the next best direction"
        return cls(x.copy(), y.copy(), "the direction that parts the groups best", second)

    @classmethod
    def nonlinear(cls, X: Array) -> Plane:
        """A t-SNE map of up to 2,000 rows. Any others are placed among their nearest of those."""
        from sklearn.manifold import TSNE
        from sklearn.neighbors import KNeighborsRegressor

        rows = np.sort(np.random.default_rng(0).permutation(len(X))[:_MOST_MAPPED])
        if len(rows) < 5:
            return cls.of_features(X, ["map, across", "map, up"], scale=False)
        start = "pca" if X.shape[1] > 1 and X[rows].std(axis=0).any() else "random"
        mapping = TSNE(
            perplexity=min(30, (len(rows) - 1) / 3), max_iter=500, init=start, random_state=0
        )
        places = mapping.fit_transform(X[rows]).astype(float)
        if len(rows) < len(X):
            places = KNeighborsRegressor(3, weights="distance").fit(X[rows], places).predict(X)
        x, y = places.T.copy()
        return cls(x, y, "a map: rows that are alike lie close", "")

    @classmethod
    def of_dissimilarities(cls, D: Array, known: Array | None = None) -> Plane:
        """Classical scaling, through landmarks. Column k of ``D`` is about row ``known[k]``."""
        columns = np.arange(0, D.shape[1], D.shape[1] // _LANDMARKS + 1)
        squares = D[:, columns] ** 2
        among = squares[columns if known is None else known[columns]]
        centered = among - among.mean(axis=0)
        variance, axes = _leading(-(centered - centered.mean(axis=1, keepdims=True)) / 2)
        axes = axes / np.sqrt(np.where(variance > 0, variance, np.inf))
        x, y = -axes.T @ (squares - among.mean(axis=0)).T / 2
        return cls(x, y, "scaling axis 1", "scaling axis 2")


def _leading(gram: Array) -> tuple[Array, Array]:
    """The two largest eigenvalues and their vectors, each with its largest entry positive."""
    size = len(gram)
    values, vectors = np.linalg.eigh(np.pad(gram, (0, max(0, 2 - size))))
    values, vectors = values[::-1][:2], vectors[:, ::-1][:, :2]  # eigh puts the largest last
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), [0, 1]])
    return values, (vectors * signs)[:size]
