"""What the evidence says about a row, about every row, and across the plane."""

from __future__ import annotations

from typing import Annotated, Any, Literal

import numpy as np

from evframe import InputError
from evframe.learning import Parameter
from evframe.plots import Bars, Grid, Listing, Plot, Points
from evframe.plugin import Dataset
from evframe_dslogit.estimator import DSLogit

_MOST_FEATURES = 10
_MOST_CLASSES = 3
_MOST_POINTS = 2000
_BLOCK_CELLS = 2**22

ClassName = Annotated[
    str, Parameter("The class to show. Leave it empty for the most relevant.", label="Class")
]


def explain_row(estimator: DSLogit, dataset: Dataset, row: int, about: ClassName = "") -> Plot:
    """The features that weigh most, for and against the row's most plausible classes."""
    x = dataset.X[[row]]
    weights = estimator.feature_weights(x)[0]
    names = estimator.evidence_names(dataset.feature_names)
    if about:
        shown = np.array([_class_position(estimator, dataset, about)])
    else:
        count = 1 if weights.shape[1] == 2 else _MOST_CLASSES
        shown = np.argsort(-weights.sum(axis=0), kind="stable")[:count]
    order = np.argsort(-np.abs(weights[:, shown]).max(axis=1), kind="stable")
    top = order[:_MOST_FEATURES][::-1]  # the first position is at the bottom
    width = 0.8 / len(shown)
    bars = [
        Bars(
            np.arange(len(top)) + ((len(shown) - 1) / 2 - place) * width,
            weights[top, k],
            label=_class_names(estimator, dataset)[k],
            color=int(k),
            width=width,
            horizontal=True,
        )
        for place, k in enumerate(shown)
    ]
    caption = (
        "Bars to the right speak for the class, and bars to the left against it. "
        f"Conflict: {estimator.conflict(x)[0]:.2f}. "
        f"Lack of evidence: {estimator.ignorance(x)[0]:.2f}."
    )
    if len(top) < len(order):
        caption += f" These are the strongest {len(top)} of {len(order):,}."
    return Plot(
        f"Evidence in row {dataset.row_names[row]}",
        bars,
        x_label="Weight of evidence",
        y_ticks=[names[j] for j in top],
        caption=caption,
    )


def list_doubts(estimator: DSLogit, dataset: Dataset) -> Listing:
    """Each row's conflict and lack of evidence."""
    best = estimator.predict_proba(dataset.X).argmax(axis=1)
    columns: dict[str, Any] = {
        "Row": dataset.row_names,
        "Class": np.array(_class_names(estimator, dataset))[best],
        "Conflict": estimator.conflict(dataset.X),
        "Lack of evidence": estimator.ignorance(dataset.X),
    }
    caption = "Both run from 0 to 1. Conflict means that a row's features point different ways."
    return Listing("Conflict, row by row", columns, caption, np.arange(len(dataset.X)))


def plot_doubts(estimator: DSLogit, dataset: Dataset) -> Plot:
    """Conflict against lack of evidence, for a sample of the rows."""
    n_rows = len(dataset.X)
    rows = np.sort(np.random.default_rng(0).permutation(n_rows)[:_MOST_POINTS])
    X = dataset.X[rows]
    points = Points(estimator.ignorance(X), estimator.conflict(X), color="neutral", rows=rows)
    caption = (
        "Rows on the right offer little evidence for any class. Rows at the top have features "
        "that point different ways."
    )
    if len(rows) < n_rows:
        caption += f" A sample of {len(rows):,} of the {n_rows:,} rows is shown."
    return Plot("Conflict and lack of evidence", [points], "Lack of evidence", "Conflict", caption)


def map_conflict(estimator: DSLogit, dataset: Dataset, grid: Grid) -> Plot:
    """The conflict at each point of the plane."""
    image = grid.image(estimator.conflict(grid.points), label="Conflict")
    x_label, y_label = dataset.feature_names[:2]
    caption = "High where the features point to different classes."
    return Plot("Conflict", [image], x_label, y_label, caption)


def map_unit(
    estimator: DSLogit,
    dataset: Dataset,
    grid: Grid,
    unit: Annotated[
        int | Literal["strongest"],
        Parameter(
            "The hidden unit, prototype or column to show, counted from 0.", label="Unit", ge=0
        ),
    ] = "strongest",
    about: ClassName = "",
) -> Plot:
    """One feature's weight of evidence about one class, at each point of the plane."""
    names = estimator.evidence_names(dataset.feature_names)
    step = max(1, _BLOCK_CELLS // (len(names) * len(estimator.classes_)))
    if unit != "strongest" and not 0 <= unit < len(names):
        raise InputError(f"There is no unit {unit}: they run from 0 to {len(names) - 1}.")
    sample = dataset.X[:: 1 + len(dataset.X) // min(step, _MOST_POINTS)]
    strength = estimator.feature_weights(sample).std(axis=0)
    if about:
        strength[:, np.arange(strength.shape[1]) != _class_position(estimator, dataset, about)] = -1
    j = strength.max(axis=1).argmax() if unit == "strongest" else unit
    k = strength[j].argmax()

    blocks = np.split(grid.points, range(step, len(grid.points), step))
    weights = np.concatenate([estimator.feature_weights(X)[:, j, k].copy() for X in blocks])
    reach = float(np.abs(weights).max()) or 1.0
    image = grid.image(weights, label="Weight of evidence", limits=(-reach, reach))
    name = _class_names(estimator, dataset)[k]
    x_label, y_label = dataset.feature_names[:2]
    caption = f"Positive where {names[j]} speaks for {name}, and negative where it speaks against."
    return Plot(f"Evidence of {names[j]} about {name}", [image], x_label, y_label, caption)


def _class_names(estimator: DSLogit, dataset: Dataset) -> list[str]:
    return [*map(str, dataset.label_names or estimator.classes_)]


def _class_position(estimator: DSLogit, dataset: Dataset, name: str) -> int:
    names = _class_names(estimator, dataset)
    if name not in names:
        more = ", ..." if len(names) > 16 else ""
        raise InputError(f"Unknown class {name!r}. Choose from: {', '.join(names[:16])}{more}.")
    return names.index(name)
