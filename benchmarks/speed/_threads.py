"""The gain from a second thread, where both cores are free.

The cores of a virtual machine may share hardware from one moment to the next. So a control that
needs no coordination at all is timed around each work, and says whether there were two cores.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from benchmarks.harness import Figure, elapsed, seconds
from evframe.learning import listen_to_progress

TARGET = 1.6
FREE_GAINS = (1.8, 2.2)
"""The control's gain where both cores are free: 2, give or take a tenth."""
ENOUGH_TURNS = 21
LEAST_TURNS = 5
MOST_SECONDS = 90

_MATRIX = np.random.default_rng(0).random((420, 420))


def two_threads(
    name: str, work: Callable[[int], Any], clock: Callable[[Callable[[], Any]], float] = elapsed
) -> Figure:
    """``work(2)`` against ``work(1)``: the median of the free turns, or of all if they are few."""
    work(2)
    pools, turns, deadline = ThreadpoolController(), [], time.monotonic() + MOST_SECONDS
    with ThreadPoolExecutor(1) as other:

        def control(n_threads: int) -> float:
            with pools.limit(limits=1):
                beside = [other.submit(elapsed, _products) for _ in range(n_threads - 1)]
                return max(elapsed(_products), *(each.result() for each in beside), 0)

        def timed(n_threads: int) -> tuple[float, float]:
            before, taken = control(n_threads), clock(lambda: work(n_threads))
            return taken, before + control(n_threads)

        while sum(free for *_, free in turns) < ENOUGH_TURNS and time.monotonic() < deadline:
            (one, alone), (two, together) = timed(1), timed(2)
            turns.append((one, two, FREE_GAINS[0] <= 2 * alone / together <= FREE_GAINS[1]))

    one, two, free = map(np.array, zip(*turns, strict=True))
    counted = free if free.sum() >= LEAST_TURNS else np.ones_like(free)
    detail = (
        f"{seconds(np.median(two[counted]))} against {seconds(np.median(one[counted]))}; "
        f"{free.sum()} of {len(free)} turns free; all turns {np.median(one / two):.2f} x"
    )
    gain = float(np.median((one / two)[counted]))
    name = f"{name}, two threads against one"
    return Figure(name, gain, at_least=TARGET, unit="x faster", detail=detail)


def per_iteration(fit: Callable[[], Any]) -> float:
    """A clock for the mean time between a fit's reports of its objective."""
    reports: list[float] = []

    def note(iteration: int, objective: float | None) -> None:
        if objective is not None:
            reports.append(time.perf_counter())

    with listen_to_progress(note):
        fit()
    return float(np.diff(reports).mean())


def _products() -> None:
    for _ in range(3):
        _MATRIX @ _MATRIX
