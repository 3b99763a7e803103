"""How the time and memory of ECM grow with the rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.harness import Figure, growth
from benchmarks.speed._c_means import blobs, fixed_start
from evframe_ecm import ECM


def measure() -> Iterator[Figure]:
    yield growth("ECM, 20 iterations", prepare, 200_000, at_most=12)


def prepare(n_rows: int) -> Callable[[], Any]:
    X, _ = blobs(n_rows)
    model = ECM(**fixed_start(X, 20)).fit(X[:100_000])
    return lambda: model.fit(X)
