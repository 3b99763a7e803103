"""What compiling adds to the first run of each clusterer after installing."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, cost, elapsed, write_numbers

METHODS = ("ecm", "secm", "cecm", "fcm", "evclus", "eknnclus", "bootstrap")


def first_and_second(method: str, path: Path) -> tuple[float, float]:
    command = [sys.executable, "-m", "evframe", "run", method, str(path)]
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"NUMBA_CACHE_DIR": cache}
        run = partial(subprocess.run, command, env=variables, check=True, capture_output=True)
        return elapsed(run), elapsed(run)


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = write_numbers(Path(folder, "small.csv"), 300, 4)
        for method in METHODS:
            first, second = np.transpose([first_and_second(method, path) for _ in range(3)])
            work = f"First `evframe run {method}` on 300 rows, whole process, against the second"
            yield cost(work, first, second, 1.5)
