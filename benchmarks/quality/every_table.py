"""Every method on every table, with no option but the target: an answer, or a clear refusal."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure
from evframe import InputError
from evframe.files import read_table
from evframe.plugin import discover
from evframe.runs import classify, cluster

TARGETS = {
    "churn": "Churn",
    "heart": "heart_disease_status",
    "mall": "Gender",
    "wholesale": "Channel",
}


def measure(data: Path) -> Iterator[Figure]:
    paths = sorted([*(data / "tables").glob("*.csv"), *(data / "everyday").glob("*.csv")])
    runs, refused, crashed = 0, [], []
    for path in paths:
        table, target = read_table(path), TARGETS.get(path.stem, "class")
        for name, algorithm in discover().algorithms.items():
            job = {"clustering": cluster, "classification": classify}.get(algorithm.task)
            try:
                if job:
                    runs += 1
                    job(table, target=target, method=name).to_pandas()
            except Exception as error:
                (refused if isinstance(error, InputError) else crashed).append(
                    f"{name} on {path.stem}"
                )
                print(f"{name} on {path.stem}: {error!r}", file=sys.stderr)
    work = f"Each method on each of {len(paths)} tables ({runs} jobs)"
    yield Figure(f"{work}: failures", len(crashed), at_most=0, detail=", ".join(crashed))
    yield Figure(f"{work}: refusals", len(refused), detail=", ".join(refused))
