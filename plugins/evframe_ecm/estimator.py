"""Evidential c-means as a scikit-learn estimator."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Self

from evframe import MassArray
from evframe.learning import EvidentialClusterer, RowBlocks, check_parameters, restore_state
from evframe_ecm import parameters
from evframe_ecm._alternation import Solution
from evframe_ecm._criterion import Criterion
from evframe_ecm._prototypes import Array, Prototypes
from evframe_ecm._solver import Solver

_STATE = {
    "n_features_in_": "=d",
    "partition_": "masses[n, c]",
    "labels_": "<c[n]",
    "cluster_centers_": "number[c, d]",
    "metrics_": (None, "number[c, d, d]"),
    "beta_": (None, lambda beta: 1 < beta < math.inf),
    "alpha_": (None, "number"),
    "delta_": "positive",
}


class ECM(EvidentialClusterer):
    """Evidential c-means (Masson and Denoeux, Pattern Recognition 41(4), 2008).

    Each row shares a mass of 1 among single clusters, sets of clusters and the empty set, by its
    distance to their centres. Mass on a set says "between these", and on the empty set "in none".

    ``X`` may be a Dask array or DataFrame. Then ``partition_`` and ``predict_mass`` give a
    ``LazyPartition``, and ``labels_`` and ``predict`` a Dask array.

    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> ecm = ECM(2, random_state=0).fit(X)
    >>> ecm.predict_mass([[1], [6], [50]]).status().tolist()
    ['certain', 'ambiguous', 'outlier']
    """

    cluster_centers_: Array
    """The clusters' centres (c x d)."""
    metrics_: Array | None
    """Each cluster's matrix of determinant 1 (c x d x d), or ``None`` if Euclidean."""
    alpha_: float
    """The ambiguity penalty that was used."""
    beta_: float
    """The softness that was used."""
    delta_: float
    """The outlier distance that was used."""

    def __init__(
        self,
        n_clusters: parameters.NClusters = 3,
        *,
        alpha: parameters.Alpha = 1.0,
        beta: parameters.Beta = 2.0,
        delta: parameters.Delta = "auto",
        metric: parameters.Metric = "euclidean",
        focal_sets: parameters.FocalSets = "auto",
        init: parameters.Init = "trimmed",
        n_init: parameters.NInit = 5,
        max_iter: parameters.MaxIter = 500,
        tol: parameters.Tol = 1e-6,
        random_state: parameters.RandomState = None,
        n_jobs: parameters.NJobs = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.alpha = alpha
        self.beta = beta
        self.delta = delta
        self.metric = metric
        self.focal_sets = focal_sets
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters and each row's masses. ``y`` is ignored."""
        check_parameters(self)
        solver = Solver(RowBlocks.checked(self, X, reset=True), self.get_params())

        def solve() -> tuple[Solution, None]:
            solver.add_pairs()
            return solver.solve(), None

        solver.finish(self, *solver.attempts(solve))
        return self

    def predict_mass(self, X: Any) -> MassArray:
        """The masses of new rows, given the fitted clusters."""
        rows = RowBlocks.checked(self, X, reset=False)
        return self._criterion(rows).partition(self._prototypes(), rows)

    def predict(self, X: Any) -> Array:
        """Each new row's most probable cluster, as a position in the frame."""
        rows = RowBlocks.checked(self, X, reset=False)
        return self._criterion(rows).labels(self._prototypes(), rows)

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that was saved. A damaged state is refused."""
        return restore_state(self, state, _STATE)

    def _prototypes(self) -> Prototypes:
        return Prototypes.at(self.cluster_centers_, self.metrics_)

    def _criterion(self, rows: RowBlocks) -> Criterion:
        frame = self.partition_.frame
        sets = [sorted(map(frame.index, subset)) for subset in self.partition_.focal_sets]
        # The first release's model files hold neither.
        alpha, beta = vars(self).get("alpha_", self.alpha), vars(self).get("beta_", self.beta)
        return Criterion(
            frame, sets, alpha=alpha, beta=beta, delta=self.delta_, n_cells=rows.X.size
        )
