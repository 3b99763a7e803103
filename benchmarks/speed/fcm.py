"""Fuzzy c-means beside scikit-fuzzy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace

from skfuzzy import cmeans

from benchmarks.harness import Figure, speedup
from benchmarks.speed._c_means import blobs, fixed_start, iteration_times, whole_fit_on_two_threads
from evframe_fcm import FCM


def measure() -> Iterator[Figure]:
    X, _ = blobs(200_000)
    start = FCM(**fixed_start(X, 0)).fit(X).partition_.masses.T

    def ours(X: object, n_jobs: int, max_iter: int) -> FCM:
        return FCM(**fixed_start(X, max_iter), n_jobs=n_jobs).fit(X)

    def theirs(max_iter: int) -> SimpleNamespace:
        return SimpleNamespace(n_iter_=cmeans(X.T, 4, 2, 0, max_iter, init=start)[5])

    (two,), (peer,) = (
        iteration_times(partial(ours, X, 2), extra=100),
        iteration_times(theirs, extra=8, repeats=3),
    )
    yield speedup("FCM iteration, 200,000 x 8, against scikit-fuzzy", two, peer, 3)
    large, _ = blobs(1_000_000)
    yield whole_fit_on_two_threads(
        "FCM, 1,000,000 x 8", lambda k: FCM(4, random_state=0, n_jobs=k).fit(large)
    )
