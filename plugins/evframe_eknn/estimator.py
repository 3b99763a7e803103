"""The evidential K-nearest-neighbour classifier."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from evframe import EvframeWarning, Frame, InputError, MassArray, Message, Remedy
from evframe.learning import (
    EvidentialClassifier,
    NeighborIndex,
    Parameter,
    check_classes,
    check_features,
    check_parameters,
    parameters,
    restore_state,
)
from evframe_eknn._evidence import (
    Array,
    Evidence,
    HardLabels,
    Judged,
    Neighborhoods,
    SoftLabels,
    error_curves,
    most_plausible,
)
from evframe_eknn._labels import read_soft_labels
from evframe_eknn._metric import learn_metric
from evframe_eknn._solver import Solution, automatic_gamma, learn_gamma
from evframe_eknn._ties import Groups, Ranking, rank

_Metric = Literal[
    "euclidean", "manhattan", "chebyshev", "cosine", "mahalanobis", "learn", "precomputed"
]
_ROUNDED_AT_ZERO = ("learn", "mahalanobis", "cosine", "correlation")
"""Metrics with no unit, under which equal rows may come out a rounding error apart."""
_ROWS_AT_ONCE = 2**16


class NeighborWeights(NamedTuple):
    """n x K tables, nearest first: positions among the training rows, distances and weights."""

    neighbors: Array
    distances: Array
    weights: Array


_STATE = {
    "n_features_in_": "=d",
    "classes_": "any[c]",
    "gamma_": "positive[c]",
    "y_train_": ("<c[n]", "share[n, c]"),
    "loo_masses_": "masses[n, c]",
    "loo_errors_": "share[k]",
    "voting_errors_": "share[k]",
}


class EKNN(EvidentialClassifier):
    """The evidential K-nearest-neighbour rule (Denoeux, 1995).

    A neighbour of class k at distance d gives the mass ``alpha * exp(-gamma[k] * d**2)`` to that
    class and the rest to the frame. Dempster's rule combines the neighbours, so a row far from
    all of them gets total ignorance. Rows that tie for the last places share them equally.
    """

    gamma_: Array
    """Each class's gamma, in the order of ``classes_``."""
    components_: Array | None
    """The learnt map, ``n_components`` x d; or ``None`` unless ``metric="learn"``."""
    loo_masses_: MassArray
    """Each training row's masses, from its neighbours without itself."""
    loo_error_: float
    """Their error rate. It is tuned, and so optimistic: the same rows chose gamma and the map."""
    loo_errors_: Array
    """The same error with 1, 2, ... neighbours, at the fitted gamma."""
    voting_errors_: Array
    """The leave-one-out error of a plain vote among those neighbours."""
    objective_: float
    """The mean leave-one-out cost at ``gamma_``."""
    n_iter_: int
    """The optimiser's steps, on the map and on gamma together."""
    converged_: bool
    """Whether it met ``tol`` before ``max_iter``."""
    X_train_: Array
    """The training rows. With precomputed distances it has no columns."""
    y_train_: Array
    """Their classes as positions in ``classes_``; or, for soft labels, their n x c contours."""

    def __init__(
        self,
        n_neighbors: Annotated[
            int,
            Parameter(
                "How many of the nearest known rows give their opinion on each row.",
                label="Neighbours",
                ge=1,
            ),
        ] = 5,
        *,
        metric: Annotated[
            _Metric | str | Callable[..., float],
            Parameter(
                "How the distance between rows is measured. 'learn' finds which columns tell the "
                "classes apart; 'precomputed' means that the table holds distances already.",
                label="Distance",
            ),
        ] = "euclidean",
        alpha: Annotated[
            float,
            Parameter(
                "How far a neighbour is trusted when it is identical to the row.",
                label="Greatest trust",
                gt=0,
                lt=1,
                advanced=True,
            ),
        ] = 0.95,
        gamma: Annotated[
            Literal["learn", "auto"] | float | Sequence[float],
            Parameter(
                "How fast trust fades with squared distance. 'learn' tunes it for each class, "
                "'auto' takes it from each class's spread; or give one number, or one per class.",
                label="Fading",
                gt=0,
                advanced=True,
            ),
        ] = "learn",
        n_components: Annotated[
            int | None,
            Parameter(
                "How many directions a learnt distance may use. Leave it empty for no limit.",
                label="Learnt directions",
                ge=1,
                advanced=True,
            ),
        ] = None,
        metric_params: Annotated[
            dict[str, Any] | None,
            Parameter("Further arguments of the metric, such as p for 'minkowski'.", hidden=True),
        ] = None,
        max_iter: parameters.MaxIter = 1000,
        tol: Annotated[
            float,
            Parameter(
                "Learning stops when the cost's slope is below this.",
                label="Tolerance",
                ge=0,
                advanced=True,
            ),
        ] = 1e-7,
        n_jobs: parameters.NJobs = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.alpha = alpha
        self.gamma = gamma
        self.n_components = n_components
        self.metric_params = metric_params
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, soft_labels: Any = None) -> Self:
        """Keep the rows, learn gamma and the metric, and judge each row by the others.

        ``soft_labels`` is a ``MassArray`` over the classes, or holds for each row a class, a set
        of classes or ``None``. It replaces ``y``, which then only names classes.
        """
        check_parameters(self)
        X = self._read(X, reset=True)
        if soft_labels is None:
            self.classes_, self.y_train_ = check_classes(self, X, y)
        else:
            self.classes_, self.y_train_ = read_soft_labels(soft_labels, y, len(X))
        labels = self.y_train_
        codes = labels if soft_labels is None else most_plausible(labels).argmax(axis=1)
        count, evidence, given = self._neighbor_count(len(X)), self._evidence(), self._given_gamma()
        solutions: list[Solution] = []

        precomputed = self.metric == "precomputed"
        self.X_train_, self.components_ = np.empty((len(X), 0)) if precomputed else X.copy(), None
        self._groups = groups = self._grouped(merge=True)
        order, leaders = groups.order, groups.leaders
        if self.metric == "learn":
            size, contours = self._rank(X.shape[1]), evidence.contours()[order]
            learnt = learn_metric(X[order], contours, self.alpha, size, self.max_iter, self.tol)
            self.components_ = learnt.values
            solutions.append(learnt)
        index = self._index_of(X if precomputed else self.X_train_, groups)
        self._index = self._index_of(self.X_train_, groups) if precomputed else index

        # One search serves learning, the masses and the curves, which run on past n_neighbors.
        most = min(max(15, count + 5), len(X) - 1)
        wide = self._ranking(index, groups, self._mapped(X), leaders, most, leaders)
        around, judged = wide.nearest(count), Judged(leaders, groups.sizes[leaders] / len(X))
        self.gamma_ = (
            automatic_gamma(index, codes, evidence.n_classes, order) if given is None else given
        )
        if self._learns_gamma():
            learnt = learn_gamma(evidence, around, judged, self.gamma_, self.max_iter, self.tol)
            self.gamma_ = learnt.values
            solutions.append(learnt)

        self.objective_ = float(evidence.cost(self.gamma_, around, judged)[0])
        scores = evidence.scores(self.gamma_, around)[groups.of_row]
        self.loo_masses_ = evidence.masses(self._frame(), scores)
        places = (wide.places(place, place + 1) for place in range(most))
        self.loo_errors_, self.voting_errors_ = error_curves(evidence, self.gamma_, places, judged)
        self.loo_error_ = float(self.loo_errors_[count - 1])
        self.n_iter_ = sum(solution.n_iter for solution in solutions) or 1
        self.converged_ = all(solution.converged for solution in solutions)
        if not self.converged_:
            remedy = Remedy("Allow more steps", parameters={"max_iter": 10 * self.max_iter})
            message = Message(f"Learning had not settled after {self.max_iter:,} steps.", remedy)
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict_mass(self, X: Any) -> MassArray:
        """The neighbours' combined evidence on each row's class."""
        scores = self._scores(X)
        return self._evidence().masses(self._frame(), scores)

    def predict(self, X: Any) -> Array:
        """The most probable class, even where the evidence is too faint to show in the odds."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def neighbor_weights(
        self, X: Any, *, exclude: ArrayLike | None = None, ties: bool = False
    ) -> NeighborWeights:
        """Which training rows speak about each row, and with what weight of evidence.

        The result has the n x K tables ``neighbors``, ``distances`` and ``weights``. A soft
        label's weight is how far it favours one class over another, at most. ``exclude`` gives
        each row the position of a training row to leave out, such as its own.

        With ``ties``, the tables widen to all the rows that tie for the last places, each with
        its share of the weight, and cells left over weigh 0. Without, K rows are listed in full.
        """
        points = self._mapped(self._read(X, reset=False))
        count = min(self.n_neighbors, len(self.X_train_) - (exclude is not None))
        rows = self._grouped(merge=False)._replace(kinds=np.arange(len(self.X_train_)))
        index = self._index_of(self.X_train_, rows)
        distances, neighbors = index.query(points, count, exclude=exclude)
        around = Neighborhoods.of(distances, neighbors, np.ones(distances.shape))
        if ties:
            own = None if exclude is None else np.asarray(exclude)
            queries = np.arange(len(points))
            around = self._ranking(index, rows, points, queries, count, own).nearest(count)
            distances = np.sqrt(around.squared)
        weights = self._evidence().weights(self.gamma_, around)
        return NeighborWeights(around.neighbors, distances, weights)

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that was saved. A damaged state is refused."""
        rows: Any = {"X_train_": "number[n, d]"}
        if self.metric == "precomputed":
            rows = {"X_train_": "number[n, 0]", "n_features_in_": "=n"}
        mapping = {"components_": "number[_, d]" if self.metric == "learn" else None}
        return restore_state(self, state, _STATE | rows | mapping)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.sparse = self.metric != "precomputed"
        return tags

    def _read(self, X: Any, *, reset: bool) -> Array:
        # Among precomputed distances, an empty cell would be a distance of 0.
        return check_features(self, X, reset=reset, accept_sparse=self.metric != "precomputed")

    def _scores(self, X: Any) -> Array:
        points = self._mapped(self._read(X, reset=False))
        count = min(self.n_neighbors, len(self.X_train_))
        evidence, scores = self._evidence(), []
        for queries in np.array_split(np.arange(len(points)), -(-len(points) // _ROWS_AT_ONCE)):
            found = self._ranking(self._index, self._groups, points, queries, count, None)
            scores.append(evidence.scores(self.gamma_, found.nearest(count)))
        return np.concatenate(scores)

    def _ranking(
        self,
        index: NeighborIndex,
        groups: Groups,
        points: Array,
        queries: Array,
        count: int,
        own: Array | None,
    ) -> Ranking:
        def search(rows: Array, width: int) -> tuple[Array, Array]:
            return index.query(points[queries[rows]], width)

        floor = 1e-12 if self.metric in _ROUNDED_AT_ZERO else 0
        return rank(search, len(queries), count, groups, floor, own)

    @cached_property
    def _groups(self) -> Groups:
        return self._grouped(merge=True)

    def _grouped(self, *, merge: bool) -> Groups:
        weights = np.ones(len(self.X_train_))
        merge = merge and self.metric != "precomputed"
        return Groups.of(self.X_train_, self.y_train_, weights, merge=merge)

    @cached_property
    def _index(self) -> NeighborIndex:
        return self._index_of(self.X_train_, self._groups)

    def _index_of(self, X: Array, groups: Groups) -> NeighborIndex:
        return NeighborIndex(
            self._mapped(X),
            "euclidean" if self.metric == "learn" else self.metric,
            metric_params=self.metric_params,
            n_jobs=self.n_jobs,
            among=None if self.metric == "precomputed" else groups.leaders,
        )

    def _mapped(self, X: Array) -> Array:
        return X if self.components_ is None else (X - self.X_train_[0]) @ self.components_.T

    def _frame(self) -> Frame:
        return Frame(self.classes_.tolist())

    def _evidence(self) -> Evidence:
        if self.y_train_.ndim == 2:
            return SoftLabels(self.alpha, self.y_train_)
        return HardLabels(self.alpha, self.y_train_, len(self.classes_))

    def _learns_gamma(self) -> bool:
        return isinstance(self.gamma, str) and self.gamma == "learn"

    def _neighbor_count(self, n_rows: int) -> int:
        """How many neighbours judge a training row, which cannot judge itself."""
        if self.n_neighbors > n_rows or n_rows == 1:
            fewer = max(1, n_rows // 2)
            message = Message(
                f"n_neighbors={self.n_neighbors} needs more training rows than there are "
                f"(n_samples={n_rows}). Ask for fewer neighbours than rows.",
                Remedy("Use fewer neighbours", parameters={"n_neighbors": fewer}),
            )
            raise InputError(message)
        if self.n_neighbors == n_rows and self._learns_gamma():
            message = Message(
                f"With so few rows, learning uses {n_rows - 1} instead of {n_rows} neighbours.",
                Remedy("Use one neighbour fewer", parameters={"n_neighbors": n_rows - 1}),
            )
            warnings.warn(message, EvframeWarning, stacklevel=3)
        return min(self.n_neighbors, n_rows - 1)

    def _rank(self, n_features: int) -> int:
        if (self.n_components or 0) > n_features:
            raise InputError(
                f"n_components={self.n_components} is more than the number of columns "
                f"(n_features={n_features})."
            )
        return self.n_components or n_features

    def _given_gamma(self) -> Array | None:
        if isinstance(self.gamma, str):
            return None
        n_classes = len(self.classes_)
        try:
            gamma = np.array(self.gamma, dtype=float)
        except (TypeError, ValueError):
            gamma = np.array(np.nan)
        if gamma.shape not in ((), (n_classes,)) or not (np.isfinite(gamma) & (gamma > 0)).all():
            raise InputError(
                f"gamma must be one positive number, or one for each of the {n_classes} classes, "
                f"not {self.gamma!r}."
            )
        return np.full(n_classes, gamma)
