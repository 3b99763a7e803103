"""Keeping BLAS and OpenMP to one thread for a while, safely from several threads at once.

Some libraries have a limit for each thread, and some one for the whole process, which
threadpoolctl lets only the thread that set it restore. Fits start and end on any thread, so the
limits of the process are set and restored by a thread that does nothing else.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Event, Thread

from threadpoolctl import ThreadpoolController

from evframe._warnings import Shared


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep BLAS and OpenMP to one thread: for small work, and for sums in a fixed order.

    BLAS has one limit for the whole process. With ``threadpool_limits``, a fit that ends on one
    thread would restore the limit that another had set, and leave it so.

    >>> with single_threaded():
    ...     pass
    """
    # By the last of these the process's limits are 1, so it changes only this thread's own.
    with LIMITS_KEPT, _ONE_THREAD, _pools().limit(limits=1):
        yield


@cache
def _pools() -> ThreadpoolController:
    """Found once, as that takes longer than a small fit."""
    import sklearn  # noqa: F401  (it loads OpenMP, and SciPy's own BLAS)

    return ThreadpoolController()


@contextmanager
def _held_apart(limit: int | None) -> Iterator[None]:
    pools, held, done = _pools(), Event(), Event()

    def hold() -> None:
        with pools.limit(limits=limit):
            held.set()
            done.wait()

    keeper = Thread(target=hold, name="evframe-limits", daemon=True)
    keeper.start()
    try:
        held.wait()
        yield
    finally:
        done.set()
        keeper.join()


LIMITS_KEPT = Shared(lambda: _held_apart(None))
"""Sets no limit. When the last thread leaves, the process has those that the first one found."""
_ONE_THREAD = Shared(lambda: _held_apart(1))
