"""The evidential mixture as a scikit-learn estimator."""

from __future__ import annotations

import warnings
from typing import Annotated, Any, Literal, Self

import numpy as np
from sklearn.utils import Tags, check_random_state

from evframe import CredalPartition, EvframeWarning, InputError
from evframe.learning import (
    EvidentialClusterer,
    Parameter,
    check_mixed,
    check_parameters,
    parameters,
    single_threaded,
)
from evframe_mixture import _em, _masses, _search
from evframe_mixture._labels import name_clusters, read_labels
from evframe_mixture._model import Mixture, distances, log_joint, normalized
from evframe_mixture._rows import Array, Encoding


class EvidentialMixture(EvidentialClusterer):
    """A mixture model for numbers, categories and blanks, read as a credal partition."""

    def __init__(
        self,
        n_clusters: Annotated[
            int | Literal["auto"],
            Parameter("How many clusters to find. Auto lets the data say.", label="Clusters", ge=1),
        ] = "auto",
        *,
        random_state: parameters.RandomState = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any = None, *, labels: Any = None) -> Self:
        check_parameters(self)
        table = check_mixed(self, X, reset=True)
        names, allowed = read_labels(labels, len(table))
        random = check_random_state(self.random_state)
        sample = np.sort(random.permutation(len(table))[:2000])
        encoding = Encoding.of(table[sample], self.categories_)
        rows = encoding.rows(table[sample], None if allowed is None else allowed[sample])
        counts = (
            range(max(len(names), 1), max(7, len(names) + 1))
            if self.n_clusters == "auto"
            else [self.n_clusters]
        )
        with single_threaded():
            fit, _ = _search.search(rows, counts, ["independent", "shared", "full"], random)
        self.n_clusters_ = len(fit.memberships)
        self.frame_ = name_clusters(names, self.n_clusters_)[0]
        self.encoding_, self.model_ = encoding._asdict(), fit.model._asdict()
        self.focal_sets_ = _masses.focal_sets(fit.memberships.T)
        self.objective_ = -fit.log_likelihood / len(rows)
        self.n_iter_, self.converged_ = fit.n_iter, fit.converged
        self.partition_, self.outlier_score_ = self._judge(table)
        self.labels_ = self.partition_.hard(on_undefined="vacuous")
        return self

    def _judge(self, table):
        model, rows = Mixture(**self.model_), Encoding(**self.encoding_).rows(table)
        found = distances(model, rows)
        p = normalized(log_joint(model, rows, found) / 1.5)[0].T
        p[rows.blank] = 1 / self.n_clusters_
        score = found.squared.min(axis=0) / np.maximum(rows.n_seen, 1)
        masses = _masses.masses(p, score**4 / (score**4 + 8**4), self.focal_sets_)
        sets = [[self.frame_.labels[k] for k in A] for A in self.focal_sets_]
        return CredalPartition(self.frame_, sets, masses), score

    def predict_mass(self, X: Any) -> CredalPartition:
        return self._judge(check_mixed(self, X, reset=False))[0]

    def predict(self, X: Any) -> Array:
        return self.predict_mass(X).hard(on_undefined="vacuous")

    def outlier_score(self, X: Any) -> Array:
        return self._judge(check_mixed(self, X, reset=False))[1]
