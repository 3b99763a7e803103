"""What is refused before a fit, what is pointed out after one, and what to try instead."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from evframe import Message, Remedy, TooLargeError
from evframe_ecm._criterion import Criterion, squared_distances
from evframe_ecm._prototypes import Array, Prototypes, Span
from evframe_ecm._starts import DELTA_IN_MEDIANS

ROWS_JUDGED = 1000
MERGED = 0.05
"""Clusters coincide if no row's distances to them differ by this share of a usual distance."""
MOST_BYTES = 4e9
MOST_BYTES_IF_WIDE = 3e8
"""Fewer rows than columns cannot show a shape, so such a fit does not repay a long wait."""
ROUND_CLUSTERS = Remedy("Use round clusters", parameters={"metric": "euclidean"})


def check_adaptive_size(n_rows: int, d: int, c: int, n_sets: int) -> None:
    """The centres solve one system of ``c d`` unknowns, and each set has a d x d metric."""
    n_bytes, wide = 8 * d * d * (5 * c * c + 6 * c + 3 * n_sets), d >= n_rows
    if n_bytes > (MOST_BYTES_IF_WIDE if wide else MOST_BYTES):
        text = (
            f"{d:,} columns are too many for the adaptive metric: the shapes of {c} clusters "
            f"would need {n_bytes / 1e9:,.1f} GB"
            + (f", and {n_rows:,} rows cannot show them" if wide else "")
            + ". Use the Euclidean metric, or fewer columns."
        )
        raise TooLargeError(Message(text, ROUND_CLUSTERS))


def advice(
    criterion: Criterion, prototypes: Prototypes, X: Array, span: Span | None, auto_delta: bool
) -> Iterator[Message]:
    X = X[:: -(-len(X) // ROWS_JUDGED)]
    if () in criterion.focal_sets:
        costs = criterion.costs(prototypes, X)
        yield from _on_outliers(criterion, prototypes, X, costs, auto_delta)
        yield from _on_sets(criterion, costs)
    yield from _on_clusters(criterion, prototypes, X)
    if span is not None and prototypes.metrics is not None:
        yield from _on_metrics(prototypes.metrics, span)


def _on_outliers(
    criterion: Criterion, prototypes: Prototypes, X: Array, costs: Array, auto_delta: bool
) -> Iterator[Message]:
    if (share := np.mean(costs[:, 0] <= costs.min(axis=1))) <= 0.05:
        return
    distinct = np.unique(X, axis=0)
    usual = np.median(np.sqrt(squared_distances(prototypes, distinct).min(axis=1)))
    wider = float(f"{DELTA_IN_MEDIANS * usual:.2g}")
    remedy = Remedy(f"Raise the outlier distance to {wider:g}", parameters={"delta": wider})
    if share > 0.5:
        cause = f"the outlier distance, {criterion.delta:g}, is small for this data"
    elif auto_delta and len(distinct) < len(X) / 2 and wider > 2 * criterion.delta:
        cause = "most rows repeat, which makes small differences look large"
    else:
        return
    text = f"{share:.0%} of the rows are outliers because {cause}."
    yield Message(text, remedy) if wider > criterion.delta else Message(text)


def _on_sets(criterion: Criterion, costs: Array) -> Iterator[Message]:
    if (share := _captured(criterion, costs)) > 0.1:
        yield Message(
            f"{share:.0%} of the rows are drawn to a group of clusters that leaves out "
            "their nearest one.",
            Remedy("Group only adjacent clusters", parameters={"focal_sets": "neighbors"}),
        )


def _on_clusters(criterion: Criterion, prototypes: Prototypes, X: Array) -> Iterator[Message]:
    # By their distances to the rows, since adaptive clusters may share a centre and still cross.
    distances = np.sqrt(squared_distances(prototypes, X))
    gaps, usual = cdist(distances.T, distances.T, "chebyshev"), np.median(distances.min(axis=1))
    if np.triu(gaps < MERGED * usual, 1).any():
        fewer = len(gaps) - 1
        remedies = [Remedy("Use one cluster fewer", parameters={"n_clusters": fewer})]
        if criterion.beta > 1.2:
            remedies.insert(0, Remedy("Lower the softness", parameters={"beta": 1.2}))
        yield Message("Two clusters are almost the same.", *remedies)


def _on_metrics(metrics: Array, span: Span) -> Iterator[Message]:
    d, rank = span.whitening.shape
    if rank < d:
        yield Message(
            f"The rows vary in only {rank} of {d} directions, so the clusters' shapes were "
            "learnt in those alone.",
            ROUND_CLUSTERS,
        )
    if span.flat(metrics).any():
        yield Message("A cluster is almost flat, so its shape is only a guess.", ROUND_CLUSTERS)


def _captured(criterion: Criterion, costs: Array) -> float:
    """The share of rows whose cheapest non-empty set does not hold their nearest cluster."""
    holds = criterion.shares[1:] > 0
    if len(singletons := np.flatnonzero(holds.sum(axis=1) == 1)) < len(criterion.frame):
        return 0.0  # the nearest cluster is not known
    nearest = holds[singletons].argmax(axis=1)[costs[:, 1 + singletons].argmin(axis=1)]
    return float(np.mean(~holds[costs[:, 1:].argmin(axis=1), nearest]))
