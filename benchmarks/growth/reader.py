"""How reading a clean CSV file grows with its rows."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import Figure, cost, usage, write_numbers
from evframe.files import read_table


def _reading(path: Path) -> Callable[[], Any]:
    read_table(path.with_name("warm.csv"))
    return partial(read_table, path)


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        write_numbers(Path(folder, "warm.csv"), 5000, 10)
        paths = (write_numbers(Path(folder, f"{n}.csv"), n, 10) for n in (100_000, 1_000_000))
        small, large = (usage(_reading, path) for path in paths)
    work = "Reading 10 columns, 100,000 to 1,000,000 rows"
    yield cost(f"{work}: time", large.seconds, small.seconds, 12)
    detail = f"{large.added / 1e6:,.0f} MB against {small.added / 1e6:,.0f} MB"
    yield Figure(f"{work}: memory", large.added / small.added, at_most=12, unit="x", detail=detail)
