"""How bootstrap clustering grows with the rows."""

from collections.abc import Callable, Iterator
from typing import Any

from sklearn.datasets import make_blobs

from benchmarks.harness import Figure, growth, seconds, usage
from evframe_bootstrap import BootstrapClustering


def prepare(n_rows: int) -> Callable[[], Any]:
    X, _ = make_blobs(n_rows, 8, centers=3, cluster_std=4, random_state=0)
    model = BootstrapClustering(random_state=0)
    model.fit(X[:500])
    return lambda: model.fit(X)


def measure() -> Iterator[Figure]:
    yield growth("Bootstrap, 8 columns, 200 resamples", prepare, 2000)
    used = usage(prepare, 20_000)
    work = "Bootstrap, 20,000 rows, peak memory of the process"
    yield Figure(work, used.peak / 1e6, at_most=2000, unit="MB", detail=seconds(used.seconds))
