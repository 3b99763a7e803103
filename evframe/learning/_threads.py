"""Short pieces of work, shared out among threads."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from queue import SimpleQueue
from threading import Thread, current_thread
from typing import TypeVar

from joblib import effective_n_jobs

from evframe.learning._progress import reporting_as

Result = TypeVar("Result")

_CORES = os.cpu_count() or 1


def on_threads(works: Sequence[Callable[[], Result]], n_jobs: int | None) -> Iterator[Result]:
    """The results of the works in order, from ``n_jobs`` threads (``None`` for all cores).

    The calling thread is one of them. If it only waited, it would take a core and the GIL from
    the others for each result. joblib polls every 10 ms, which is a pass over a million rows.
    """
    n_threads = count_threads(n_jobs) if len(works) > 1 else 1
    if n_threads == 1:
        yield from (work() for work in works)
        return
    waiting = deque(enumerate(works))
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}
    news: SimpleQueue[None] = SimpleQueue()

    def do_next() -> bool:
        try:
            position, work = waiting.popleft()
        except IndexError:
            return False
        try:
            results[position] = work()
        except BaseException as error:  # raised in its turn, so the earliest error is reported
            waiting.clear()
            errors[position] = error
        return True

    def help_out(caller: Thread) -> None:
        with reporting_as(caller):
            while do_next():
                news.put(None)

    pool, n_helpers = _pool(max(n_threads, _CORES)), min(n_threads, len(works)) - 1
    helpers = [pool.submit(help_out, current_thread()) for _ in range(n_helpers)]
    try:
        for position in range(len(works)):
            while position not in results:
                if position in errors:
                    raise errors.pop(position)
                if not do_next():
                    news.get()
            yield results.pop(position)
    finally:
        waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def count_threads(n_jobs: int | None) -> int:
    """Worth keeping over many passes: counting the usable cores reads files, for 0.2 ms."""
    return int(effective_n_jobs(n_jobs or -1))


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    """Threads start as they are needed, and are kept: a new one costs a pass 0.5 ms."""
    return ThreadPoolExecutor(size, "evframe")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
