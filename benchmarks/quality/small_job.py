"""``evframe cluster`` on a small real table, beside importing the usual tools."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Figure, cost, take_turns


def measure(data: Path) -> Iterator[Figure]:
    path = str(data / "everyday" / "mall.csv")
    commands = (["-m", "evframe", "cluster", path], ["-c", "import pandas, sklearn.cluster"])
    with tempfile.TemporaryDirectory() as folder:
        # Both run from compiled bytecode, as after an installation.
        settings = {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        run = partial(subprocess.run, check=True, capture_output=True, env=os.environ | settings)
        times = take_turns(*(partial(run, [sys.executable, *command]) for command in commands))
    work = "`evframe cluster mall.csv`, whole process, against importing pandas and sklearn.cluster"
    yield cost(work, *times, at_most=1.4)
