"""Base classes that derive an estimator's decisions from its masses."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin

from evframe.belief import CredalPartition, MassArray
from evframe.belief._sets import Array
from evframe.belief.operations._decisions import Criterion, SetRule


class EvidentialClusterer(ClusterMixin, BaseEstimator):
    """A clusterer whose ``fit`` sets ``partition_``, and the other attributes below."""

    partition_: CredalPartition
    """The masses of the rows that it was fitted on."""
    labels_: Array
    """Each row's cluster of largest pignistic probability, as a position in the frame."""
    objective_: float
    """The value of the method's own objective."""
    n_iter_: int
    """How many iterations the best start took."""
    converged_: bool
    """Whether it met its tolerance before ``max_iter``."""


class EvidentialClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that sets ``classes_`` and implements ``predict_mass``. The rest follows."""

    classes_: Array
    """The classes, in the order of the masses' frame."""

    def predict_mass(self, X: Any) -> MassArray:
        """A mass function over the classes for each row."""
        raise NotImplementedError

    def predict_proba(self, X: Any) -> Array:
        """The pignistic probability of each class."""
        return self.predict_mass(X).pignistic(on_undefined="vacuous")

    def predict(self, X: Any) -> Array:
        """The most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_set(self, X: Any, rule: SetRule = "interval_dominance") -> Array:
        """Which classes the evidence cannot rule out: a boolean n x c array."""
        return self.predict_mass(X).decide_set(rule=rule, on_undefined="vacuous")

    def decide(
        self,
        X: Any,
        loss: ArrayLike | None = None,
        criterion: Criterion = "pignistic",
        *,
        optimism: float = 0.5,
    ) -> Array:
        """The position of each row's best act under ``loss[true class, act]``.

        :func:`~evframe.belief.loss_matrix` makes one with a reject option.
        """
        masses = self.predict_mass(X)
        return np.asarray(masses.decide(loss, criterion, optimism=optimism, on_undefined="vacuous"))
