"""How CECM grows with the rows and their pairs."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.datasets import make_blobs

from benchmarks.harness import Figure, growth
from evframe_cecm import CECM


def linked_blobs(n_rows: int) -> tuple[Any, dict[str, Any]]:
    """Four clusters, and a true pair for every ten rows."""
    X, y = make_blobs(n_rows, 8, centers=4, cluster_std=3, random_state=0)
    pairs = np.random.default_rng(0).integers(n_rows, size=(n_rows // 10, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    alike = y[pairs[:, 0]] == y[pairs[:, 1]]
    return X, {"must_link": pairs[alike], "cannot_link": pairs[~alike]}


def prepare(n_rows: int) -> Callable[[], Any]:
    model, (few, their_pairs) = CECM(4, random_state=0), linked_blobs(20_000)
    model.fit(few, **their_pairs)
    X, pairs = linked_blobs(n_rows)
    return lambda: model.fit(X, **pairs)


def measure() -> Iterator[Figure]:
    yield growth("CECM, 8 columns, a pair for every ten rows", prepare, 20_000)
