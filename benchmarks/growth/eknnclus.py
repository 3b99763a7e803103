"""How EK-NNclus's time and memory grow with the number of rows, and with it of clusters."""

from collections.abc import Callable, Iterator
from typing import Any

from sklearn.datasets import make_blobs

from benchmarks.harness import Figure, growth
from evframe_eknnclus import EKNNClus


def fit(rows: int) -> Callable[[], Any]:
    X, _ = make_blobs(rows, 2, centers=15, random_state=0)
    model = EKNNClus(50, random_state=0).fit(X[:100])
    return lambda: model.fit(X)


def measure() -> Iterator[Figure]:
    yield growth("EK-NNclus fit, 2 columns, 50 neighbours", fit, 20_000)
