"""Short pieces of work, shared out among threads."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from functools import cache
from threading import Thread, current_thread
from typing import TypeVar

from joblib import effective_n_jobs

from evframe.learning._progress import reporting_as

Result = TypeVar("Result")

_NAME = "evframe-blocks"


def on_threads(works: Sequence[Callable[[], Result]], n_jobs: int | None) -> Iterator[Result]:
    """The results of the works in order, from ``n_jobs`` threads (``None`` for all cores).

    joblib would poll every 10 ms, which is a pass over a million rows.
    """
    caller = current_thread()
    nested = caller.name.startswith(_NAME)  # it would wait for the threads that it occupies
    n_threads = 1 if nested or len(works) < 2 else count_threads(n_jobs)
    if n_threads == 1:
        return (work() for work in works)

    return _in_order(works, _pool(n_threads), caller)


def _in_order(
    works: Sequence[Callable[[], Result]], pool: ThreadPoolExecutor, caller: Thread
) -> Iterator[Result]:
    """Like ``pool.map``, but an error stops the later works, and passes once none is running."""
    failed: list[int] = []

    def do(position: int) -> Result:
        if failed and position > min(failed):
            raise CancelledError
        try:
            with reporting_as(caller):
                return works[position]()
        except BaseException:
            failed.append(position)
            raise

    futures = deque(pool.submit(do, position) for position in range(len(works)))
    try:
        while futures:
            yield futures[0].result()
            futures.popleft()
    finally:
        wait([future for future in futures if not future.cancel()])


def count_threads(n_jobs: int | None) -> int:
    """Worth keeping over many passes: counting the usable cores reads files, for 0.2 ms."""
    return int(effective_n_jobs(n_jobs or -1))


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    """Threads start as they are needed, and are kept: new ones would slow a fit by a fifth."""
    return ThreadPoolExecutor(size, _NAME)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
