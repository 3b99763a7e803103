"""EK-NNclus against scikit-learn's neighbour search, in two dimensions, where that is cheapest."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sklearn.datasets import make_blobs
from sklearn.neighbors import NearestNeighbors

from benchmarks.harness import Figure, cost, speedup, take_turns
from evframe_eknnclus import EKNNClus


def search(X: Any) -> Any:
    return NearestNeighbors(n_neighbors=50).fit(X).kneighbors()


def measure() -> Iterator[Figure]:
    X, _ = make_blobs(200_000, 2, centers=15, random_state=0)
    one, two = (EKNNClus(50, random_state=0, n_jobs=n_jobs) for n_jobs in (1, 2))
    one.fit(X[:100])
    for rows, repeats in ((X[:20_000], 15), (X, 3)):
        works = (partial(work, rows) for work in (one.fit, two.fit, search))
        fit, fit_on_two, baseline = take_turns(*works, repeats=repeats, warm=False)
        name = f"EK-NNclus fit, 5 runs, {len(rows):,} x 2, 50 neighbours"
        yield cost(f"{name}, against the search alone, one thread each", fit, baseline, 2)
        yield speedup(f"{name}, two threads against one", fit_on_two, fit)
