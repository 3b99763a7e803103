"""A whole small run of the command, beside the least script that clusters the same file."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Figure, cost, take_turns, write_numbers

_K_MEANS = """
import sys, pandas, sklearn.cluster
sklearn.cluster.KMeans(4, random_state=0).fit(pandas.read_csv(sys.argv[1]))
"""


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = str(write_numbers(Path(folder, "small.csv"), 400, 2))
        commands = (
            ["-m", "evframe", "run", "ecm", path, "-p", "n_clusters=4"],
            ["-c", _K_MEANS, path],
        )
        run = partial(subprocess.run, check=True, capture_output=True)
        times = take_turns(*(partial(run, [sys.executable, *command]) for command in commands))
    yield cost("`evframe run ecm` on 400 rows, whole process: pandas and KMeans", *times, 1.5)
