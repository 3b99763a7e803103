"""What every benchmark measures with, and reports in."""

from __future__ import annotations

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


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


def best_times(*works: Callable[[], Any], repeats: int = 5, warm: bool = True) -> list[float]:
    """The least time of each work. They take turns, so that a busy machine slows them alike."""
    for work in works if warm else ():
        work()
    times = [[_time(work) for work in works] for _ in range(repeats)]
    return np.min(times, axis=0).tolist()


def cost(work: str, ours: float, baseline: float, at_most: float | None = None) -> Figure:
    """Our time as a multiple of the baseline's."""
    return Figure(work, ours / baseline, at_most=at_most, unit="x", detail=_both(ours, baseline))


def speedup(work: str, ours: float, peer: float, at_least: float | None = None) -> Figure:
    """How many times faster than the peer."""
    detail = _both(ours, peer)
    return Figure(work, peer / ours, at_least=at_least, unit="x faster", detail=detail)


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak: int
    """The process's largest resident size, in bytes."""
    added: int
    """How far the work raised it."""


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


def _both(ours: float, theirs: float) -> str:
    return f"{seconds(ours)} against {seconds(theirs)}"


def _time(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _usage(prepare: Callable[..., Callable[[], Any]], arguments: tuple[Any, ...]) -> Usage:
    work = prepare(*arguments)
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before = _status("VmRSS")
    elapsed = _time(work)
    return Usage(elapsed, _status("VmHWM"), _status("VmHWM") - before)


def _status(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))
