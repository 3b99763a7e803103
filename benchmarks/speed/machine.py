"""What two threads can gain here at all, to read the other two-thread figures against."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Figure, take_turns, two_threads


def _spread(work: Callable[[Any], Any], parts: Any, n_threads: int) -> None:
    with ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(work, parts))


def measure() -> Iterator[Figure]:
    table = np.random.default_rng(0).random((32, 1_000_000))
    works = {"sorting, which needs the processor": np.sort, "summing, which needs memory": np.sum}
    for name, work in works.items():
        times = take_turns(*(partial(_spread, work, table, n) for n in (2, 1)), repeats=15)
        yield two_threads(f"NumPy alone, {name}", *times, None)
