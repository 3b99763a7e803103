"""The EVCLUS estimator."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from evframe import CredalPartition, Frame, Message, Remedy
from evframe.learning import (
    EvidentialClusterer,
    PairwiseProblem,
    Parameter,
    check_cluster_count,
    check_dissimilarities,
    check_features,
    check_parameters,
    check_state,
    choose_focal_sets,
    parameters,
    restore_state,
    single_threaded,
)
from evframe_evclus._dissimilarities import Array, Dissimilarities, default_d0, wanted_conflict
from evframe_evclus._outliers import default_delta, reach, without_empty_mass
from evframe_evclus._solver import Anchors, Fit, best_fit

MAX_ANCHORS = 1000

_STATE = {
    "n_features_in_": "=d",
    "partition_": "masses[n, c]",
    "labels_": "<c[n]",
    "d0_": "positive",
    "delta_": (None, "nonnegative"),
    "anchor_rows_": "<n[a]",
}


class EVCLUS(EvidentialClusterer):
    r"""Evidential clustering of dissimilarities (Denœux and Masson, 2004).

    The more two rows differ, the more their masses should conflict. EVCLUS minimises the stress
    :math:`\sum (\kappa_{ij} - t_{ij})^2 / \sum t_{ij}^2` over pairs of rows, where
    :math:`\kappa_{ij}` is the conflict and :math:`t_{ij} = 1 - 0.05^{(d_{ij} / d_0)^2}`.
    The dissimilarities need not be metric. ``objective_`` is the stress.

    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> labels = EVCLUS(2, random_state=0).fit(X).labels_
    >>> (labels == labels[0]).tolist()
    [True, True, True, False, False, False]
    """

    d0_: float
    """The dissimilarity that stands for a conflict of 0.95."""
    delta_: float | None
    """The outlier distance that was used."""
    n_partners_: int
    """How many rows each row was compared with."""
    anchor_rows_: Array
    """The positions of the rows, 1,000 at most, that new rows are compared with."""
    anchors_: Array
    """Their features; or, for precomputed dissimilarities, their positions."""
    anchor_masses_: Array
    """Their masses of least stress, before ``delta`` is applied."""

    def __init__(
        self,
        n_clusters: parameters.NClusters = 3,
        *,
        metric: Annotated[
            Literal["euclidean", "precomputed"],
            Parameter(
                "Use 'euclidean' for a table of measurements, and 'precomputed' for a square table "
                "that already says how different each two rows are.",
                label="Distance",
            ),
        ] = "euclidean",
        d0: Annotated[
            Literal["auto"] | float,
            Parameter(
                "Rows further apart than this are almost surely in different groups. A smaller "
                "value makes tighter groups and more outliers.",
                label="Far distance",
                gt=0,
            ),
        ] = "auto",
        delta: Annotated[
            Literal["auto"] | float | None,
            Parameter(
                "A row with five rows within this distance is never an outlier. 'auto' reads it "
                "from the data. Left empty, any row may be one.",
                label="Outlier distance",
                ge=0,
            ),
        ] = None,
        n_partners: Annotated[
            Literal["auto"] | int,
            Parameter(
                "How many rows, drawn at random, each row is compared with. 'auto' compares every "
                "row with the same 1,000, or with all if there are fewer.",
                label="Partners",
                ge=1,
                advanced=True,
            ),
        ] = "auto",
        focal_sets: Annotated[
            Literal["simple", "pairs", "full", "auto"] | Sequence[Collection[int]],
            Parameter(
                "Which doubts a row may express: between all groups at once ('simple'), also "
                "between any two ('pairs'), or between any number ('full').",
                label="Cluster groups",
                advanced=True,
            ),
        ] = "simple",
        n_init: parameters.NInit = 10,
        max_iter: parameters.MaxIter = 2000,
        tol: Annotated[
            float,
            Parameter(
                "Stop once a pass lowers the stress by less than this share of it.",
                label="Tolerance",
                ge=0,
                advanced=True,
            ),
        ] = 1e-7,
        random_state: parameters.RandomState = None,
        n_jobs: parameters.NJobs = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.d0 = d0
        self.delta = delta
        self.n_partners = n_partners
        self.focal_sets = focal_sets
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of ``X``: features, or an n x n matrix. ``y`` is ignored."""
        check_parameters(self)
        data = self._read(X, reset=True)
        check_cluster_count(data.table, self.n_clusters)
        frame = Frame(range(self.n_clusters))
        focal_sets = choose_focal_sets(self.focal_sets, frame, n_rows=len(data))
        with single_threaded():
            fit = self._solve(data, focal_sets)
        found = CredalPartition(frame, focal_sets, fit.masses, copy=False)
        self.anchor_masses_ = fit.masses[self.anchor_rows_]
        self.partition_ = self._spared(data, found)
        self.objective_, self.n_iter_, self.converged_ = fit.stress, fit.n_iter, fit.converged
        self.labels_ = self._labels(data, found)
        if not fit.converged and self.tol > 0:
            message = Message(
                f"The clusters were still improving after {fit.n_iter} iterations.",
                Remedy("Allow more iterations", parameters={"max_iter": 10 * self.max_iter}),
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict_mass(self, X: Any) -> CredalPartition:
        """Masses for new rows: features, or dissimilarities to each row of the fit (m x n)."""
        data = self._read(X, reset=False)
        return self._spared(data, self._place(data))

    def predict(self, X: Any) -> Array:
        """Each new row's most probable cluster; for a complete outlier, the nearest."""
        data = self._read(X, reset=False)
        return self._labels(data, self._place(data))

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that was saved. A damaged state is refused."""
        sizes = check_state(state, _STATE)
        masses = (None, "distribution[a, f]")
        anchors = "<d[a]" if self.metric == "precomputed" else "number[a, d]"
        form = {"anchors_": anchors, "anchor_masses_": masses}
        check_state(state, form, f=state["partition_"].n_focal_sets, **sizes)
        return restore_state(self, state, {})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    def _read(self, X: Any, *, reset: bool) -> Dissimilarities:
        data = Dissimilarities(check_features(self, X, reset=reset), self.metric == "precomputed")
        if data.precomputed:
            check_dissimilarities(data.table, square=reset)
        return data

    def _solve(self, data: Dissimilarities, focal_sets: Sequence[tuple[int, ...]]) -> Fit:
        """Try the starts on the anchors alone, so that their cost does not grow with the rows."""
        forms = PairwiseProblem.forms(focal_sets, "conflict")
        random, n = check_random_state(self.random_state), len(data)
        rows = self.anchor_rows_ = np.sort(random.permutation(n)[:MAX_ANCHORS])
        self.anchors_ = data.as_anchors(rows)
        sample = Dissimilarities(data.to_anchors(rows, self.anchors_), precomputed=True)
        auto = self.d0 == "auto"
        self.d0_ = default_d0(sample.table, self.n_clusters) if auto else float(self.d0)
        self.delta_ = default_delta(sample.table, self.d0_) if self.delta == "auto" else self.delta
        draws = random.dirichlet(np.ones(self.n_clusters), (self.n_init, len(rows)))
        starts = [PairwiseProblem.start(focal_sets, shares) for shares in draws]
        fit = self._fit_pairs(sample, forms, starts, random)
        if n == len(rows):
            return fit
        placed = Anchors(self.anchors_, fit.masses, forms, self.d0_).place(data, self._threads())
        placed.masses[rows] = fit.masses
        if self.n_partners != "auto":
            return self._fit_pairs(data, forms, [placed.masses], random)
        self.n_partners_ = len(rows)
        stress = placed.squared_error / (placed.target_norm or 1)
        return fit._replace(masses=placed.masses, stress=stress)

    def _fit_pairs(
        self,
        data: Dissimilarities,
        forms: Array,
        starts: Sequence[Array],
        random: np.random.RandomState,
    ) -> Fit:
        problem = PairwiseProblem(
            forms,
            lambda first, second: wanted_conflict(data.between(first, second), self.d0_)[:, None],
            len(data),
            n_partners=None if self.n_partners == "auto" else self.n_partners,
            random_state=random,
            n_jobs=self._threads(),
        )
        self.n_partners_ = problem.n_partners
        return best_fit(problem, starts, self.max_iter, self.tol, self._threads())

    def _threads(self) -> int:
        return effective_n_jobs(self.n_jobs or -1)

    def _anchors(self) -> Anchors:
        forms = PairwiseProblem.forms(self.partition_.focal_sets, "conflict")
        return Anchors(self.anchors_, self._anchor_partition().masses, forms, self.d0_)

    def _anchor_partition(self) -> CredalPartition:
        if not hasattr(self, "anchor_masses_"):  # a model file of the first release
            return self.partition_[self.anchor_rows_]
        frame, focal_sets = self.partition_.frame, self.partition_.focal_sets
        return CredalPartition(frame, focal_sets, self.anchor_masses_)

    def _spared(self, data: Dissimilarities, found: CredalPartition) -> CredalPartition:
        """The partition, with no mass on the empty set for rows with others within ``delta_``."""
        if (delta := getattr(self, "delta_", None)) is None:
            return found
        ordinary = reach(data, self.anchors_) <= delta
        masses = without_empty_mass(found.masses, ordinary, found.focal_sets)
        return CredalPartition(found.frame, found.focal_sets, masses, copy=False)

    def _place(self, data: Dissimilarities) -> CredalPartition:
        with single_threaded():
            masses = self._anchors().place(data, self._threads()).masses
        frame, focal_sets = self.partition_.frame, self.partition_.focal_sets
        return CredalPartition(frame, focal_sets, masses, copy=False)

    def _labels(self, data: Dissimilarities, partition: CredalPartition) -> Array:
        labels = partition.hard(on_undefined="vacuous")
        if len(outliers := np.flatnonzero(~partition.contour().any(axis=1))):
            shares = self._anchor_partition().contour()
            if shares.any():
                labels[outliers] = self._anchors().nearest_cluster(data, outliers, shares)
        return labels
