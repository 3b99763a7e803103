"""The table reader beside ``pandas.read_csv``, and how soon it refuses a file past its limits."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.harness import Figure, cost, elapsed, take_turns, write_numbers
from evframe import TooLargeError
from evframe.files import read_table


def _refused(path: Path) -> None:
    try:
        read_table(path)
    except TooLargeError:
        return
    raise AssertionError("The file was not refused.")


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = write_numbers(Path(folder, "clean.csv"), 1_000_000, 10)
        times = take_turns(lambda: read_table(path), lambda: pd.read_csv(path), repeats=9)
        yield cost("Reading 1,000,000 x 10 numbers: pandas.read_csv", *times, 2)
        with path.open("wb") as file:
            file.write(b"1,2,3\n" * 200_000)
            file.truncate(10**9)
        taken = elapsed(lambda: _refused(path))
        yield Figure("Refusing a file of 500 million cells", taken, at_most=2, unit="s")
