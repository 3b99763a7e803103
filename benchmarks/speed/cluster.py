"""``cluster`` with many clusters: five times as many should take five times as long."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd
from sklearn.datasets import make_blobs

from benchmarks.harness import Figure, cost, take_turns
from evframe import EvframeWarning
from evframe.learning import muted
from evframe.runs import cluster


def measure() -> Iterator[Figure]:
    table = pd.DataFrame(make_blobs(5000, 8, centers=500, random_state=0)[0]).add_prefix("x")
    with muted(EvframeWarning):
        cluster(table[:200], 2)
        jobs = (partial(cluster, table, count) for count in (500, 100))
        times = take_turns(*jobs, repeats=2, warm=False)
    yield cost("cluster, 5,000 x 8: 500 clusters against 100", *times, at_most=6)
