"""Gaussian process regression, with a learnt length for each column (Rasmussen and Williams)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.optimize import minimize

from evframe.learning import check_state
from evframe_pool._encoding import Array
from evframe_pool.amounts._lesson import Lesson, Regressor

_ROWS_FOR_LENGTHS, _STEPS = 400, 20
_MOST_EXACT, _LANDMARKS, _MOST_ROWS = 1500, 800, 20_000
_PRIOR_SPREAD = 1.2  # of the logarithm of each column's factor
_LOG_NOISES = (np.log(1e-5), np.log(100))
_JITTER = 1e-6


@dataclass(frozen=True, eq=False)
class Process(Regressor):
    """Matern's kernel of order 5/2. A large table is summed up by some of its rows."""

    factors: Array
    """Each feature's weight in the distance."""
    noise: float
    """The variance of the noise, over that of the signal."""
    landmarks: Array
    coef: Array
    mean: float
    title = "Smooth surface"

    @classmethod
    def fit(cls, lesson: Lesson) -> Self:
        return cls._solved(lesson, *_most_likely(lesson.at_most(_ROWS_FOR_LENGTHS)))

    @classmethod
    def final(cls, lesson: Lesson, of_folds: Sequence[Self]) -> Self:
        """Each fold learnt its lengths from other rows, so their mean is steadier than any."""
        factors = np.exp(np.log([part.factors for part in of_folds]).mean(axis=0))
        return cls._solved(lesson, factors, np.exp(np.log([p.noise for p in of_folds]).mean()))

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int) -> Self:
        form = {
            "factors": "positive[d]",
            "noise": "positive",
            "landmarks": "number[k, d]",
            "coef": "number[k]",
            "mean": "number",
        }
        check_state(state, form, d=n_features)
        return cls(**{name: state[name] for name in form})

    def estimates(self, X: Array, n_rows: int) -> Array:
        landmarks, parts = self.landmarks * self.factors, np.array_split(X, 1 + len(X) // 64)
        sums = (_matern(_distances(part * self.factors, landmarks)) @ self.coef for part in parts)
        return self.mean + np.concatenate([*sums])

    @classmethod
    def _solved(cls, lesson: Lesson, factors: Array, noise: float) -> Self:
        lesson = lesson.at_most(_MOST_ROWS)
        is_exact, mean = len(lesson.y) <= _MOST_EXACT, lesson.y.mean()
        landmarks = lesson.X if is_exact else lesson.at_most(_LANDMARKS).X
        among = _matern(_distances(landmarks * factors, landmarks * factors))
        system, sums = among + noise * np.eye(len(among)), lesson.y - mean
        if not is_exact:  # the subset of regressors
            system, sums = noise * among + _JITTER * np.eye(len(among)), np.zeros(len(among))
            for rows in np.array_split(np.arange(len(lesson.y)), 1 + len(lesson.y) // 1000):
                likeness = _matern(_distances(lesson.X[rows] * factors, landmarks * factors))
                system += likeness.T @ likeness
                sums += likeness.T @ (lesson.y[rows] - mean)
        coef = cho_solve(cho_factor(system), sums)
        return cls(factors, float(noise), landmarks.astype(np.float32), coef, float(mean))


def _distances(X: Array, Z: Array) -> Array:
    squares = X @ (-2 * Z.T)
    squares += (X**2).sum(axis=1, keepdims=True)
    squares += (Z**2).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _matern(r: Array) -> Array:
    return (1 + r * (1 + r / 3)) * np.exp(-r)


def _most_likely(lesson: Lesson) -> tuple[Array, float]:
    """The factors and the noise of greatest marginal likelihood, under a loose prior."""
    owners = np.unique(lesson.columns, return_inverse=True)[1]
    usual = np.full(owners.max() + 1, -np.log(owners.max() + 1) / 2)

    def cost(logs: Array) -> tuple[float, Array]:
        lesson.step()
        X = lesson.X * np.exp(logs[owners])
        value, by_feature, by_noise = surprise(X, lesson.y - lesson.y.mean(), np.exp(logs[-1]))
        strays = (logs[:-1] - usual) / _PRIOR_SPREAD
        slopes = np.append(np.bincount(owners, by_feature) + strays / _PRIOR_SPREAD, by_noise)
        return (value + strays @ strays / 2) / len(X), slopes / len(X)

    bounds = [*((each - 6, each + 4) for each in usual), _LOG_NOISES]
    options = {"maxfun": _STEPS, "ftol": 1e-4}
    start = np.append(usual, np.log(0.1))
    logs = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return np.exp(logs[owners]), float(np.exp(logs[-1]))


def surprise(X: Array, y: Array, noise: float) -> tuple[float, Array, float]:
    """Minus the log likelihood at the best signal variance; its slopes by log factor and noise."""
    r = _distances(X, X)
    decay = np.exp(-r)
    lower, _ = lapack.dpotrf((1 + r * (1 + r / 3)) * decay + noise * np.eye(len(y)), lower=1)
    half = lapack.dpotri(lower, lower=1)[0]
    inverse = half + np.tril(half, -1).T
    solved = inverse @ y
    variance = y @ solved / len(y) + 1e-12
    by_cell = (inverse - np.outer(solved, solved / variance)) / 2
    by_square = by_cell * (1 + r) * decay / -6  # the kernel's slope by the squared distance
    by_feature = 4 * (by_square.sum(axis=1) @ X**2 - ((by_square @ X) * X).sum(axis=0))
    value = len(y) * np.log(variance) / 2 + np.log(lower.diagonal()).sum()
    return float(value), by_feature, float(noise * np.trace(by_cell))
