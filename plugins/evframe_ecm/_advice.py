"""What is refused before a fit, what is pointed out after one, and what to try instead."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from evframe import Message, Remedy, TooLargeError
from evframe_ecm._automatic import distinct_outlier_distance, thinned
from evframe_ecm._criterion import Criterion
from evframe_ecm._faults import captured, coincide
from evframe_ecm._prototypes import Array, Prototypes, Span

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
    criterion: Criterion,
    prototypes: Prototypes,
    X: Array,
    span: Span | None,
    settings: Mapping[str, Any],
) -> Iterator[Message]:
    X = thinned(X)
    if () in criterion.focal_sets:
        costs = criterion.costs(prototypes, X)
        share = float(np.mean(costs[:, 0] <= costs.min(axis=1)))
        yield from _on_outliers(share, criterion.delta, prototypes, X, settings["delta"])
        yield from _on_sets(captured(criterion, costs))
    if coincide(prototypes, X):
        fewer = Remedy("Use one cluster fewer", parameters={"n_clusters": len(criterion.frame) - 1})
        sharper = Remedy("Choose the softness from the data", parameters={"beta": "auto"})
        remedies = [fewer] if settings["beta"] == "auto" else [sharper, fewer]
        yield Message("Two clusters are almost the same.", *remedies)
    if span is not None and prototypes.metrics is not None:
        yield from _on_metrics(prototypes.metrics, span)


def _on_outliers(
    share: float, delta: float, prototypes: Prototypes, X: Array, asked: float | str
) -> Iterator[Message]:
    start = f"{share:.0%} of the rows are outliers because"
    remedy = Remedy(
        "Set the outlier distance by the distinct rows", parameters={"delta": "distinct"}
    )
    if share > 0.5:
        text = f"{start} the outlier distance, {delta:g}, is small for this data."
        yield Message(text) if asked == "distinct" else Message(text, remedy)
    elif (
        share > 0.05
        and asked == "auto"
        and len(np.unique(X, axis=0)) < len(X) / 2
        and distinct_outlier_distance(X, prototypes.centers) > 2 * delta
    ):
        yield Message(
            f"{start} most rows repeat, which makes small differences look large.", remedy
        )


def _on_sets(share: float) -> Iterator[Message]:
    if share > 0.1:
        yield Message(
            f"{share:.0%} of the rows are drawn to a group of clusters that leaves out "
            "their nearest one.",
            Remedy("Group only adjacent clusters", parameters={"focal_sets": "borders"}),
        )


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
