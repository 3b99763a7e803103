"""How EVCLUS grows with the rows."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from sklearn.datasets import make_blobs

from benchmarks.harness import Figure, growth, seconds, usage
from evframe_evclus import EVCLUS


def prepare(n_rows: int, n_partners: Any = "auto") -> Callable[[], Any]:
    X, _ = make_blobs(n_rows, 8, centers=4, cluster_std=3, random_state=0)
    model = EVCLUS(4, n_partners=n_partners, random_state=0)
    model.fit(X[:200])
    return lambda: model.fit(X)


def measure() -> Iterator[Figure]:
    # Linear time is a factor of 10; the rest allows for tables that outgrow the caches.
    yield growth("EVCLUS, 8 columns", prepare, 20_000, at_most=13)
    yield growth("EVCLUS, 8 columns, 100 partners", partial(prepare, n_partners=100), 2000, 13)
    used = usage(prepare, 20_000)
    work = "EVCLUS, 20,000 rows, peak memory of the process"
    yield Figure(work, used.peak / 1e6, at_most=1000, unit="MB", detail=seconds(used.seconds))
