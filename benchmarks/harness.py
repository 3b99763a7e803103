"""What every benchmark measures with, and reports in."""

from __future__ import annotations

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

Times: TypeAlias = Any
"""The seconds of each turn, or of a single one."""


@dataclass(frozen=True)
class Figure:
    """One line of the table. Without bounds it is only reported."""

    work: str
    value: float
    _: KW_ONLY
    at_most: float | None = None
    at_least: float | None = None
    unit: str = ""
    detail: str = ""
    """The raw times behind a ratio, or the published value."""

    @property
    def missed(self) -> bool:
        low = self.at_least is not None and not self.value >= self.at_least
        return low or (self.at_most is not None and not self.value <= self.at_most)

    @property
    def target(self) -> str:
        if self.at_least is not None and self.at_most is not None:
            return f"{self.at_least:.4g} to {self.at_most:.4g}"
        if self.at_least is not None:
            return f"at least {self.at_least:.4g}"
        return "" if self.at_most is None else f"at most {self.at_most:.4g}"


def elapsed(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def take_turns(*works: Callable[[], Any], repeats: int = 5, warm: bool = True) -> list[Times]:
    """The times of each work. They take turns, so that a busy machine slows them alike."""
    for work in works if warm else ():
        work()
    return list(np.transpose([[elapsed(work) for work in works] for _ in range(repeats)]))


def cost(work: str, ours: Times, baseline: Times, at_most: float | None = None) -> Figure:
    """Our time as a multiple of the baseline's."""
    detail = _both(ours, baseline)
    return Figure(work, _ratio(ours, baseline), at_most=at_most, unit="x", detail=detail)


def speedup(work: str, ours: Times, peer: Times, at_least: float | None = None) -> Figure:
    """How many times faster than the peer."""
    detail = _both(ours, peer)
    return Figure(work, _ratio(peer, ours), at_least=at_least, unit="x faster", detail=detail)


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak: int
    """The process's largest resident size, in bytes."""
    added: int
    """How far the work raised it."""
    processor: float
    """In seconds. Other work on the machine hardly changes it."""


def usage(prepare: Callable[..., Callable[[], Any]], *arguments: Any) -> Usage:
    """Time and memory of ``prepare(*arguments)()`` in a fresh process. It needs Linux.

    ``prepare`` is a module-level function that builds the input, warms up, and returns the work.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_usage, prepare, arguments).result()


def growth(
    work: str, prepare: Callable[[int], Callable[[], Any]], rows: int, at_most: float | None = None
) -> Figure:
    """The time at ten times ``rows`` as a multiple of the time at ``rows``, with the memory."""
    small, large = usage(prepare, rows), usage(prepare, 10 * rows)
    detail = (
        f"{seconds(small.seconds)} to {seconds(large.seconds)}; "
        f"{small.added / 1e6:,.0f} MB to {large.added / 1e6:,.0f} MB"
    )
    name = f"{work}, {rows:,} to {10 * rows:,} rows"
    return Figure(name, large.seconds / small.seconds, at_most=at_most, unit="x", detail=detail)


def read_data(folder: Path, name: str) -> tuple[Any, Any]:
    """The features of a public data set, and its ``label`` column or ``None``."""
    table = pd.read_csv(folder / f"{name}.csv")
    labels = table.pop("label").to_numpy() if "label" in table else None
    return table.to_numpy(dtype=float), labels


def write_numbers(path: Path, n_rows: int, n_columns: int) -> Path:
    """A clean CSV file of four groups of rows."""
    rng = np.random.default_rng(0)
    centers = rng.uniform(-8, 8, (4, n_columns))
    X = centers[rng.integers(4, size=n_rows)] + rng.normal(size=(n_rows, n_columns))
    header = ",".join(f"x{k}" for k in range(n_columns))
    np.savetxt(path, X, "%.6f", ",", header=header, comments="")
    return path


def seconds(value: float) -> str:
    scale, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{value * scale:.3g} {unit}"


def _ratio(above: Times, below: Times) -> float:
    """The median over the turns.

    Least times would mislead. A shared core runs at one of two speeds, by what its other hardware
    thread is doing, and a short work on one core meets the higher speed far more often than a
    long one does, or one that needs it on two cores at once.
    """
    if np.shape(above) != np.shape(below):
        above, below = np.median(above), np.median(below)
    return float(np.median(above / below))


def _both(ours: Times, theirs: Times) -> str:
    return f"{seconds(float(np.median(ours)))} against {seconds(float(np.median(theirs)))}"


def _usage(prepare: Callable[..., Callable[[], Any]], arguments: tuple[Any, ...]) -> Usage:
    work = prepare(*arguments)
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before, start = _status("VmRSS"), time.process_time()
    taken = elapsed(work)
    return Usage(taken, _status("VmHWM"), _status("VmHWM") - before, time.process_time() - start)


def _status(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))
