"""What the benchmarks of ECM and its relatives share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_limits

from benchmarks.harness import Figure, Times, cost, speedup, take_turns
from evframe import EvframeWarning
from evframe.learning import muted
from evframe_ecm import ECM


def blobs(n_rows: int) -> tuple[Any, Any]:
    """Four groups in 8 features, and each row's group."""
    return make_blobs(n_rows, 8, centers=4, random_state=0)


def some_labels(groups: Any) -> Any:
    """The groups of a random tenth of the rows, and NaN for the others."""
    return np.where(np.random.default_rng(0).random(len(groups)) < 0.1, groups, np.nan)


def fixed_start(X: Any, max_iter: int) -> dict[str, Any]:
    """Parameters for exactly ``max_iter`` plain iterations from the first four rows."""
    return {"n_clusters": 4, "init": X[:4], "tol": 0, "max_iter": max_iter}


def iteration_times(*fits: Callable[[int], Any], extra: int, repeats: int = 9) -> list[Times]:
    """The time of one iteration of each ``fit(max_iter)``: what ``extra`` more of them add."""
    counts = (1, 1 + extra)
    for fit in fits:
        assert fit(counts[1]).n_iter_ == counts[1]
    works = [lambda fit=fit, count=count: fit(count) for fit in fits for count in counts]
    times = take_turns(*works, repeats=repeats, warm=False)
    return [(long - short) / extra for short, long in zip(times[::2], times[1::2], strict=True)]


def whole_fit_on_two_threads(name: str, fit: Callable[[int], Any]) -> Figure:
    """``fit(n_jobs)`` on two threads against one, over all turns."""
    two, one = take_turns(partial(fit, 2), partial(fit, 1))
    return speedup(f"{name}, whole fit, two threads against one", two, one)


def with_many_clusters() -> Iterator[Figure]:
    yield from _with_many_clusters(60_000, 16, 26, at_most=2)
    yield from _with_many_clusters(30_000, 384, 20, at_most=1.5)


def _with_many_clusters(n: int, d: int, c: int, at_most: float) -> Iterator[Figure]:
    X, _ = make_blobs(n, d, centers=4, random_state=0)  # too few groups for k-means to settle

    def ecm(beta: float, max_iter: int) -> ECM:
        model = ECM(c, beta=beta, delta=1000, focal_sets="simple", init=X[:c], tol=0, n_jobs=1)
        with muted(EvframeWarning):
            return model.set_params(max_iter=max_iter).fit(X)

    def k_means(max_iter: int) -> KMeans:
        return KMeans(c, init=X[:c], n_init=1, max_iter=max_iter, tol=0).fit(X)

    with threadpool_limits(1):
        whole, general, peer = iteration_times(
            partial(ecm, 1.2), partial(ecm, 1.17), k_means, extra=20
        )
    work = f"ECM iteration, {n:,} x {d}, {c} clusters, beta 1.2, against k-means, 1 thread"
    yield cost(work, whole, peer, at_most)
    yield cost("The same with beta 1.17, which needs a fractional power", general, peer)
