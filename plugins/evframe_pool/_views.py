"""What the members said and which columns mattered, for a row and overall."""

from __future__ import annotations

import numpy as np

from evframe.plots import Bars, Listing, Plot
from evframe.plugin import Dataset
from evframe_pool._encoding import Array
from evframe_pool._quoting import telling_words
from evframe_pool._reading import Cells
from evframe_pool._showing import (
    MOST_BARS,
    cells_of,
    percent,
    says,
    seen_in,
    weighing_most,
    words_listing,
)
from evframe_pool._sparse._tuning import of_each_class
from evframe_pool.estimator import EvidentialPool


def members_on_row(estimator: EvidentialPool, dataset: Dataset, row: int) -> Listing:
    """Each member's answer. For a training row it is the one given without learning that row."""
    caption = "The answer weighs each model by its say."
    own = np.flatnonzero(dataset.training_rows == row)
    if len(own):
        answers, chances = estimator._answers[:, own[0]], estimator._chances[:, own[0]]
        caption += " Here each judges the row without having learnt it."
    else:
        seen = seen_in(estimator, dataset, row)
        said = np.concatenate([each.answer(seen, 1) for each in estimator._members.values()])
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
    """How the odds of the row's class fall when a cell is swapped, or a word is struck out."""
    own = np.flatnonzero(dataset.training_rows == row)
    if len(own):
        masses = estimator.held_out_masses_[own]
    else:
        masses = estimator._as_masses(
            estimator._judge(cells_of(estimator, dataset, np.array([row])))
        )
    best = masses.pignistic()[0].argmax()

    def odds(cells: Cells) -> Array:
        chances = estimator._as_masses(estimator._judge(cells)).pignistic()[:, best]
        return np.log(chances + 1e-9) - np.log(1 - chances + 1e-9)

    names, effects, blanks = weighing_most(estimator, dataset, row, odds)
    name = _class_names(estimator, dataset)[best]
    caption = f"Bars to the right speak for {name}, and bars to the left against it."
    return Plot(
        f"What matters in row {dataset.row_names[row]}",
        [Bars(np.arange(len(names)), effects, color=int(best), horizontal=True)],
        x_label=f"evidence for {name}",
        y_ticks=names,
        caption=caption + blanks,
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
    listed = {"Column": names, "Share": percent(shares[shown]), **telling_words(estimator, shown)}
    return Listing("Columns that matter", listed, caption)


def words(estimator: EvidentialPool, dataset: Dataset) -> Listing:
    """The words that speak most for each class."""
    return words_listing(estimator, dataset, _class_names(estimator, dataset), of_each_class)


def _class_names(estimator: EvidentialPool, dataset: Dataset) -> list[str]:
    return [str(name) for name in dataset.label_names or estimator.classes_]
