"""The evidential mixture on simulated tables, where the true model is known."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax
from scipy.stats import multivariate_normal, multivariate_t

from benchmarks.harness import Figure
from evframe import EvframeWarning
from evframe.learning import muted
from evframe_mixture import EvidentialMixture

RISK, SEEDS, ROWS = 0.05, range(10), 1000
WEIGHTS = np.array([0.45, 0.33, 0.22])
MIXTURES: dict[str, dict[str, Any]] = {
    "mixed columns": {"n_categorical": 4, "gap": 2.4},
    "correlated columns": {"correlation": 0.8},
    "heavy tails": {"dof": 3},
    "30% blanks": {"n_categorical": 4, "correlation": 0.5, "blanks": 0.3},
}


def simulate(
    seed: int,
    *,
    n_categorical: int = 0,
    correlation: float = 0,
    dof: float | None = None,
    blanks: float = 0,
    gap: float = 3.2,
) -> tuple[pd.DataFrame, Any, Any]:
    """A table, its true clusters, and the true model's probabilities of them.

    In the six columns of numbers, the three centres are ``gap`` Mahalanobis units apart.
    """
    rng, d, c = np.random.default_rng(seed), 6, len(WEIGHTS)
    truth = rng.choice(c, ROWS, p=WEIGHTS)
    scatter = correlation ** np.abs(np.subtract.outer(range(d), range(d)))
    root = np.linalg.cholesky(scatter)
    means = gap / np.sqrt(2) * np.linalg.qr(rng.normal(size=(d, c)))[0].T @ root.T
    stretch = 1 if dof is None else np.sqrt(dof / rng.chisquare(dof, (ROWS, 1)))
    X = means[truth] + stretch * rng.normal(size=(ROWS, d)) @ root.T
    seen = rng.random((ROWS, d)) >= blanks
    logs = np.tile(np.log(WEIGHTS), (ROWS, 1))
    for pattern in np.unique(seen[seen.any(axis=1)], axis=0):
        rows, block = (seen == pattern).all(axis=1), scatter[pattern][:, pattern]
        for k, mean in enumerate(means[:, pattern]):
            law = multivariate_t(mean, block, dof) if dof else multivariate_normal(mean, block)
            logs[rows, k] += law.logpdf(X[rows][:, pattern])
    table = pd.DataFrame(np.where(seen, X, np.nan)).add_prefix("x")
    for j in range(n_categorical):
        shares = rng.dirichlet([2, 2, 2], c)
        codes = (rng.random((ROWS, 1)) > shares.cumsum(axis=1)[truth]).sum(axis=1)
        there = rng.random(ROWS) >= blanks
        table[f"q{j}"] = pd.Categorical.from_codes(np.where(there, codes, -1), ["u", "v", "w"])
        logs += np.log(shares.T[codes]) * there[:, None]
    return table, truth, softmax(logs, axis=1)


def without_groups(seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    n, d = (200, 500, 2000)[seed % 3], (2, 3, 5, 10)[seed % 4]
    return {
        "one Gaussian": rng.normal(size=(n, d)) @ rng.normal(size=(d, d)),
        "a uniform cube": rng.random((n, d)),
        "independent categories": rng.choice(["u", "v", "w"], (n, d + 2), p=[0.5, 0.3, 0.2]),
    }


def certain(probabilities: Any) -> Any:
    """The most confident rows whose estimated error is within the risk, as in a job."""
    confidence = probabilities.max(axis=1)
    order = np.argsort(-confidence)
    within = np.cumsum(1 - confidence[order]) <= RISK * np.arange(1, len(order) + 1)
    return order[within & (confidence[order] >= 0.7)]


def measure(data: Path) -> Iterator[Figure]:
    for name, options in MIXTURES.items():
        wrong = ours = best = found = 0
        for seed in SEEDS:
            table, truth, ideal = simulate(seed, **options)
            fitted = EvidentialMixture(3, random_state=seed).fit(table)
            kept = np.flatnonzero(fitted.partition_.status("largest_mass") != "outlier")
            rows = kept[certain(fitted.partition_[kept].pignistic())]
            overlap = np.eye(3)[fitted.labels_].T @ np.eye(3)[truth]
            matched = linear_sum_assignment(overlap, maximize=True)[1][fitted.labels_]
            wrong += int((matched != truth)[rows].sum())
            ours, best = ours + len(rows), best + len(certain(ideal))
            found += _count(table, seed) == 3
        yield Figure(f"Mixture, {name}: error of certain rows", wrong / ours, at_most=0.07)
        work = f"Mixture, {name}: certain rows, against the true model's"
        yield Figure(work, ours / best, at_least=0.8, detail=f"{ours:,} against {best:,}")
        yield Figure(f"Mixture, {name}: seeds of ten that find the 3 clusters", found)
    for name in without_groups(0):
        ones = sum(_count(without_groups(seed)[name], seed) == 1 for seed in SEEDS)
        yield Figure(f"Mixture, {name}: seeds of ten that find 1 cluster", ones, at_least=9)


def _count(table: Any, seed: int) -> int:
    with muted(EvframeWarning):
        return EvidentialMixture(random_state=seed).fit(table).n_clusters_
