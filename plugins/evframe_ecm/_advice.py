"""What to warn of after a fit, and what to try instead."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from evframe_ecm._criterion import Criterion, squared_distances
from evframe_ecm._prototypes import Array, Prototypes, Span

ROWS_JUDGED = 1000
MERGED = 0.05
"""Clusters coincide if no row's distances to them differ by this share of a usual distance."""


def advice(
    criterion: Criterion, prototypes: Prototypes, X: Array, span: Span | None
) -> Iterator[str]:
    X = X[:: -(-len(X) // ROWS_JUDGED)]
    if () in criterion.focal_sets:
        yield from _on_sets(criterion, criterion.costs(prototypes, X))
    yield from _on_clusters(criterion, prototypes, X)
    if span is not None and prototypes.metrics is not None:
        yield from _on_metrics(criterion, prototypes.metrics, span)


def _on_sets(criterion: Criterion, costs: Array) -> Iterator[str]:
    if (share := np.mean(costs[:, 0] <= costs.min(axis=1))) > 0.5:
        yield (
            f"{share:.0%} of the rows are outliers, because the outlier distance (delta = "
            f"{criterion.delta:g}) is small beside the spread of the data. Raise delta, "
            "leave it at 'auto', or scale the columns."
        )
    if (share := _captured(criterion, costs)) > 0.1:
        yield (
            f"{share:.0%} of the rows are drawn to a group of clusters that leaves out "
            "their nearest one, because that group's centre falls inside it. Set the "
            "cluster groups (focal_sets) to 'neighbors', or raise the ambiguity penalty."
        )


def _on_clusters(criterion: Criterion, prototypes: Prototypes, X: Array) -> Iterator[str]:
    # By their distances to the rows, since adaptive clusters may share a centre and still cross.
    distances = np.sqrt(squared_distances(prototypes, X))
    gaps, usual = cdist(distances.T, distances.T, "chebyshev"), np.median(distances.min(axis=1))
    for pair in np.argwhere(np.triu(gaps < MERGED * usual, 1))[:1]:
        first, second = (criterion.frame.labels[k] for k in pair)
        yield (
            f"Clusters {first} and {second} are almost the same. With many columns, "
            "soft masses pull the centres together: lower the softness (beta) to about 1.2. "
            "Otherwise ask for fewer clusters."
        )


def _on_metrics(criterion: Criterion, metrics: Array, span: Span) -> Iterator[str]:
    d, rank = span.whitening.shape
    if rank < d:
        yield (
            f"The rows vary in only {rank} of {d} directions: some columns are constant or "
            "follow from the others, or the rows are too few. The adaptive metric was "
            "regularised, by learning it in those directions alone."
        )
    for k in np.flatnonzero(span.flat(metrics))[:1]:
        yield (
            f"The rows of cluster {criterion.frame.labels[k]} lie almost in a plane, so "
            "its adaptive metric was regularised. Fewer clusters or columns, or the "
            "Euclidean metric, may suit the data better."
        )


def _captured(criterion: Criterion, costs: Array) -> float:
    """The share of rows whose cheapest non-empty set does not hold their nearest cluster."""
    holds = criterion.shares[1:] > 0
    if len(singletons := np.flatnonzero(holds.sum(axis=1) == 1)) < len(criterion.frame):
        return 0.0  # the nearest cluster is not known
    nearest = holds[singletons].argmax(axis=1)[costs[:, 1 + singletons].argmin(axis=1)]
    return float(np.mean(~holds[costs[:, 1:].argmin(axis=1), nearest]))
