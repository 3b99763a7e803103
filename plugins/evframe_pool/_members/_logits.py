"""DS-logit on the features themselves, and on their likeness to some training rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from evframe.learning import check_state
from evframe_dslogit import DSLogit
from evframe_pool._encoding import Array
from evframe_pool._members._base import Lesson, Refitted, among_all
from evframe_pool._sample import sample

_MOST_CELLS = 6_000_000
_MOST_RADIAL_ROWS = 12_000
_LANDMARKS = 300


@dataclass(frozen=True, eq=False)
class Linear(Refitted):
    """A logistic layer, with a line for each class that it has met."""

    coef: Array
    intercept: Array
    met: Array
    title = "DS-logit, linear"
    floor = 0.005

    @classmethod
    def fit(cls, lesson: Lesson, C: float = 0.5) -> Self:
        lesson = lesson.at_most(max(2000, _MOST_CELLS // lesson.X.shape[1]))
        with lesson.as_one_step():
            tol = np.clip(2 / len(lesson.X), 4e-4, 1e-3)
            fitted = DSLogit(C=C, max_iter=200, tol=tol, n_jobs=1).fit(lesson.X, lesson.codes)
        met = np.isin(np.arange(lesson.n_classes), fitted.classes_).astype(np.int8)
        return cls(fitted.estimator_.coef_, fitted.estimator_.intercept_, met)

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int, n_classes: int) -> Self:
        check_state(state, {"met": "<flags[c]"}, flags=2, c=n_classes)
        n_met = int(state["met"].sum())
        form = {"met": lambda _: n_met >= 2, "coef": "number[k, d]", "intercept": "number[k]"}
        check_state(state, form, k=1 if n_met == 2 else n_met, d=n_features)
        return cls(state["coef"], state["intercept"], state["met"])

    def probabilities(self, X: Array, n_rows: int) -> Array:
        """DS-logit's normalised plausibilities are the softmax of the layer's logits."""
        logits = X @ self.coef.T + self.intercept
        if len(self.coef) == 1:  # the log odds of the second class
            logits = np.hstack([np.zeros_like(logits), logits])
        return among_all(softmax(logits, axis=1), np.flatnonzero(self.met), len(self.met))


@dataclass(frozen=True, eq=False)
class Radial(Refitted):
    """Kernel logistic regression, through Gaussian units on landmark rows (Nystroem's method)."""

    factors: Array
    """Each feature's weight in the distance."""
    landmarks: Array
    layer: Linear
    title = "DS-logit, curved"
    floor = 0.005

    @classmethod
    def fit(cls, lesson: Lesson) -> Self:
        lesson = lesson.at_most(_MOST_RADIAL_ROWS)
        factors = lesson.relevance() ** 0.25
        factors /= np.sqrt(2 * (factors**2 @ lesson.X.var(axis=0)) + 1e-12)
        X = lesson.X * factors
        landmarks = X[sample(lesson.codes, _LANDMARKS, lesson.rng)]
        # On whitened units, the usual penalty is the kernel's own norm.
        variances, axes = np.linalg.eigh(_units(landmarks, landmarks))
        whitening = axes[:, variances > 1e-6] / np.sqrt(variances[variances > 1e-6])
        layer = Linear.fit(replace(lesson, X=_units(X, landmarks) @ whitening), C=20)
        return cls(factors, landmarks, replace(layer, coef=layer.coef @ whitening.T))

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int, n_classes: int) -> Self:
        form = {"factors": "number[d]", "landmarks": "number[k, d]", "layer": Mapping}
        n_units = check_state(state, form, d=n_features)["k"]
        layer = Linear.from_state(state["layer"], n_units, n_classes)
        return cls(state["factors"], state["landmarks"], layer)

    def probabilities(self, X: Array, n_rows: int) -> Array:
        return self.layer.probabilities(_units(X * self.factors, self.landmarks), n_rows)


def _units(X: Array, landmarks: Array) -> Array:
    """``exp(-squared distance)`` from each row to each landmark."""
    exponents = X @ (2 * landmarks.T)
    exponents -= (X**2).sum(axis=1, keepdims=True)
    exponents -= (landmarks**2).sum(axis=1)
    return np.exp(np.minimum(exponents, 0, out=exponents), out=exponents)
