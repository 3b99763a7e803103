"""How the prototype network's time and memory grow with the rows."""

from collections.abc import Callable, Iterator
from typing import Any

from sklearn.datasets import make_blobs

from benchmarks.harness import Figure, growth
from evframe_enn import EvidentialNetwork


def fit_to_convergence(rows: int) -> Callable[[], Any]:
    X, y = make_blobs(rows, 8, centers=4, cluster_std=6, random_state=0)
    EvidentialNetwork(tol=1e-2, random_state=0).fit(X[:1000], y[:1000])
    return lambda: EvidentialNetwork(random_state=0).fit(X, y)


def measure() -> Iterator[Figure]:
    yield growth("Prototype network fit, 8 features, 4 classes", fit_to_convergence, 10_000)
