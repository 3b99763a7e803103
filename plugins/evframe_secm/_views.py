"""What to label next, and which labels to check."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from evframe import Frame
from evframe.plots import Listing
from evframe.plugin import Dataset, Parameter
from evframe_secm.estimator import SECM


def rows_to_label(
    estimator: SECM,
    dataset: Dataset,
    count: Annotated[int, Parameter("How many rows to list.", label="Rows", ge=1)] = 10,
) -> Listing:
    rows = estimator.rows_to_label(count)
    names = np.array(_names(estimator, dataset))
    probabilities = estimator.partition_[rows].pignistic(on_undefined="vacuous")
    leading = np.argsort(-probabilities, axis=1, kind="stable")[:, :2]
    first, second = np.take_along_axis(probabilities, leading, axis=1).T[[0, -1]]
    return Listing(
        "Rows to label next",
        {
            "Row": [dataset.row_names[row] for row in rows],
            "Most likely": names[leading[:, 0]].tolist(),
            "Runner-up": names[leading[:, -1]].tolist(),
            "Gap": (first - second).round(3),
        },
        "These rows are the most evenly torn between two classes, so a label teaches most there."
        if len(rows)
        else "Every row has a label.",
        rows,
    )


def contradicted_labels(
    estimator: SECM,
    dataset: Dataset,
    count: Annotated[int, Parameter("The most rows to list.", label="Rows", ge=1)] = 10,
) -> Listing:
    found = estimator.contradicted_rows(dataset.X)
    rows, frame = found[:count], Frame(_names(estimator, dataset))
    probabilities = np.empty((0, len(frame)))
    caption = "The data contradicts none of the labels."
    if len(rows):
        probabilities = estimator.predict_mass(dataset.X[rows]).pignistic(on_undefined="vacuous")
        caption = (
            f"By their values alone, {len(found):,} of the labelled rows would go to another "
            "class. The clearest come first, and are worth checking."
        )
    given = [{frame.labels[k] for k in np.flatnonzero(x)} for x in estimator.given_labels_[rows]]
    return Listing(
        "Labels that the data contradicts",
        {
            "Row": [dataset.row_names[row] for row in rows],
            "Label": [*map(frame.format, given)],
            "Data suggests": [frame.labels[k] for k in probabilities.argmax(axis=1)],
            "Probability": probabilities.max(axis=1).round(3),
        },
        caption,
        rows,
    )


def _names(estimator: SECM, dataset: Dataset) -> list[str]:
    return [*map(str, dataset.label_names or estimator.partition_.frame)]
