"""Whether ``cluster``'s groups come back on another sample, and its ranges hold the true chance."""

from __future__ import annotations

import time
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Figure
from benchmarks.quality._tables import print_lines, tables
from benchmarks.quality.mixture import MIXTURES, simulate
from evframe import EvframeWarning
from evframe.learning import muted
from evframe.runs import cluster, predict

SURVEY_SEGMENTS = 3
OTHER_SEEDS = (10, 11, 12)
"""One other fit is too few: whether a large table gets another count then decides the figure."""
SIZES = (200, 1000)
_IN_DOUBT = 0.95
"""Above this true chance, a range is easy to get right."""


def measure(data: Path) -> Iterator[Figure]:
    survey = pd.read_csv(data / "office" / "survey.csv")
    with muted(EvframeWarning):
        cluster(survey[:50], 2)  # so that no timing includes the imports
        yield from moving_rows(data, survey)
        yield from survey_segments(survey)
        yield from ranges()


def moving_rows(data: Path, survey: pd.DataFrame) -> Iterator[Figure]:
    known = {name: (table, table.pop("class")) for name, table in tables(data, clustering=True)}
    for case, is_given in (("c given", True), ("c not given", False)):
        found = {
            name: _line(X, truth.nunique() if is_given else None, truth)
            for name, (X, truth) in known.items()
        }
        found["survey"] = _line(survey, SURVEY_SEGMENTS if is_given else None)
        print_lines(f"Rows that move, {case}", lines := pd.DataFrame(found).T)
        total, shares = lines.sum(), lines["moved"] / lines["certain"]
        yield Figure(
            f"cluster, 30 tables and survey, {case}: certain rows that other fits put elsewhere",
            total["moved"] / total["certain"],
            at_most=0.05,
            detail=f"over 5% on {(shares > 0.05).sum()} tables; at worst {shares.max():.2f}, on "
            f"{shares.idxmax()}; mean ARI {lines['ARI'].mean():.3f}",
        )
        yield Figure("The same: rows certain", total["certain"] / total["rows"], at_least=0.5)
        yield Figure(
            "The same: processor time, against the job with `n_resamples=0`",
            total["seconds"] / total["plain seconds"],
            at_most=1.5,
            unit="x",
            detail=f"at worst {(lines['seconds'] / lines['plain seconds']).max():.1f} x; "
            f"its mean ARI is {lines['plain ARI'].mean():.3f}",
        )


def _line(X: pd.DataFrame, count: int | None, truth: Any = None) -> dict[str, float]:
    """Clusters are matched one to one, so rows move when a cluster splits or merges too."""
    (ours, seconds), (plain, plain_seconds) = _timed(X, count), _timed(X, count, n_resamples=0)
    others = [_labels_from_four_fifths(X, count, seed) for seed in OTHER_SEEDS]
    moves = [_partners(ours.labels, theirs)[ours.labels] != theirs for theirs in others]
    certain = ours.status() == "certain"
    return {
        "rows": len(X),
        "certain": certain.sum(),
        "moved": np.mean(moves, axis=0)[certain].sum(),
        "ARI": np.nan if truth is None else adjusted_rand_score(truth, ours.labels),
        "plain ARI": np.nan if truth is None else adjusted_rand_score(truth, plain.labels),
        "seconds": seconds,
        "plain seconds": plain_seconds,
    }


def _timed(X: pd.DataFrame, count: int | None, **parameters: Any) -> tuple[Any, float]:
    start = time.process_time()
    return cluster(X, count, parameters=parameters), time.process_time() - start


def _labels_from_four_fifths(X: pd.DataFrame, count: int | None, seed: int) -> Any:
    model: Any = cluster(X.sample(frac=0.8, random_state=seed), count, seed=seed).model
    return predict(model, X).labels


def _partners(ours: Any, theirs: Any) -> Any:
    one_hot = np.eye(max(ours.max(), theirs.max()) + 1)
    return linear_sum_assignment(one_hot[ours].T @ one_hot[theirs], maximize=True)[1]


def survey_segments(survey: pd.DataFrame) -> Iterator[Figure]:
    fits = [_labels_from_four_fifths(survey, SURVEY_SEGMENTS, seed) for seed in range(5)]
    pairs = [adjusted_rand_score(*pair) for pair in combinations(fits, 2)]
    work = "cluster, survey, three clusters: ARI between five fits on four fifths of the rows"
    detail = f"{min(pairs):.2f} to {max(pairs):.2f}"
    yield Figure(work, float(np.mean(pairs)), at_least=0.8, detail=detail)


def ranges() -> Iterator[Figure]:
    for n_rows in SIZES:
        found = [_ranges(seed, n_rows, world) for world in MIXTURES.values() for seed in range(3)]
        held, width = np.mean(found, axis=0)
        work = f"cluster, simulated mixtures, {n_rows:,} rows: ranges that hold a doubtful chance"
        yield Figure(work, held, at_least=0.8, detail=f"mean width {width:.2f}")


def _ranges(seed: int, n_rows: int, world: dict[str, Any]) -> tuple[float, float]:
    table, truth, chances = (whole[:n_rows] for whole in simulate(seed, **world))
    result: Any = cluster(table, chances.shape[1], seed=seed)
    chance = chances[np.arange(n_rows), _partners(result.labels, truth)[result.labels]]
    rows = (chances.max(axis=1) < _IN_DOUBT) & (result.status() != "outlier")
    bel, pl = result.findings.intervals.T
    return ((bel <= chance) & (chance <= pl))[rows].mean(), (pl - bel)[rows].mean()
