"""What labels add to the cost of ECM, and the exact solver beside the heuristic one."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import zscore
from sklearn.datasets import load_wine

from benchmarks.harness import Figure, cost, take_turns
from benchmarks.speed._c_means import (
    blobs,
    fixed_start,
    iteration_times,
    some_labels,
    whole_fit_on_two_threads,
)
from evframe_ecm import ECM
from evframe_secm import SECM


def measure() -> Iterator[Figure]:
    X, groups = blobs(200_000)
    labels = some_labels(groups)

    def secm(max_iter: int, **settings: Any) -> SECM:
        model = SECM(**fixed_start(X, max_iter), delta=20, gamma=30, **settings)
        return model.fit(X, labels=labels)

    plain, exact, heuristic = iteration_times(
        lambda max_iter: ECM(**fixed_start(X, max_iter), delta=20, n_jobs=2).fit(X),
        partial(secm, n_jobs=2),
        partial(secm, n_jobs=2, solver="heuristic"),
        extra=40,
        repeats=15,
    )
    work = "SECM iteration, 200,000 x 8, 10% labelled"
    yield cost(f"{work}, against ECM's", exact, plain, 2)
    yield cost(f"{work}, exact against heuristic", exact, heuristic, 1.5)
    yield whole_fit_on_two_threads(
        "SECM, 200,000 x 8", lambda k: SECM(4, random_state=0, n_jobs=k).fit(X, labels=labels)
    )

    wine, cultivars = load_wine(return_X_y=True)
    wine = zscore(wine, ddof=1)
    known = np.where(np.arange(len(wine)) % 10 < 3, cultivars, np.nan)
    models = [
        SECM(gamma=8 / 0.3, delta=1000**0.5, solver=solver, random_state=0)
        for solver in ("exact", "heuristic")
    ]
    exact, heuristic = take_turns(*(partial(m.fit, wine, labels=known) for m in models), repeats=10)
    yield cost("SECM fit, Wine, 30% labelled, exact against heuristic", exact, heuristic, 1.5)
