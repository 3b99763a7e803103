"""EKNN against scikit-learn's plain neighbour search, on one thread each."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.harness import Figure, cost, growth, speedup, take_turns
from evframe_eknn import EKNN


def measure() -> Iterator[Figure]:
    X, y = make_blobs(70_000, 8, centers=5, cluster_std=4, random_state=0)
    train, new = (X[:50_000], y[:50_000]), X[50_000:]
    one, two, voting = EKNN(10, n_jobs=1), EKNN(10, n_jobs=2), KNeighborsClassifier(10)

    fit, fit_on_two, search = take_turns(
        lambda: one.fit(*train),
        lambda: two.fit(*train),
        lambda: voting.fit(*train).kneighbors(),
        repeats=1,
        warm=False,
    )
    yield cost(
        "EKNN fit, gamma learnt, 50,000 x 8, against the leave-one-out search", fit, search, 2
    )
    yield speedup("EKNN fit, two threads against one", fit_on_two, fit)

    judge, vote = take_turns(
        lambda: one.predict_mass(new),
        lambda: voting.predict_proba(new),
        repeats=5,
        warm=False,
    )
    yield cost("EKNN predict_mass, 20,000 rows, against KNeighborsClassifier", judge, vote, 1.3)
    on_two, on_one = take_turns(lambda: two.predict_mass(new), lambda: one.predict_mass(new))
    yield speedup("EKNN predict_mass, two threads against one", on_two, on_one)
    yield growth("EKNN fit and predict, 6 yes/no columns", _yes_or_no, 20_000, 12)
    yield growth("EKNN fit and predict, 4 five-point scales", _five_points, 20_000, 12)


def _yes_or_no(n_rows: int) -> Callable[[], Any]:
    return _on_ratings(n_rows, 6, 2)


def _five_points(n_rows: int) -> Callable[[], Any]:
    return _on_ratings(n_rows, 4, 5)


def _on_ratings(n_rows: int, n_columns: int, levels: int) -> Callable[[], Any]:
    rng = np.random.default_rng(0)
    X = rng.integers(levels, size=(n_rows, n_columns)).astype(float)
    y = X[:, 0] + X[:, 1] + rng.normal(size=n_rows) > levels - 1
    EKNN().fit(X[:100], y[:100])
    return lambda: EKNN(n_jobs=1).fit(X, y).predict_mass(X)
