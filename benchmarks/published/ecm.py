"""ECM on the data sets of Masson and Denoeux (2008), and of Antoine's talk (2023)."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import zscore
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Figure, read_data
from evframe_ecm import ECM


def measure(data: Path) -> Iterator[Figure]:
    X, y = read_data(data, "fourclass")
    worst = min(_ari(ECM(4, random_state=seed), zscore(X), y) for seed in range(20))
    yield Figure("ECM, fourclass: worst ARI of 20 seeds", worst, at_least=0.70)

    X, y = read_data(data, "s2")
    for sets in ("auto", "pairs"):
        ari = _ari(ECM(15, focal_sets=sets, random_state=0), zscore(X), y)
        yield Figure(f"ECM, s2, 15 clusters, focal sets {sets!r}: ARI", ari)

    X, _ = read_data(data, "butterfly")
    right = [_reads_butterfly(rows, seed) for rows in (X, zscore(X)) for seed in range(200)]
    work = (
        "ECM, butterfly, raw and scaled: share of 200 seeds with the outlier and the middle right"
    )
    yield Figure(work, float(np.mean(right)), at_least=1)

    X, y = load_iris(return_X_y=True)
    ari = _ari(ECM(3, metric="adaptive", delta=1000**0.5, random_state=0), X, y)
    yield Figure(
        "ECM, Iris, adaptive: ARI", ari, at_least=0.64, at_most=0.70, detail="published 0.67"
    )


def _ari(ecm: ECM, X: Any, y: Any) -> float:
    return adjusted_rand_score(y, ecm.fit_predict(X))


def _reads_butterfly(X: Any, seed: int) -> bool:
    partition = ECM(2, random_state=seed).fit(X).partition_
    outliers = np.flatnonzero(partition.status() == "outlier").tolist()
    middle = partition.focal_sets[partition.masses[5].argmax()]
    return outliers == [len(X) - 1] and middle == partition.frame.omega
