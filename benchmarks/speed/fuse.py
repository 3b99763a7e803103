"""The job ``fuse``, beside the same run with one plain fit on unordered labels."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Figure, cost, take_turns
from benchmarks.quality.fuse import PLAIN
from benchmarks.speed.sources import crowd
from evframe.files import as_table
from evframe.runs import fuse


def measure() -> Iterator[Figure]:
    for n_answers, n_sources, at_most in ((10_000, 50, 1.5), (1_000_000, 2000, 3)):
        for uneven in (True, False):
            sheet = crowd(n_answers, n_sources, 5, uneven)
            job = partial(fuse, as_table(sheet))
            times = take_turns(job, partial(job, **PLAIN), repeats=3, warm=n_answers < 100_000)
            name = f"{n_answers:,} answers, {n_sources:,} {'uneven' if uneven else 'even'} sources"
            yield cost(f"fuse, {name}, against the plain fit", *times, at_most)
    rng = np.random.default_rng(0)
    truth = rng.normal(3, 1, len(sheet))[sheet["task"]]
    seen = truth + rng.normal(0, 0.4, n_sources)[sheet["worker"]] + rng.normal(0, 0.5, len(sheet))
    for kind, said in (("grades", seen.clip(1, 5).round()), ("marks", (15 * seen).round())):
        scaled = partial(fuse, as_table(sheet.assign(label=said)))
        times = take_turns(scaled, partial(job, **PLAIN), repeats=3, warm=False)
        yield cost(f"fuse, 1,000,000 {kind}, against the plain fit on as many labels", *times, 3)
