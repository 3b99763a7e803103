"""The bootstrap clustering estimator."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from evframe import CredalPartition, Frame
from evframe.learning import (
    EvidentialClusterer,
    PairwiseProblem,
    Parameter,
    check_cluster_count,
    check_features,
    check_pairs,
    check_parameters,
    check_state,
    choose_focal_sets,
    parameters,
    restore_state,
    single_threaded,
)
from evframe_bootstrap import _advice
from evframe_bootstrap._intervals import intervals_along, intervals_among, same_cluster
from evframe_bootstrap._mixtures import Array, CovarianceType, Mixtures
from evframe_bootstrap._resampling import EM, Scaling
from evframe_bootstrap._solver import Anchors, choose_anchors, interval_forms

ALL_PAIRS_UP_TO = 1000
DEFAULT_PARTNERS = 100

_STATE = {
    "fitted": {
        "n_features_in_": "=d",
        "partition_": "masses[n, c]",
        "labels_": "<c[n]",
        "cluster_centers_": "number[c, d]",
    },
    "rows": "number[n, p]",
    "scaling": {"center": "number[d]", "scale": "nonnegative[d]"},
    "refits": {
        "weights": "share[b, c]",
        "means": "number[b, c, p]",
        "covariances": ("positive[b, c, p]", "covariance[b, c, p, p]"),
    },
}


class BootstrapClustering(EvidentialClusterer):
    r"""Calibrated model-based evidential clustering (Denœux, 2019).

    A Gaussian mixture is refitted on resampled rows, which gives a confidence interval
    :math:`[P^l_{ij}, P^u_{ij}]` on the probability that rows i and j share a cluster. The masses
    minimise :math:`\sum_{i<j} (Bel_{ij} - P^l_{ij})^2 + (Pl_{ij} - P^u_{ij})^2`, which is
    ``objective_``; ``n_iter_`` counts the passes of that last stage.

    >>> X = [[x] for x in [*range(20), *range(100, 120)]]
    >>> model = BootstrapClustering(2, random_state=0).fit(X)
    >>> lower, upper = model.confidence_intervals([(0, 1), (0, 39)])
    >>> lower.round(2).tolist()
    [1.0, 0.0]
    """

    cluster_centers_: Array
    """The means of the mixture of the whole table."""
    n_collapsed_: int
    """In how many resamples a cluster had too few distinct rows, and was regularised."""
    n_partners_: int
    """How many rows each row was compared with."""

    def __init__(
        self,
        n_clusters: parameters.NClusters = 3,
        *,
        n_resamples: Annotated[
            int,
            Parameter(
                "How many times to redraw the rows and fit again. More is steadier, and slower.",
                label="Resamples",
                ge=1,
            ),
        ] = 200,
        confidence: Annotated[
            float,
            Parameter(
                "How often the stated range should hold the truth. Higher is more cautious.",
                label="Confidence",
                gt=0,
                lt=1,
            ),
        ] = 0.9,
        covariance_type: Annotated[
            CovarianceType,
            Parameter(
                "Each group is its own ellipse ('full'), the same ellipse ('tied'), an ellipse "
                "along the axes ('diag') or a ball ('spherical').",
                label="Cluster shape",
            ),
        ] = "full",
        focal_sets: Annotated[
            Literal["pairs", "simple", "full", "auto"] | Sequence[Collection[int]],
            Parameter(
                "A row may hesitate between all groups at once ('simple'), also between any two "
                "('pairs'), or between any number ('full').",
                label="Cluster groups",
                advanced=True,
            ),
        ] = "pairs",
        n_partners: Annotated[
            Literal["auto"] | int,
            Parameter(
                "How many random rows each row is compared with. 'auto' is all of them up to "
                "1,000 rows, and 100 beyond.",
                label="Partners",
                ge=1,
                advanced=True,
            ),
        ] = "auto",
        n_init: parameters.NInit = 10,
        max_iter: parameters.MaxIter = 1000,
        tol: Annotated[
            float,
            Parameter(
                "A fit stops once a step improves it by less than this. A larger value makes the "
                "ranges too narrow.",
                label="Tolerance",
                ge=0,
                advanced=True,
            ),
        ] = 1e-5,
        random_state: parameters.RandomState = None,
        n_jobs: parameters.NJobs = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_resamples = n_resamples
        self.confidence = confidence
        self.covariance_type = covariance_type
        self.focal_sets = focal_sets
        self.n_partners = n_partners
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of ``X``. ``y`` is ignored."""
        check_parameters(self)
        _advice.check_enough_resamples(self.n_resamples, self.confidence)
        X = check_features(self, X, reset=True)
        check_cluster_count(X, self.n_clusters)
        frame, random = Frame(range(self.n_clusters)), check_random_state(self.random_state)
        focal_sets = choose_focal_sets(self.focal_sets, frame, n_rows=len(X), empty=False)
        forms, workers = interval_forms(focal_sets), self.n_jobs or -1
        self._check_size(*X.shape)

        self._scaling = Scaling.of(X, self.covariance_type)
        self._rows = Z = self._scaling.apply(X)
        em = EM(Z, self.covariance_type, self.max_iter, self.tol)
        with single_threaded():
            mixture, mixture_converged = em.best_mixture(self.n_clusters, self.n_init, random)
            seeds = random.randint(2**32, size=self.n_resamples, dtype=np.uint32)
            self._refits, refit_converged = em.resample(mixture, seeds, workers)
            problem = self._pairwise_problem(forms, random)
            start = PairwiseProblem.start(focal_sets, mixture.posteriors(Z)[..., 0])
            solution = problem.solve(start, max_iter=self.max_iter, tol=self.tol)

        self.partition_ = CredalPartition(frame, focal_sets, solution.masses, copy=False)
        self.labels_ = self.partition_.hard()
        self.cluster_centers_ = self._scaling.undo(mixture.means[0])
        self.objective_, self.n_iter_ = solution.objective, solution.n_iter
        self.n_partners_ = problem.n_partners
        self.n_collapsed_ = int(em.collapsed(self._refits).sum())
        self.converged_ = bool(mixture_converged and refit_converged.all() and solution.converged)
        if self.tol > 0 and not self.converged_:
            _advice.warn_of_no_convergence(self.max_iter)
        _advice.warn_of_redundancy(em.redundant_directions(), Z.shape[1])
        _advice.warn_of_collapse(
            self.n_collapsed_, self.n_resamples, self.confidence, self.covariance_type
        )
        return self

    def confidence_intervals(self, pairs: Any = None) -> tuple[Array, Array]:
        """``(lower, upper)`` bounds on the probability that two fitted rows share a cluster.

        Each is n x n, or has one value for each of the given pairs of row positions.
        """
        check_is_fitted(self)
        if pairs is None:
            n = len(self._rows)
            _advice.check_size(2 * n * n, f"The intervals of {n:,} rows", "Pass some pairs.")
            lower, upper = intervals_among(self._refits.posteriors(self._rows), self.confidence)
        else:
            lower, upper = intervals_along(*self._posteriors_of(pairs), self.confidence).T
        return lower, upper

    def resampled_probabilities(self, pairs: Any) -> Array:
        """The probability that each pair shares a cluster, in each resample: k x B."""
        check_is_fitted(self)
        posteriors, first, second = self._posteriors_of(pairs)
        return np.minimum(same_cluster(posteriors[first], posteriors[second]), 1)

    def predict_mass(self, X: Any) -> CredalPartition:
        """Masses for new rows, matched to their intervals with some fitted rows of each cluster."""
        X = check_features(self, X, reset=False)
        fitted, rows = self.partition_, choose_anchors(self.partition_.pignistic())
        with single_threaded():
            posteriors = self._refits.posteriors(self._rows[rows])
            anchors = Anchors(posteriors, fitted.masses[rows], interval_forms(fitted.focal_sets))
            Z = self._scaling.apply(X)
            masses = anchors.place(Z, self._refits, self.confidence, self.n_jobs or -1)
        return CredalPartition(fitted.frame, fitted.focal_sets, masses, copy=False)

    def predict(self, X: Any) -> Array:
        """Each new row's most probable cluster."""
        return self.predict_mass(X).hard()

    def to_state(self) -> dict[str, Any]:
        """The fitted attributes, with the standardised rows and the resampled mixtures."""
        fitted = {name: value for name, value in vars(self).items() if name.endswith("_")}
        scaling, refits = self._scaling._asdict(), self._refits._asdict()
        return {"fitted": fitted, "rows": self._rows, "scaling": scaling, "refits": refits}

    def from_state(self, state: dict[str, Any]) -> Self:
        """The inverse of :meth:`to_state`."""
        n_varying = check_state(state, _STATE)["p"]
        agreement = {"scaling": {"scale": lambda scale: np.count_nonzero(scale) == n_varying}}
        check_state(state, agreement)
        restore_state(self, state["fitted"], {})
        self._rows = state["rows"]
        self._scaling, self._refits = Scaling(**state["scaling"]), Mixtures(**state["refits"])
        return self

    def _check_size(self, n: int, d: int) -> None:
        components = self.n_clusters * max(self.n_resamples, self.n_init)
        what = f"{self.n_resamples:,} resamples of {self.n_clusters} clusters"
        _advice.check_size(components * n, f"{what} and {n:,} rows", "Use fewer of either.")
        if self.covariance_type in ("full", "tied"):
            _advice.check_shapes_fit(n, d, components)

    def _pairwise_problem(self, forms: Array, random: np.random.RandomState) -> PairwiseProblem:
        n = len(self._rows)
        usual = n if n <= ALL_PAIRS_UP_TO else DEFAULT_PARTNERS
        posteriors = self._refits.posteriors(self._rows)
        return PairwiseProblem(
            forms,
            partial(intervals_along, posteriors, confidence=self.confidence),
            n,
            n_partners=usual if self.n_partners == "auto" else self.n_partners,
            random_state=random,
            n_jobs=self.n_jobs,
        )

    def _posteriors_of(self, pairs: Any) -> tuple[Array, Array, Array]:
        """The posteriors of the rows that the pairs name, and each pair's places among them."""
        rows, places = np.unique(check_pairs(pairs, len(self._rows)), return_inverse=True)
        first, second = places.reshape(-1, 2).T
        return self._refits.posteriors(self._rows[rows]), first, second
