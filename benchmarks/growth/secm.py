"""How the time and memory of SECM grow with the rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.harness import Figure, growth
from benchmarks.speed._c_means import blobs, fixed_start, some_labels
from evframe_secm import SECM


def measure() -> Iterator[Figure]:
    yield growth("SECM, 20 iterations", prepare, 200_000, at_most=12)


def prepare(n_rows: int) -> Callable[[], Any]:
    X, groups = blobs(n_rows)
    model, labels = SECM(**fixed_start(X, 20)), some_labels(groups)
    model.fit(X[:100_000], labels=labels[:100_000])
    return lambda: model.fit(X, labels=labels)
