"""ECM beside scikit-learn's k-means and the evclust port."""

from __future__ import annotations

import contextlib
import io
import warnings
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

from evclust.ecm import ecm as evclust_ecm
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from benchmarks.harness import Figure, cost, speedup, take_turns, usage
from benchmarks.speed._c_means import blobs, fixed_start, iteration_times
from benchmarks.speed._threads import per_iteration, two_threads
from evframe import EvframeWarning
from evframe.learning import check_features
from evframe_ecm import ECM

ROWS = 1_000_000


def measure() -> Iterator[Figure]:
    X, _ = blobs(ROWS)

    def ecm(max_iter: int, **settings: Any) -> ECM:
        with warnings.catch_warnings(action="ignore", category=EvframeWarning):  # of the start
            return ECM(**fixed_start(X, max_iter), delta=20, **settings).fit(X)

    def k_means(max_iter: int, threads: int) -> KMeans:
        with threadpool_limits(threads):
            return KMeans(15, init=X[:15], n_init=1, max_iter=max_iter, tol=0).fit(X)

    work = "ECM iteration, 1,000,000 x 8, 16 focal sets"
    one, two, peer_one, peer_two = iteration_times(
        *(partial(ecm, n_jobs=threads) for threads in (1, 2)),
        *(partial(k_means, threads=threads) for threads in (1, 2)),
        extra=20,
        repeats=15,
    )
    yield cost(f"{work}, against k-means with 15 centres, 1 thread", one, peer_one, 1.2)
    yield cost(f"{work}, against k-means with 15 centres, 2 threads", two, peer_two, 1.2)
    yield two_threads(work, lambda k: ecm(6, n_jobs=k), per_iteration)

    plain, sharp, general, adaptive = iteration_times(
        partial(ecm, n_jobs=2),
        partial(ecm, beta=1.5, n_jobs=2),
        partial(ecm, beta=1.7, n_jobs=2),
        partial(ecm, metric="adaptive", n_jobs=2),
        extra=10,
        repeats=15,
    )
    yield cost("The same with beta 1.5, against beta 2", sharp, plain, 3)
    yield cost("The same with beta 1.7, against beta 2", general, plain)
    yield cost("The same with the adaptive metric, against the Euclidean", adaptive, plain, 6)
    work = "The adaptive iteration"
    yield two_threads(work, lambda k: ecm(2, metric="adaptive", n_jobs=k), per_iteration)

    fitted = ECM(4, random_state=0)
    ours, peer = take_turns(
        lambda: fitted.fit(X),
        lambda: KMeans(4, n_init=10, random_state=0).fit(X),
        repeats=3,
        warm=False,
    )
    yield cost("ECM at its defaults on those rows, against KMeans(4, n_init=10)", ours, peer, 3)
    yield from _on_new_rows(fitted, X)

    held, table = X.nbytes, 16 * 8 * ROWS
    peak = held + usage(prepare_fit, ROWS).added
    detail = f"{peak / 1e6:.0f} MB against {held / 1e6:.0f} + {table / 1e6:.0f} MB"
    work = "ECM peak memory on those rows, against the data plus the mass table"
    yield Figure(work, peak / (held + table), at_most=2.5, unit="x", detail=detail)
    yield _against_evclust()


def prepare_fit(n_rows: int) -> Callable[[], Any]:
    X, _ = blobs(n_rows)
    ECM(4, random_state=0).fit(X[:20_000])
    return lambda: ECM(4, random_state=0).fit(X)


def _on_new_rows(fitted: ECM, X: Any) -> Iterator[Figure]:
    models = {k: copy(fitted).set_params(n_jobs=k) for k in (2, 1)}
    yield two_threads("ECM `predict` on those rows", lambda k: models[k].predict(X))
    yield two_threads("ECM `predict_mass` on those rows", lambda k: models[k].predict_mass(X))
    work = "The scan for NaN within those two calls"
    scan = two_threads(work, lambda k: check_features(models[k], X, reset=False))
    yield replace(scan, at_least=None)


class _SevenLines(io.StringIO):
    """Stops evclust, which has no iteration limit, as it prints its seventh iteration."""

    def write(self, text: str) -> int:
        if (self.getvalue() + text).count("\n") >= 7:
            raise InterruptedError
        return super().write(text)


def _against_evclust() -> Figure:
    X, _ = blobs(2000)
    centers = X[:4] + 0.1  # evclust divides by zero for a row on a centre

    def theirs() -> None:
        with contextlib.redirect_stdout(_SevenLines()), contextlib.suppress(InterruptedError):
            evclust_ecm(X, 4, g0=centers.copy(), delta=10, epsi=0, disp=True)

    (peer,) = take_turns(theirs, repeats=1, warm=False)
    model = ECM(4, delta=10, init=centers, tol=0, max_iter=7)
    (ours,) = take_turns(lambda: model.fit(X), repeats=20)
    return speedup("Seven ECM iterations, 2,000 x 8, against evclust", ours, peer, 300)
