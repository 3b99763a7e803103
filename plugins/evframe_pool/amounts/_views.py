"""What the members said and which columns mattered, for a row and overall."""

from __future__ import annotations

from typing import Any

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
from evframe_pool.amounts.estimator import RegressionPool

_ONE_WAY = 0.6
"""At this slope, four fifths of a column's effect go the same way."""
_ROWS_FOR_CATEGORIES, _MOST_CATEGORIES = 40, 12


def members_on_row(estimator: RegressionPool, dataset: Dataset, row: int) -> Listing:
    """The estimate of each member that has a say."""
    estimates = estimator._estimates(seen_in(estimator, dataset, row).X, 1)[0]
    heard = np.flatnonzero(estimator._blend.reliabilities)
    columns = {
        "Model": [estimator._titles[k] for k in heard],
        "Estimate": _figures(estimates[heard]),
        "Say": [says(estimator)[k] for k in heard],
    }
    caption = "The estimate weighs each model by its say."
    if row in dataset.training_rows:
        caption += " These models have learnt this row, unlike those that gave its estimate."
    return Listing(f"What each model says of row {dataset.row_names[row]}", columns, caption)


def columns_on_row(estimator: RegressionPool, dataset: Dataset, row: int) -> Plot:
    """How the estimate falls when a cell is swapped, or a word is struck out."""

    def estimates(cells: Cells) -> Array:
        return estimator._moments(cells)[:, 0]

    names, effects, blanks = weighing_most(estimator, dataset, row, estimates)
    caption = "Bars to the right raise the estimate, and bars to the left lower it."
    return Plot(
        f"What matters in row {dataset.row_names[row]}",
        [Bars(np.arange(len(names)), effects, color=0, horizontal=True)],
        x_label="change in the estimate",
        y_ticks=names,
        caption=caption + blanks,
    )


def members(estimator: RegressionPool, dataset: Dataset) -> Listing:
    """Each member's held-out error and say."""
    order = np.argsort(-estimator._blend.reliabilities, kind="stable")
    columns = {
        "Model": [estimator._titles[k] for k in order],
        "RMSE on its own": _figures(estimator._errors[order]),
        "Say": [says(estimator)[k] for k in order],
    }
    caption = (
        "Each model was tested on rows that it had not learnt. A good model has little say if the "
        "others already tell what it knows."
    )
    return Listing("The models in the pool", columns, caption)


def columns(estimator: RegressionPool, dataset: Dataset) -> Listing:
    """The columns that move the estimates most, and which way."""
    shares = estimator.feature_importances_
    shown = np.argsort(-shares, kind="stable")[:MOST_BARS]
    caption = "Each column's share in how far the estimates move, with the others held as they are."
    if len(shown) < len(shares):
        caption += f" These are the first {len(shown)} of {len(shares):,}."
    listed = {
        "Column": [dataset.feature_names[column] for column in shown],
        "Share": percent(shares[shown]),
        "Direction": [_direction(estimator, dataset, column) for column in shown],
        **telling_words(estimator, shown),
    }
    return Listing("Columns that matter", listed, caption)


def words(estimator: RegressionPool, dataset: Dataset) -> Listing:
    """The words that raise the estimates most, and those that lower them."""
    return words_listing(estimator, dataset, ["more", "less"], lambda moves: moves[:, :1] * [1, -1])


def _direction(estimator: RegressionPool, dataset: Dataset, column: int) -> str:
    if estimator.feature_importances_[column] < 0.005 or column in estimator._reading.text_columns:
        return ""
    if estimator.categories_[column] is not None:
        return _extreme_categories(estimator, dataset, column)
    slope = estimator._effects.slopes[column]
    if abs(slope) < _ONE_WAY:
        return "both ways"
    return "more gives more" if slope > 0 else "more gives less"


def _extreme_categories(estimator: RegressionPool, dataset: Dataset, column: int) -> str:
    """Among the common categories."""
    rows = np.random.default_rng(0).permutation(dataset.training_rows)[:2000]
    read = cells_of(estimator, dataset, rows)
    cells = read.table
    codes, counts = np.unique(cells[~np.isnan(cells[:, column]), column], return_counts=True)
    common = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
    if len(common) < 2:
        return ""
    tables = np.tile(cells[:_ROWS_FOR_CATEGORIES], (len(common), 1, 1))
    tables[:, :, column] = codes[common, None]
    estimates = estimator._moments(read._replace(table=np.concatenate(tables)))[:, 0]
    means = estimates.reshape(len(common), -1).mean(axis=1)
    names: Any = estimator.categories_[column]
    most, least = names[codes[common[[means.argmax(), means.argmin()]]].astype(int)]
    return f"most for {most}, least for {least}"


def _figures(amounts: Array) -> list[str]:
    return [f"{amount:,.0f}" if abs(amount) >= 1000 else f"{amount:.4g}" for amount in amounts]
