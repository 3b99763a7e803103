"""Ridge regression on the features, and on broken lines through them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evframe.learning import check_state
from evframe_pool._encoding import Array
from evframe_pool.amounts._lesson import Lesson, Regressor

_MOST_CELLS = 6_000_000
_PENALTIES = np.logspace(-3, 5, 17)
_MOST_BENDS = 300
_ROWS_PER_BEND = 25


@dataclass(frozen=True, eq=False)
class Linear(Regressor):
    """The penalty is the one with the least leave-one-out error."""

    bent: Array
    """The feature of each further term, ``|feature - knot|``."""
    knots: Array
    coef: Array
    intercept: float
    title = "Straight lines"
    bends_per_feature = 0

    @classmethod
    def fit(cls, lesson: Lesson) -> Self:
        bent, knots = _bends(lesson.X, cls.bends_per_feature)
        lesson = lesson.at_most(max(2000, _MOST_CELLS // (lesson.X.shape[1] + len(bent))))
        terms = _terms(lesson.X, bent, knots)
        centers, mean = terms.mean(axis=0), lesson.y.mean()
        coef = _ridge(terms - centers, lesson.y - mean)
        return cls(bent, knots, coef, float(mean - centers @ coef))

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int) -> Self:
        form = {"bent": "<d[k]", "knots": "number[k]", "intercept": "number"}
        n_terms = n_features + check_state(state, form, d=n_features)["k"]
        check_state(state, {"coef": "number[t]"}, t=n_terms)
        return cls(state["bent"], state["knots"], state["coef"], state["intercept"])

    def estimates(self, X: Array, n_rows: int) -> Array:
        return _terms(X, self.bent, self.knots) @ self.coef + self.intercept


class Splines(Linear):
    title = "Broken lines"
    bends_per_feature = 7


def _bends(X: Array, most: int) -> tuple[Array, Array]:
    count = min(most, len(X) // _ROWS_PER_BEND, _MOST_BENDS // min(X.shape[1], _MOST_BENDS // 2))
    knots = np.quantile(X, np.arange(1, count + 1) / (count + 1), axis=0, method="lower")
    is_new = np.diff(knots, axis=0, prepend=X.min(axis=0, keepdims=True)) > 0
    places = np.nonzero(is_new & (knots < X.max(axis=0)))
    return places[1], knots[places]


def _terms(X: Array, bent: Array, knots: Array) -> Array:
    return np.hstack([X, np.abs(X[:, bent] - knots) / 2])


def _ridge(X: Array, y: Array) -> Array:
    left, singular, right = np.linalg.svd(X, full_matrices=False)
    kept = singular[:, None] ** 2 / (singular[:, None] ** 2 + _PENALTIES)
    along, leverage = left.T @ y, left**2 @ kept + 1 / len(y)
    left_out = (y[:, None] - left @ (kept * along[:, None])) / np.maximum(1 - leverage, 1e-9)
    penalty = _PENALTIES[(left_out**2).sum(axis=0).argmin()]
    return right.T @ (singular / (singular**2 + penalty) * along)
