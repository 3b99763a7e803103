"""How DS-logit's time and memory grow with the rows."""

from collections.abc import Callable, Iterator
from typing import Any

from sklearn.datasets import make_blobs
from sklearn.preprocessing import scale

from benchmarks.harness import Figure, growth
from evframe_dslogit import DSLogit


def fit_and_predict(rows: int) -> Callable[[], Any]:
    X, y = make_blobs(rows, 20, centers=5, cluster_std=12, random_state=0)
    X = scale(X)
    DSLogit().fit(X[:30_000], y[:30_000]).predict_mass(X[:30_000])
    return lambda: DSLogit().fit(X, y).predict_set(X)


def measure() -> Iterator[Figure]:
    yield growth("DS-logit fit and `predict_set`, 20 features, 5 classes", fit_and_predict, 50_000)
