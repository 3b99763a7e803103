"""Fuzzy c-means as a scikit-learn estimator."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Self

from numpy.typing import NDArray

from evframe import MassArray
from evframe.learning import EvidentialClusterer, RowBlocks, check_parameters, restore_state
from evframe_ecm import Criterion, Prototypes, Solver, parameters

_STATE = {
    "n_features_in_": "=d",
    "partition_": "masses[n, c]",
    "labels_": "<c[n]",
    "cluster_centers_": "number[c, d]",
    "metrics_": (None, "number[c, d, d]"),
    "beta_": (None, lambda beta: 1 < beta < math.inf),
}


class FCM(EvidentialClusterer):
    """Fuzzy c-means; with ``metric="adaptive"``, that of Gustafson and Kessel (1978).

    It is ECM with single clusters as the only focal sets, so a row's masses are its memberships.
    ``X`` may be a Dask array or DataFrame, as for ECM.

    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> FCM(2, random_state=0).fit(X).predict_mass([[6]]).masses.round(2).tolist()
    [[0.5, 0.5]]
    """

    cluster_centers_: NDArray[Any]
    """The clusters' centres (c x d)."""
    metrics_: NDArray[Any] | None
    """Each cluster's matrix of determinant 1 (c x d x d), or ``None`` if Euclidean."""
    beta_: float
    """The softness that was used."""

    def __init__(
        self,
        n_clusters: parameters.NClusters = 3,
        *,
        beta: parameters.Beta = 2.0,
        metric: parameters.Metric = "euclidean",
        init: parameters.Init = "trimmed",
        n_init: parameters.NInit = 5,
        max_iter: parameters.MaxIter = 500,
        tol: parameters.Tol = 1e-10,
        random_state: parameters.RandomState = None,
        n_jobs: parameters.NJobs = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.beta = beta
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters and each row's memberships. ``y`` is ignored."""
        check_parameters(self)
        fuzzy = {"focal_sets": range(self.n_clusters), "delta": None, "alpha": 0}
        solver = Solver(RowBlocks.checked(self, X, reset=True), self.get_params() | fuzzy)
        solver.finish(self, *solver.attempts(lambda: (solver.solve(), None)))
        return self

    def predict_mass(self, X: Any) -> MassArray:
        """The memberships of new rows, as masses on single clusters."""
        criterion, prototypes, rows = self._fitted_for(X)
        return criterion.partition(prototypes, rows)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each new row's nearest cluster."""
        criterion, prototypes, rows = self._fitted_for(X)
        return criterion.labels(prototypes, rows)

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that was saved. A damaged state is refused."""
        return restore_state(self, state, _STATE)

    def _fitted_for(self, X: Any) -> tuple[Criterion, Prototypes, RowBlocks]:
        rows = RowBlocks.checked(self, X, reset=False)
        frame = self.partition_.frame
        singletons = [(k,) for k in range(len(frame))]
        beta = vars(self).get("beta_", self.beta)  # the first release's model files lack it
        criterion = Criterion(frame, singletons, beta=beta, n_cells=rows.X.size)
        return criterion, Prototypes.at(self.cluster_centers_, self.metrics_), rows
