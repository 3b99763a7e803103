"""Plots and views of a fitted classifier."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from evframe.plots import Bars, Line, Listing, Plot, Points
from evframe.plugin import Dataset
from evframe_eknn._evidence import Array, most_plausible

if TYPE_CHECKING:
    from evframe_eknn.estimator import EKNN

_MOST_BARS = 40


def error_against_k(estimator: EKNN) -> Plot:
    voting = "Plain voting" if estimator.components_ is None else "Plain voting (tuned distance)"
    counts = np.arange(1, len(estimator.loo_errors_) + 1)
    chosen = np.array([min(estimator.n_neighbors, counts[-1])])
    return Plot(
        "Error against the number of neighbours",
        [
            Line(counts, estimator.loo_errors_, "Evidential (tuned)", color=0, marked=True),
            Line(counts, estimator.voting_errors_, voting, "neutral", dashed=True),
            Points(chosen, estimator.loo_errors_[chosen - 1], "This run", "ink", "diamond", 1.5),
        ],
        x_label="Neighbours",
        y_label="Leave-one-out error",
        caption=(
            "Each training row is judged by the others. The evidential curve is tuned on these "
            "same rows, so it is optimistic: quote the cross-validated score instead."
        ),
    )


def column_weights(estimator: EKNN, dataset: Dataset) -> Plot:
    assert estimator.components_ is not None
    X = estimator.X_train_
    reach = np.linalg.norm(estimator.components_, axis=0) * (X - X[0]).std(axis=0)
    shown = np.argsort(-reach, kind="stable")[:_MOST_BARS][::-1]
    return Plot(
        "Columns in the learnt distance",
        [Bars(np.arange(len(shown)), reach[shown] / (reach.max() or 1), horizontal=True)],
        x_label="Weight, as a share of the largest",
        y_ticks=[dataset.feature_names[column] for column in shown],
        caption="How far a typical change in each column moves a row. Those near 0 are ignored.",
    )


def neighbors(estimator: EKNN, dataset: Dataset, row: int) -> Listing:
    """Which training rows spoke about a row, and with what weight."""
    itself = np.flatnonzero(dataset.training_rows == row)
    exclude = itself if len(itself) else None
    found = estimator.neighbor_weights(dataset.X[[row]], exclude=exclude, ties=True)
    rows = dataset.training_rows[found.neighbors[0]]
    if estimator.y_train_.ndim == 2:
        caption = "Each neighbour weighs against the classes that its label doubts."
    else:
        caption = "Each neighbour's weight counts for its class, and the largest total wins."
    return Listing(
        f"Neighbours of {dataset.row_names[row]}",
        {
            "Row": [dataset.row_names[neighbor] for neighbor in rows],
            "Class": _label_names(estimator, dataset, found.neighbors[0]),
            "Distance": found.distances[0],
            "Weight": found.weights[0],
        },
        caption=caption
        + " The row, which also backs its own class, is left out here." * len(itself),
        rows=rows,
    )


def _label_names(estimator: EKNN, dataset: Dataset, rows: Array) -> list[str]:
    labels = estimator.y_train_[rows]
    names = np.array(dataset.label_names or estimator.classes_, dtype=str)
    if labels.ndim == 1:
        return names[labels].tolist()
    likeliest = most_plausible(labels)
    return ["any" if held.all() else " or ".join(names[held]) for held in likeliest]
