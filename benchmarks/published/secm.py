"""SECM against the tables of Antoine's talk (2023), and at its defaults."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import zscore
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Figure, read_data
from evframe import EvframeWarning
from evframe_secm import SECM

DRAWS = 20
IRIS = {  # (r, share of wrong labels): the published ARI with 10, 20 and 30% labelled
    (1, 0.0): (0.82, 0.90, 0.92),
    (0, 0.0): (0.77, 0.86, 0.89),
    (1, 0.2): (0.51, 0.58, 0.59),
    (0, 0.2): (0.62, 0.61, 0.58),
}


def measure(data: Path) -> Iterator[Figure]:
    iris, (wine, cultivars) = load_iris(return_X_y=True), load_wine(return_X_y=True)
    wine = zscore(wine, ddof=1)
    for (r, wrong), cells in IRIS.items():
        for share, published in zip((0.1, 0.2, 0.3), cells, strict=True):
            settings = {**_as_published(share), "r": r, "solver": "heuristic", "metric": "adaptive"}
            work = f"SECM, Iris, {share:.0%} {'noisy' if wrong else 'clean'} labels, r = {r}: ARI"
            yield _beside(work, _study(*iris, share, wrong, settings)[0], published, not wrong)
    for solver, published in ("heuristic", 236.3), ("exact", 232.7):
        ari, objective = _study(wine, cultivars, 0.3, 0, {**_as_published(0.3), "solver": solver})
        work = f"SECM, Wine, 30% labels, {solver}"
        yield _beside(f"{work}: ARI", ari, 0.92, True)
        scaled = 1000 * objective / (2**4 * len(wine))
        yield _beside(f"{work}: 1000 J / (16 n)", scaled, published, False)

    adaptive = {"metric": "adaptive"}
    work = "SECM at its defaults, adaptive, 30% labels"
    yield Figure(f"{work}, Iris: ARI", _study(*iris, 0.3, 0, adaptive)[0], at_least=0.90)
    noisy = _study(*iris, 0.3, 0.2, adaptive)[0]
    yield Figure(f"{work}, Iris, a fifth wrong: ARI", noisy, at_least=0.75, detail="published 0.59")
    column, diagnoses = read_data(data, "vertebral_column")
    with warnings.catch_warnings(action="ignore", category=EvframeWarning):  # a collinear column
        classes = np.unique(diagnoses, return_inverse=True)[1]
        ari = _study(zscore(column), classes, 0.3, 0, adaptive)[0]
    yield Figure(f"{work}, Column: ARI", ari, at_least=0.55)

    for name, (X, y), settings in ("Iris", iris, adaptive), ("Wine", (wine, cultivars), {}):
        settings = {**settings, "n_init": 2}
        ranked = np.mean([_ranked(X, y, settings, seed) for seed in range(DRAWS)])
        random = _study(X, y, 15 / len(y), 0, settings)[0]
        work = f"SECM, {name}, 15 labels by its ranking less 15 at random: ARI"
        yield Figure(work, ranked - random, at_least=0, detail=f"{ranked:.3f} against {random:.3f}")


def _as_published(share: float) -> dict[str, Any]:
    return {"gamma": 2**3 / share, "delta": 1000**0.5, "focal_sets": "full", "n_init": 2}


def _beside(work: str, value: float, published: float, bounded: bool) -> Figure:
    low, high = (published - 0.03, published + 0.03) if bounded else (None, None)
    return Figure(work, value, at_least=low, at_most=high, detail=f"published {published}")


def _study(X: Any, y: Any, share: float, wrong: float, settings: dict[str, Any]) -> Any:
    """The mean ARI over all rows, and the mean objective, over random draws of labels."""
    results = []
    for seed in range(DRAWS):
        rng = np.random.default_rng(seed)
        rows = rng.choice(len(y), round(share * len(y)), replace=False)
        labels = np.full(len(y), np.nan)
        labels[rows] = y[rows]
        spoilt = rows[: round(wrong * len(rows))]
        labels[spoilt] = (y[spoilt] + rng.integers(1, 3, len(spoilt))) % 3
        secm = SECM(3, random_state=seed, **settings).fit(X, labels=labels)
        results.append((adjusted_rand_score(y, secm.labels_), secm.objective_))
    return np.mean(results, axis=0)


def _ranked(X: Any, y: Any, settings: dict[str, Any], seed: int) -> float:
    """Label three random rows, then four times the three that SECM asks for."""
    rng, labels = np.random.default_rng(seed), np.full(len(y), np.nan)
    rows = rng.choice(len(y), 3, replace=False)
    for _ in range(5):
        labels[rows] = y[rows]
        secm = SECM(3, random_state=seed, **settings).fit(X, labels=labels)
        rows = secm.rows_to_label(3)
    return adjusted_rand_score(y, secm.labels_)
