"""The models that plain parameters ask for. scikit-learn fits them, and progress is reported."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from evframe import InputError, TooLargeError
from evframe.learning import muted, report_progress, single_threaded
from evframe_dslogit._layers import Array, RadialLayer

_LARGEST_VALUE = 1e30
_MOST_WEIGHTS = 50_000_000
_THREADS_FROM = 2**20
_PATIENCE = 10
_ROWS_PER_REPORT = 50_000
_ROWS_FOR_PROTOTYPES = 10_000


class Trained(NamedTuple):
    model: Any
    n_iter: int
    converged: bool


def _reporter() -> Any:
    """A callback that passes each iteration on. scikit-learn has had callbacks since 1.9."""
    base: Any = import_module("sklearn.callback").FitCallback

    class Reporter(base):
        iteration = 0

        def setup(self, estimator: Any, context: Any) -> None: ...
        def teardown(self, estimator: Any, context: Any) -> None: ...
        def on_fit_task_begin(self, estimator: Any, context: Any) -> None: ...

        def on_fit_task_end(self, estimator: Any, context: Any) -> None:
            self.iteration += 1
            report_progress(self.iteration)

    return Reporter()


def outcome(model: Any, classifier: Any) -> Trained:
    """How the fit of a model went, as far as its last step says."""
    counts = getattr(classifier, "n_iter_", None)
    n_iter = 1 if counts is None else int(np.max(counts, initial=1))
    return Trained(model, n_iter, not 0 < (getattr(classifier, "max_iter", None) or 0) <= n_iter)


def check_magnitude(X: Array) -> None:
    """scikit-learn's solvers overflow on such values, or never end."""
    if max(X.max(), -X.min()) > _LARGEST_VALUE:
        row, column = np.unravel_index(np.abs(X).argmax(), X.shape)
        raise InputError(
            f"X holds {X[row, column]:g} at row {row}, column {column}, which is too large to "
            "train on. Standardise the features."
        )


def logistic_regression(C: float, **options: Any) -> LogisticRegression:
    model = LogisticRegression(solver="lbfgs", **options)
    # scikit-learn 1.10 replaces C by its inverse.
    return model.set_params(**{"alpha": 1 / C} if "alpha" in model.get_params() else {"C": C})


def train_linear(model: Any, X: Array, y: Array, weights: Array | None) -> Trained:
    reports = hasattr(model, "set_callbacks")  # only in recent releases of scikit-learn
    if reports:
        model.set_callbacks(_reporter())
    # On a small table, threads cost far more in waiting for each other than they save.
    threads = single_threaded() if X.size < _THREADS_FROM else nullcontext()
    with threads, muted(ConvergenceWarning):  # the caller says it in plain words
        model.fit(X, y, sample_weight=weights)
    if reports:
        model.set_callbacks()
    return outcome(model, model)


def train_network(
    sizes: Sequence[int],
    X: Array,
    y: Array,
    weights: Array | None,
    *,
    C: float,
    max_iter: int,
    tol: float,
    rng: np.random.RandomState,
) -> Trained:
    """Adam on a ReLU network, a pass at a time, until the loss stops falling.

    With weights, a pass draws its rows in proportion to them.
    """
    total = len(X) if weights is None else weights.sum()
    classes = np.unique(y)
    n_weights = sum(map(math.prod, pairwise([X.shape[1], *sizes, len(classes)])))
    if n_weights > _MOST_WEIGHTS:
        raise TooLargeError(
            f"These hidden layers would have {n_weights:,} weights, and the limit is "
            f"{_MOST_WEIGHTS:,}. Use fewer units."
        )
    n_parts = math.ceil(len(X) / _ROWS_PER_REPORT)
    part = len(X) // n_parts
    # Equal batches: a last one of a few rows would jolt the weights at the end of every pass.
    batch = math.ceil(part / math.ceil(part / np.clip(len(X) // 100, 100, 1000)))
    network = MLPClassifier(
        tuple(sizes),
        alpha=batch / (C * total),  # the penalty that C means in logistic regression
        batch_size=batch,
        learning_rate_init=0.01,
        shuffle=False,
        random_state=rng.randint(2**31 - 1),
    )
    best, stalled = np.inf, 0
    for epoch in range(1, max_iter + 1):
        losses, drawn = [], np.arange(len(X))
        if weights is not None:
            marks = (drawn + rng.uniform()) * total / len(X)
            drawn = np.searchsorted(np.cumsum(weights)[:-1], marks, side="right")
        for rows in drawn[rng.permutation(len(X))][: part * n_parts].reshape(n_parts, part):
            losses.append(network.partial_fit(X[rows], y[rows], classes=classes).loss_)
            report_progress(epoch, np.mean(losses))
        loss = np.mean(losses)
        stalled = 0 if loss < best - tol else stalled + 1
        best = min(best, loss)
        if stalled == _PATIENCE:
            return Trained(network, epoch, True)
    return Trained(network, max_iter, False)


def train_radial(
    layer: RadialLayer, output: Any, X: Array, y: Array, weights: Array | None
) -> Trained:
    trained = train_linear(output, layer(X), y, weights)
    steps = [("radial", FunctionTransformer(layer).fit(X)), ("logistic", output)]
    return trained._replace(model=Pipeline(steps))


def place_prototypes(
    X: Array, codes: Array, count: int | None, rng: np.random.RandomState
) -> RadialLayer:
    """Gaussian units on k-means centres. Each class weighs the same, so a rare one gets units."""
    sizes = np.bincount(codes)
    quota = max(_ROWS_FOR_PROTOTYPES, 10 * (count or 0)) / len(sizes)
    chosen = np.flatnonzero(rng.uniform(size=len(X)) * sizes[codes] <= max(quota, 30))
    rows, weights = X[chosen], 1 / np.bincount(codes[chosen])[codes[chosen]]
    distinct = len(np.unique(rows, axis=0))
    if count is None:
        count = min(distinct, max(3 * len(sizes), min(round(2 * math.sqrt(len(X))), 100)))
    elif count > distinct:
        raise InputError(
            f"n_prototypes is {count}, but there are only {distinct} distinct rows to place them "
            f"on. Ask for at most {distinct}."
        )
    with single_threaded():  # sums in a fixed order, for the same result every time
        centers = KMeans(count, random_state=rng).fit(rows, sample_weight=weights).cluster_centers_
    # A unit reaches over its own rows and towards the next unit; a remote one no further than most.
    to_rows = cdist(rows, centers, "sqeuclidean")
    nearest = to_rows.argmin(axis=1)
    members = np.maximum(np.bincount(nearest, minlength=count), 1)
    spread = np.bincount(nearest, to_rows.min(axis=1), count) / members
    gap = np.sort(cdist(centers, centers, "sqeuclidean"), axis=1)[:, min(1, count - 1)]
    variance = spread + np.minimum(gap, np.median(gap)) / 2
    return RadialLayer(centers, 1 / np.sqrt(np.where(variance > 0, variance, 1)))
