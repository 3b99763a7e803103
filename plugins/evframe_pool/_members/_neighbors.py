"""EKNN, with each column weighed by how well it parts the classes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from evframe.learning import check_state, muted
from evframe_eknn import EKNN
from evframe_pool._encoding import Array
from evframe_pool._members._base import Lesson, Refitted, among_all

_MOST_ROWS = 1500
"""Every prediction is compared with all of them."""
_NEIGHBORS = 10
_STATE = {"factors": "number[d]", "rows": "number[n, d]", "codes": "<c[n]", "gamma": "positive[c]"}


@dataclass(frozen=True, eq=False)
class Neighbors(Refitted):
    factors: Array
    rows: Array
    codes: Array
    gamma: Array
    """For every class; 1 for those that it has not met."""
    title = "Nearest neighbours"
    floor = 0.04

    @classmethod
    def fit(cls, lesson: Lesson) -> Self:
        factors, kept = np.sqrt(lesson.relevance()), lesson.at_most(_MOST_ROWS)
        rows, gamma = kept.X * factors, np.ones(lesson.n_classes)
        with lesson.as_one_step():
            model = _model(len(rows), "learn").fit(rows, kept.codes)
        gamma[model.classes_] = model.gamma_
        return cls(factors, rows, kept.codes, gamma)

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int, n_classes: int) -> Self:
        check_state(state, _STATE, d=n_features, c=n_classes)
        check_state(state, {"codes": lambda codes: len(np.unique(codes)) >= 2})
        return cls(**{name: state[name] for name in _STATE})

    def probabilities(self, X: Array, n_rows: int) -> Array:
        chances = self._fitted.predict_proba(X * self.factors)
        return among_all(chances, self._fitted.classes_, len(self.gamma))

    @cached_property
    def _fitted(self) -> EKNN:
        gamma = self.gamma[np.unique(self.codes)].tolist()
        with muted(UserWarning):  # scikit-learn remarks on many classes among few rows
            return _model(len(self.rows), gamma).fit(self.rows, self.codes)


def _model(n_rows: int, gamma: Any) -> EKNN:
    return EKNN(min(_NEIGHBORS, n_rows - 1), gamma=gamma, tol=1e-4, max_iter=100, n_jobs=1)
