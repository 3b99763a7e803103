"""Bands of equal size along the first column, with doubt near their edges."""

from typing import Annotated, Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from evframe import CredalPartition, Frame
from evframe.learning import Parameter, check_features, check_parameters


class Bands(BaseEstimator):
    def __init__(
        self,
        n_clusters: Annotated[int, Parameter("How many bands.", label="Bands", ge=2)] = 3,
        blur: Annotated[float, Parameter("The width of an edge, in spreads.", gt=0)] = 0.2,
    ) -> None:
        self.n_clusters = n_clusters
        self.blur = blur

    def fit(self, X: Any, y: Any = None) -> Self:
        check_parameters(self)
        values = check_features(self, X, reset=True)[:, 0]
        self.edges_ = np.quantile(values, np.arange(1, self.n_clusters) / self.n_clusters)
        self.width_ = self.blur * float(values.std() or 1)
        self.partition_ = self.predict_mass(X)
        return self

    def predict_mass(self, X: Any) -> CredalPartition:
        """A band is fully possible inside its edges, and less so the farther outside."""
        values = check_features(self, X, reset=False)[:, :1]
        low, high = np.append(-np.inf, self.edges_), np.append(self.edges_, np.inf)
        outside = np.maximum(low - values, 0) + np.maximum(values - high, 0)
        return CredalPartition.consonant(Frame(range(len(low))), np.exp(-outside / self.width_))
