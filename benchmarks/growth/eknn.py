"""How EKNN's time and memory grow with the number of rows."""

from collections.abc import Callable, Iterator
from typing import Any

from sklearn.datasets import make_blobs

from benchmarks.harness import Figure, growth
from evframe_eknn import EKNN


def fit(rows: int) -> Callable[[], Any]:
    X, y = make_blobs(rows, 4, centers=5, cluster_std=4, random_state=0)
    model = EKNN(10).fit(X[:100], y[:100])
    return lambda: model.fit(X, y)


def measure() -> Iterator[Figure]:
    yield growth("EKNN fit, 4 columns, 10 neighbours", fit, 10_000)
