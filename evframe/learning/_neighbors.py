"""Nearest neighbours by SciPy's tree or scikit-learn's scan, made safe for evidential methods."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import PAIRWISE_BOOLEAN_FUNCTIONS
from sklearn.neighbors import VALID_METRICS, NearestNeighbors

from evframe._errors import InputError, check_choice
from evframe.belief._sets import Array, row_blocks
from evframe.learning._checks import as_input_errors, check_dissimilarities
from evframe.learning._progress import report_progress
from evframe.learning._thread_limits import single_threaded
from evframe.learning._threads import on_threads

_ALIASES = {
    "l2": "euclidean",
    "nan_euclidean": "euclidean",
    "l1": "manhattan",
    "cityblock": "manhattan",
    "infinity": "chebyshev",
    "p": "minkowski",
    "sokalmichener": "rogerstanimoto",
}
_NAMES = sorted({*VALID_METRICS["brute"], *_ALIASES})
_TREE_POWERS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf, "minkowski": 2}
_ORIGIN_FREE = (*_TREE_POWERS, "sqeuclidean", "seuclidean", "mahalanobis")
_MOST_TREE_FEATURES = 15
_SPREAD_SAMPLE = 500


class NeighborIndex:
    """Finds the nearest rows of ``X``, a table of finite doubles.

    ``metric`` and ``metric_params`` are those of scikit-learn's ``NearestNeighbors``. Without
    parameters, ``"seuclidean"`` and ``"mahalanobis"`` take the variances of ``X``. With
    ``"precomputed"``, ``X`` is a square matrix of dissimilarities, and a query holds its
    dissimilarity to each row; an n x 0 table is enough for an index that is only queried.

    ``among`` gives the positions of the only rows that can be found, such as one of each group of
    duplicates. Variances and mean distances still come from all the rows.

    Searches run on ``n_jobs`` threads (all cores if ``None``), report progress, and give the same
    answer on any number of threads.
    """

    def __init__(
        self,
        X: Array,
        metric: str | Callable[..., float] = "euclidean",
        *,
        metric_params: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        among: Array | None = None,
    ) -> None:
        if n_jobs == 0:
            raise InputError("n_jobs cannot be 0. Use None for all cores.")
        if not callable(metric):
            check_choice("metric", metric, _NAMES)
            metric = _ALIASES.get(metric, metric)
        self._metric, self._params, self._n_jobs = metric, dict(metric_params or {}), n_jobs
        self._origin = self._whitening = self._tree = self._scan = None
        self._order: Any = None
        self._points, self._among = X, among
        self._n_found = len(X if among is None else among)
        if metric == "precomputed":
            if X.size:
                check_dissimilarities(X)
                _check_extent(X)
            return
        if metric in _ORIGIN_FREE:
            # Norms taken far from the data lose the distances. A median that is one of the
            # values resists outliers, and keeps whole numbers exact.
            self._origin = np.quantile(X[:: len(X) // 1000 + 1], 0.5, axis=0, method="lower")
            _check_extent(X - self._origin)
        if not self._params and metric in ("seuclidean", "mahalanobis"):
            self._whitening = _whitening(self._placed(X), decorrelate=metric == "mahalanobis")
        if not self._params and metric in ("seuclidean", "mahalanobis", "minkowski"):
            self._metric = "euclidean"
        self._points = self._placed(X)
        with as_input_errors():
            self._build()

    def query(
        self, X: Array, n_neighbors: int, *, exclude: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """The distances to each row's neighbours, nearest first, and their positions.

        ``exclude`` gives, for each row of ``X``, one position to leave out, or -1.
        """
        if self._metric == "precomputed":
            check_dissimilarities(X, square=False)
        if exclude is not None:
            exclude = np.asarray(exclude)
            if exclude.shape != (len(X),) or exclude.dtype.kind not in "iu":
                raise InputError(f"exclude needs one position for each of the {len(X):,} rows.")
        X = self._placed(X)
        many = self._tree is not None and len(X) > self._block_rows()
        return self._search(X, n_neighbors, exclude, _by_place(X) if many else None)

    def leave_one_out(self, n_neighbors: int) -> tuple[Array, Array]:
        """:meth:`query` for the indexed rows. Each leaves out itself, but not its duplicates."""
        order = self._order if self._among is None else None
        return self._search(self._points, n_neighbors, np.arange(len(self._points)), order)

    def mean_squared_distance(self, rows: Array | None = None) -> float:
        """The mean over the pairs of these indexed rows, or of all; 0 if there is no pair.

        It is exact for Euclidean and precomputed distances. Other metrics take at most 500 rows.
        """
        rows = np.arange(len(self._points)) if rows is None else rows
        if len(rows) < 2:
            return 0.0
        if self._metric == "euclidean":
            return 2 * float((self._points[rows] - self._points[rows[0]]).var(axis=0, ddof=1).sum())
        if self._metric == "precomputed":
            table = self._points
        else:
            sample = self._points[rows[:: -(-len(rows) // _SPREAD_SAMPLE)]]
            table = pairwise_distances(sample, metric=self._metric, **self._params)
            rows = np.arange(len(sample))
        blocks = (table[np.ix_(rows[block], rows)] for block in row_blocks(len(rows), len(rows)))
        total = sum(np.nansum(block**2) for block in blocks) - np.nansum(table[rows, rows] ** 2)
        return float(total) / (len(rows) * (len(rows) - 1))

    def _placed(self, X: Array) -> Array:
        if self._origin is not None:
            X = X - self._origin
        if self._whitening is not None:
            X = X @ self._whitening if self._whitening.ndim == 2 else X * self._whitening
        return X != 0 if self._metric in PAIRWISE_BOOLEAN_FUNCTIONS else X

    def _build(self) -> None:
        metric, params, width = self._metric, dict(self._params), self._points.shape[1]
        points = self._points if self._among is None else self._points[self._among]
        power = params.pop("p", 2) if metric == "minkowski" else 2
        if metric in _TREE_POWERS and width <= _MOST_TREE_FEATURES and power >= 1 and not params:
            self._power = power if metric == "minkowski" else _TREE_POWERS[metric]
            self._order = self._positions(_by_place(points))
            self._tree = KDTree(self._points[self._order], 32)
            return
        # A ball tree misses neighbours under a metric that breaks the triangle inequality.
        self._scan = NearestNeighbors(
            algorithm="ball_tree" if metric == "haversine" else "brute",
            metric=metric,
            p=None if "p" in params else power,
            metric_params=params or None,
            n_jobs=1,
        ).fit(points)

    def _positions(self, places: Array) -> Array:
        return places if self._among is None else self._among[places]

    def _search(
        self, X: Array, count: int, exclude: Array | None, order: Array | None
    ) -> tuple[Array, Array]:
        n_rows, spare = self._n_found, int(exclude is not None)
        if not 1 <= count <= n_rows - spare:
            raise InputError(
                f"Cannot find {count} neighbours among {n_rows - spare}{' other' * spare} rows "
                f"(n_samples={n_rows}). Ask for 1 to {n_rows - spare}."
            )
        distances, neighbors = np.empty((len(X), count)), np.empty((len(X), count), dtype=np.intp)

        def search(block: slice) -> None:
            report_progress(0)
            rows = block if order is None else order[block]
            found = self._nearest(X[rows], count + spare)
            if exclude is not None:
                found = _without(exclude[rows], *found)
            distances[rows], neighbors[rows] = found

        works = [partial(search, block) for block in row_blocks(len(X), 1, self._block_rows())]
        # scikit-learn's scan limits BLAS and then restores it, which goes wrong across threads.
        with nullcontext() if self._scan is None else single_threaded():
            list(on_threads(works, self._n_jobs))
        if (undefined := np.isnan(distances[:, -1])).any():
            raise InputError(
                f"The metric {self._metric!r} gives no distance (NaN) for row {undefined.argmax()}."
            )
        return distances, neighbors

    def _block_rows(self) -> int:
        """Few enough rows for several reports a second."""
        if self._tree is not None:
            return 1024 if self._points.shape[1] <= 8 else 256
        pairs = 20_000 if callable(self._metric) else 50_000_000
        if self._metric not in _ORIGIN_FREE:  # these are searched through a table of distances
            pairs = min(pairs, 4_000_000)
        return int(np.clip(pairs // self._n_found, 1, 1024))

    def _nearest(self, X: Array, count: int) -> tuple[Array, Array]:
        if self._tree is not None:
            distances, places = self._tree.query(X, np.arange(1, count + 1), p=self._power)
            # Where a distance overflows, the tree gives infinity and a place past its end.
            return distances, self._order.take(places, mode="clip")
        if self._scan is None:
            table = X if self._among is None else X[:, self._among]
            neighbors = self._positions(_smallest(table, count))
            return _in_order(np.take_along_axis(X, neighbors, axis=1), neighbors)
        # On several OpenMP threads, ties would fall by the number of threads.
        with single_threaded(), as_input_errors():
            distances, neighbors = self._scan.kneighbors(X, count)
        neighbors = self._positions(neighbors)
        if self._metric not in ("euclidean", "sqeuclidean"):
            return distances, neighbors
        # The scan expands the square, which leaves equal rows about 1e-8 apart.
        for rank in range(count):
            gaps = X - self._points[neighbors[:, rank]]
            distances[:, rank] = np.einsum("ij,ij->i", gaps, gaps)
        return _in_order(
            np.sqrt(distances) if self._metric == "euclidean" else distances, neighbors
        )


def _check_extent(values: Array) -> None:
    extent = max(values.max(), -values.min())
    if extent and not 1e-120 < extent < 1e120:
        row = np.abs(values).max(axis=1).argmax()
        raise InputError(
            f"The rows lie up to {extent:.3g} apart (see row {row}), and such distances cannot be "
            "squared. Rescale the data."
        )


def _by_place(X: Array) -> Array:
    """An order that keeps near rows together, so that a search finds them in the cache."""
    return np.asarray(KDTree(X, 128, compact_nodes=False).indices)


def _smallest(table: Array, count: int) -> Array:
    """The columns of each row's least values. ``argpartition`` breaks ties by the processor."""
    last = np.partition(table, count - 1, axis=1)[:, count - 1, None]
    chosen = table <= last
    crowded = np.flatnonzero(np.count_nonzero(chosen, axis=1) > count)
    tied = table[crowded] == last[crowded]
    places_left = count - np.count_nonzero(chosen[crowded] & ~tied, axis=1)
    chosen[crowded] &= ~tied | (tied.cumsum(axis=1) <= places_left[:, None])
    return np.flatnonzero(chosen).reshape(-1, count) % table.shape[1]


def _in_order(distances: Array, neighbors: Array) -> tuple[Array, Array]:
    order = np.lexsort((neighbors, distances))
    return np.take_along_axis(distances, order, 1), np.take_along_axis(neighbors, order, 1)


def _without(excluded: Array, distances: Array, neighbors: Array) -> tuple[Array, Array]:
    """One neighbour fewer in each row: the excluded one if it was found, or else the farthest."""
    hit = neighbors == excluded[:, None]
    hit[:, -1] = True
    kept = np.arange(hit.shape[1]) != hit.argmax(axis=1)[:, None]
    return distances[kept].reshape(len(hit), -1), neighbors[kept].reshape(len(hit), -1)


def _whitening(X: Array, *, decorrelate: bool) -> Array:
    """A factor per column, or a matrix, that gives unit variance. Flat directions are dropped."""
    spread = X.std(axis=0, ddof=min(1, len(X) - 1))
    factors = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 0)
    if not (decorrelate and factors.any()):
        return factors
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(X * factors, rowvar=False)))
    kept = variances > 1e-10 * variances[-1]
    return factors[:, None] * axes[:, kept] / np.sqrt(variances[kept])
