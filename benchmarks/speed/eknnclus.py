"""EK-NNclus against scikit-learn's neighbour search, in two dimensions, where that is cheapest."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sklearn.datasets import make_blobs
from sklearn.neighbors import NearestNeighbors

from benchmarks.harness import Figure, best_times, cost, speedup
from evframe.learning import NeighborIndex
from evframe_eknnclus import EKNNClus


def search(X: Any) -> Any:
    return NearestNeighbors(n_neighbors=50).fit(X).kneighbors()


def measure() -> Iterator[Figure]:
    X, _ = make_blobs(200_000, 2, centers=15, random_state=0)
    one, two = (EKNNClus(50, random_state=0, n_jobs=n_jobs) for n_jobs in (1, 2))
    one.fit(X[:100])
    for rows, repeats in ((X[:20_000], 5), (X, 1)):
        works = (partial(work, rows) for work in (one.fit, two.fit, search))
        fit, fit_on_two, baseline = best_times(*works, repeats=repeats, warm=False)
        name = f"EK-NNclus fit, 5 runs, {len(rows):,} x 2, 50 neighbours"
        yield cost(f"{name}, against the search alone, one thread each", fit, baseline, 2)
        yield speedup(f"{name}, two threads against one", fit_on_two, fit)

    searches = (partial(NeighborIndex(X, n_jobs=n).leave_one_out, 50) for n in (2, 1))
    on_two, on_one = best_times(*searches, repeats=2, warm=False)
    yield speedup("Neighbour search, 200,000 x 2, two threads against one", on_two, on_one, 1.6)
