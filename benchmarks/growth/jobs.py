"""Each job from a file to a written result, at 100,000 rows and at ten times that."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Figure, seconds, usage
from benchmarks.mixed import crowd, mixed_table
from evframe.files import write_table
from evframe.runs import classify, cluster, fuse, write_result

JOBS = {
    "cluster": (mixed_table, partial(cluster, ignore="group")),
    "classify": (mixed_table, partial(classify, target="group")),
    "fuse": (crowd, fuse),
}


def measure() -> Iterator[Figure]:
    for name, (make, _) in JOBS.items():
        with tempfile.TemporaryDirectory() as folder:
            for n_rows in (1000, 100_000, 1_000_000):
                write_table(Path(folder, f"{n_rows}.csv"), make(n_rows))
            small, large = (usage(_prepare, name, Path(folder), n) for n in (100_000, 1_000_000))
        work = f"{name}, file to result, 100,000 to 1,000,000 rows"
        times = f"{seconds(small.seconds)} to {seconds(large.seconds)}"
        yield Figure(
            f"{work}: time", large.seconds / small.seconds, at_most=12, unit="x", detail=times
        )
        sizes = f"{small.peak / 1e6:,.0f} MB to {large.peak / 1e6:,.0f} MB at the peak"
        yield Figure(f"{work}: memory", large.peak / small.peak, at_most=12, unit="x", detail=sizes)


def _prepare(name: str, folder: Path, n_rows: int) -> Callable[[], None]:
    def work(n_rows: int) -> None:
        result = JOBS[name][1](folder / f"{n_rows}.csv")
        write_result(folder / "result.csv", result.table, result)

    work(1000)
    return partial(work, n_rows)
