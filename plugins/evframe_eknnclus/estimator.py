"""The EK-NNclus clusterer."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from evframe import CredalPartition, EvframeWarning, InputError, Message, Remedy
from evframe.learning import (
    EvidentialClusterer,
    NeighborIndex,
    Parameter,
    check_features,
    check_parameters,
    parameters,
    restore_state,
)
from evframe_eknnclus._evidence import (
    Array,
    as_table,
    combined,
    heaviest,
    memberships,
    neighbor_weights,
    typical_distance,
)

_Metric = Literal["euclidean", "manhattan", "chebyshev", "cosine", "mahalanobis", "precomputed"]

_MOST_AUTOMATIC_LINKS = 20_000_000
_LEAST_CAP = 30

_STATE = {
    "n_features_in_": "=d",
    "partition_": "masses[n, c]",
    "labels_": "<c[n]",
    "n_clusters_": "=c",
    "n_neighbors_": "<n",
    "scale_": "positive",
    "energy_curves_": ["limit[_]"],
}


class EKNNClus(EvidentialClusterer):
    """Clustering by the evidence of neighbours (Denoeux et al., 2015).

    A neighbour at distance d gives the mass ``exp(-(d / scale_)**power)`` to its own cluster.
    Every row starts alone, and rows join their most plausible cluster until none would move, so
    the number of clusters is found and not given. ``objective_`` is the energy: minus half the
    weight of evidence between neighbours that share a cluster.

    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> EKNNClus(random_state=0).fit(X).labels_.tolist()
    [0, 0, 0, 1, 1, 1]
    """

    n_clusters_: int
    """How many clusters it found. They are numbered from the largest."""
    n_neighbors_: int
    """The number of neighbours that it used."""
    scale_: float
    """The distance at which a neighbour's mass is 1/e. The paper's gamma is ``scale_**-power``."""
    energy_curves_: list[Array]
    """Each run's energy at the start and after every sweep, the kept run first."""
    symmetrized_: bool
    """Whether the kept run did not settle on one-way weights, and finished on symmetrised ones."""
    X_train_: Array
    """The rows that it was fitted on. With precomputed distances it has no columns."""

    def __init__(
        self,
        n_neighbors: Annotated[
            Literal["auto"] | int,
            Parameter(
                "How many of the nearest rows each row listens to. More neighbours give fewer, "
                "larger clusters.",
                label="Neighbours",
                ge=1,
            ),
        ] = "auto",
        *,
        metric: Annotated[
            _Metric | str | Callable[..., float],
            Parameter(
                "How the distance between rows is measured. 'precomputed' means that the table "
                "holds distances already.",
                label="Distance",
            ),
        ] = "euclidean",
        quantile: Annotated[
            float,
            Parameter(
                "The share of all neighbours that count as near. Lower values listen mostly to "
                "the very nearest, and give more clusters.",
                label="Near share",
                gt=0,
                le=1,
                advanced=True,
            ),
        ] = 0.9,
        power: Annotated[
            float,
            Parameter(
                "How sharply trust in a neighbour falls with distance.",
                label="Sharpness",
                gt=0,
                advanced=True,
            ),
        ] = 2.0,
        n_init: parameters.NInit = 5,
        max_iter: parameters.MaxIter = 1000,
        metric_params: Annotated[
            dict[str, Any] | None,
            Parameter("Further arguments of the metric, such as p for 'minkowski'.", hidden=True),
        ] = None,
        random_state: parameters.RandomState = None,
        n_jobs: parameters.NJobs = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.quantile = quantile
        self.power = power
        self.n_init = n_init
        self.max_iter = max_iter
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters of ``X``: features, or with ``"precomputed"`` a square matrix."""
        from evframe_eknnclus._solver import Network  # loads numba, which predicting can spare

        check_parameters(self)
        X = check_features(self, X, reset=True, min_rows=2)
        precomputed = self.metric == "precomputed"
        self.n_neighbors_ = self._neighbor_count(len(X))
        self.X_train_ = np.empty((len(X), 0)) if precomputed else X.copy()
        self._index = self._index_of(self.X_train_)
        weights = self._fit_weights(self._index_of(X) if precomputed else self._index)

        run = Network(weights).run
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=self.n_init)
        runs = Parallel(self.n_jobs or -1, prefer="threads")(
            delayed(run)(seed, self.max_iter) for seed in seeds
        )
        # Runs that reach one partition differ in energy by rounding, which must not rank them.
        runs.sort(key=lambda run: (not run.converged, float(f"{run.energies[-1]:.10g}")))
        best = runs[0]

        clusters = _numbered_by_size(best.labels)
        self.n_clusters_ = int(clusters.max()) + 1
        members = memberships(clusters, self.n_clusters_)
        totals = weights @ members
        if best.symmetrized:
            totals = (totals + (members.T.tocsr() @ weights).T.tocsr()) / 2
        self.partition_, self.labels_ = combined(totals), heaviest(totals)
        self.energy_curves_ = [run.energies for run in runs]
        self.objective_, self.n_iter_ = float(best.energies[-1]), len(best.energies) - 1
        self.converged_, self.symmetrized_ = best.converged, best.symmetrized
        if not self.converged_:
            message = Message(
                f"Rows were still changing cluster after {self.n_iter_} sweeps.",
                Remedy("Allow more sweeps", parameters={"max_iter": 10 * self.max_iter}),
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict_mass(self, X: Any) -> CredalPartition:
        """The evidence of the nearest fitted rows on each new row's cluster."""
        return combined(self._totals(X))

    def predict(self, X: Any) -> Array:
        """Each new row's most plausible cluster."""
        return heaviest(self._totals(X))

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that was saved. A damaged state is refused."""
        rows = "number[d, 0]" if self.metric == "precomputed" else "number[n, d]"
        return restore_state(self, state, _STATE | {"X_train_": rows})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    def _totals(self, X: Any) -> sparse.csr_array:
        X = check_features(self, X, reset=False)
        distances, neighbors = self._index.query(X, self.n_neighbors_)
        weights = neighbor_weights(distances, self.scale_, self.power)
        table = as_table(weights, neighbors, len(self.labels_))
        return table @ memberships(self.labels_, self.n_clusters_)

    @cached_property
    def _index(self) -> NeighborIndex:
        return self._index_of(self.X_train_)

    def _index_of(self, X: Array) -> NeighborIndex:
        return NeighborIndex(X, self.metric, metric_params=self.metric_params, n_jobs=self.n_jobs)

    def _fit_weights(self, index: NeighborIndex) -> sparse.csr_array:
        distances, neighbors = index.leave_one_out(self.n_neighbors_)
        typical = typical_distance(distances, self.quantile, self.power)
        self.scale_ = typical or math.sqrt(index.mean_squared_distance()) or 1.0
        weights = neighbor_weights(distances, self.scale_, self.power)
        return as_table(weights, neighbors, len(weights))

    def _neighbor_count(self, n_rows: int) -> int:
        if not isinstance(self.n_neighbors, str):
            if self.n_neighbors >= n_rows:
                raise InputError(
                    f"n_neighbors={self.n_neighbors} is too many for {n_rows} rows "
                    f"(n_samples={n_rows}): each has only {n_rows - 1} others."
                )
            return int(self.n_neighbors)
        # Rows that listen to most of a small table all end in one cluster.
        wanted = max(1, min(round(3 * math.sqrt(n_rows)), n_rows // 3))
        cap = max(_LEAST_CAP, _MOST_AUTOMATIC_LINKS // n_rows)
        if wanted > cap:
            message = Message(
                f"To save memory, each row listens to {cap} neighbours instead of {wanted:,}, "
                "which gives smaller clusters.",
                Remedy(f"Use {wanted:,} neighbours", parameters={"n_neighbors": wanted}),
            )
            warnings.warn(message, EvframeWarning, stacklevel=3)
        return min(wanted, cap)


def _numbered_by_size(labels: Array) -> Array:
    """Clusters from 0, the largest first; among equals, the one with the earliest row."""
    _, first, which, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[which]
