"""What the members said and which columns mattered, for a row and overall."""

from __future__ import annotations

import numpy as np

from evframe.plots import Bars, Listing, Plot
from evframe.plugin import Dataset
from evframe_pool._showing import (
    MOST_BARS,
    STAND_INS,
    cells_of,
    percent,
    says,
    with_cell,
    with_stand_ins,
)
from evframe_pool.estimator import EvidentialPool


def members_on_row(estimator: EvidentialPool, dataset: Dataset, row: int) -> Listing:
    """Each member's answer. For a training row it is the one given without learning that row."""
    caption = "The answer weighs each model by its say."
    own = np.flatnonzero(dataset.training_rows == row)
    if len(own):
        answers, chances = estimator._answers[:, own[0]], estimator._chances[:, own[0]]
        caption += " Here each judges the row without having learnt it."
    else:
        X = estimator._encoding(cells_of(estimator, dataset, np.array([row])))
        said = np.concatenate([each.probabilities(X, 1) for each in estimator._members.values()])
        answers, chances = said.argmax(axis=1), said.max(axis=1)
    names = _class_names(estimator, dataset)
    columns = {
        "Model": [member.title for member in estimator._members.values()],
        "Answer": [names[k] if p else "none" for k, p in zip(answers, chances, strict=True)],
        "How sure": percent(chances),
        "Say": says(estimator),
    }
    return Listing(f"What each model says of row {dataset.row_names[row]}", columns, caption)


def columns_on_row(estimator: EvidentialPool, dataset: Dataset, row: int) -> Plot:
    """How the odds of the row's class fall when a cell is swapped for those of other rows."""
    tried, table = with_stand_ins(estimator, dataset, row)
    chances = estimator._as_masses(estimator._judge(table)).pignistic()

    own = np.flatnonzero(dataset.training_rows == row)
    best = (estimator.held_out_masses_[own].pignistic() if len(own) else chances)[0].argmax()
    odds = np.log(chances[:, best] + 1e-9) - np.log(1 - chances[:, best] + 1e-9)
    effects = odds[0] - odds[1:].reshape(len(tried), STAND_INS).mean(axis=1)
    shown = np.argsort(-np.abs(effects), kind="stable")[:MOST_BARS][::-1]
    name = _class_names(estimator, dataset)[best]
    caption = f"Bars to the right speak for {name}, and bars to the left against it."
    if n_blank := int(np.isnan(table[0]).sum()):
        caption += f" Blank or unknown cells, which are not shown: {n_blank}."
    return Plot(
        f"What matters in row {dataset.row_names[row]}",
        [Bars(np.arange(len(shown)), effects[shown], color=int(best), horizontal=True)],
        x_label=f"evidence for {name}",
        y_ticks=[with_cell(dataset, row, column) for column in tried[shown]],
        caption=caption,
    )


def members(estimator: EvidentialPool, dataset: Dataset) -> Listing:
    """Each member's held-out accuracy and say."""
    columns = {
        "Model": [member.title for member in estimator._members.values()],
        "Right on its own": percent(estimator._accuracies),
        "Say": says(estimator),
    }
    caption = (
        "Each model was tested on rows that it had not learnt. A good model has little say if the "
        "others already tell what it knows."
    )
    return Listing("The models in the pool", columns, caption)


def columns(estimator: EvidentialPool, dataset: Dataset) -> Listing:
    """The columns that help most on held-out rows."""
    shares = estimator.feature_importances_
    shown = np.argsort(-shares, kind="stable")[:MOST_BARS]
    caption = "Each column's share in getting rows right that the trees had not learnt."
    if len(shown) < len(shares):
        caption += f" These are the first {len(shown)} of {len(shares):,}."
    names = [dataset.feature_names[column] for column in shown]
    return Listing(
        "Columns that matter", {"Column": names, "Share": percent(shares[shown])}, caption
    )


def _class_names(estimator: EvidentialPool, dataset: Dataset) -> list[str]:
    return [str(name) for name in dataset.label_names or estimator.classes_]
