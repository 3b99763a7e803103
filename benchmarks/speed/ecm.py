"""ECM beside scikit-learn's k-means and the evclust port."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from evclust.ecm import ecm as evclust_ecm
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from benchmarks.harness import Figure, cost, speedup, take_turns, usage
from benchmarks.speed._c_means import (
    blobs,
    fixed_start,
    iteration_times,
    whole_fit_on_two_threads,
    with_many_clusters,
)
from evframe import EvframeWarning
from evframe.learning import muted
from evframe_ecm import ECM
from evframe_ecm._solver import SAMPLE_ROWS

ROWS = 1_000_000


def measure() -> Iterator[Figure]:
    X, _ = blobs(ROWS)

    def ecm(max_iter: int, **settings: Any) -> ECM:
        with muted(EvframeWarning):  # of the start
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
    yield from with_many_clusters()

    plain, sharp, general, adaptive = iteration_times(
        partial(ecm, n_jobs=2),
        partial(ecm, beta=1.5, n_jobs=2),
        partial(ecm, beta=1.7, n_jobs=2),
        partial(ecm, metric="adaptive", n_jobs=2),
        extra=10,
        repeats=15,
    )
    yield cost(f"{work}, beta 1.5 against beta 2", sharp, plain, 3)
    yield cost("The same with beta 1.7, against beta 2", general, plain)
    yield cost("The same with the adaptive metric, against the Euclidean", adaptive, plain, 6)

    ours, peer = take_turns(partial(ECM(4, random_state=0).fit, X), partial(_sampled_k_means, X))
    work = "ECM at its defaults on those rows, against KMeans with 10 starts on as large a sample"
    yield cost(work, ours, peer, 3)
    yield whole_fit_on_two_threads(
        "ECM, 1,000,000 x 8", lambda k: ECM(4, random_state=0, n_jobs=k).fit(X)
    )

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


def _sampled_k_means(X: Any) -> KMeans:
    """As ECM does: the starts compete on a sample, and the best is finished on all rows."""
    best = KMeans(4, n_init=10, random_state=0).fit(X[:SAMPLE_ROWS])  # the rows are shuffled
    return KMeans(4, init=best.cluster_centers_, n_init=1).fit(X)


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
