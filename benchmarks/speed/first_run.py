"""What compiling adds to the first run of each method and job after installing."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, cost, elapsed
from benchmarks.mixed import crowd, mixed_table
from evframe.plugin import discover


def first_and_second(line: str, path: Path) -> tuple[float, float]:
    command = [sys.executable, "-m", "evframe", *line.split(), str(path)]
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"NUMBA_CACHE_DIR": cache}
        run = partial(subprocess.run, command, env=variables, check=True, capture_output=True)
        return elapsed(run), elapsed(run)


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        numbers, mixed, sheet = (Path(folder, f"{name}.csv") for name in "abc")
        mixed_table(400).filter(["x3", "x4", "x5", "x6", "group"]).dropna()[:300].to_csv(
            numbers, index=False
        )
        mixed_table(300).to_csv(mixed, index=False)
        crowd(1500).to_csv(sheet, index=False)
        targets = {"clustering": "group", "classification": "group", "regression": "x6"}
        methods = (each for each in discover().algorithms.values() if each.task in targets)
        lines = {f"run {each.name} --target {targets[each.task]}": numbers for each in methods}
        lines |= {"cluster --target group": mixed, "classify --target group": mixed, "fuse": sheet}
        lines["regress --target x6"] = mixed
        for line, path in lines.items():
            first, second = np.transpose([first_and_second(line, path) for _ in range(3)])
            work = f"First `evframe {line.partition(' --')[0]}` on 300 rows, against the second"
            yield cost(work, first, second, 1.5)
