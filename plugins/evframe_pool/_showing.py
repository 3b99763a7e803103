"""What the views of both pools share."""

from __future__ import annotations

from typing import Any

import numpy as np

from evframe.learning import check_mixed
from evframe.plugin import Dataset
from evframe_pool._encoding import Array

MOST_BARS = 12
STAND_INS = 24
_MOST_COLUMNS_TRIED = 100


def with_stand_ins(estimator: Any, dataset: Dataset, row: int) -> tuple[Array, Array]:
    """The columns to try; and the row, then for each of them its copies with other rows' cells."""
    cells = cells_of(estimator, dataset, np.array([row]))
    others = np.random.default_rng(0).permutation(dataset.training_rows)[:STAND_INS]
    stand_ins = cells_of(estimator, dataset, others)
    order = np.argsort(-estimator.feature_importances_, kind="stable")
    tried = order[~np.isnan(cells[0, order])][:_MOST_COLUMNS_TRIED]
    swapped = np.tile(cells, (len(tried), STAND_INS, 1))
    for table, column in zip(swapped, tried, strict=True):
        known = stand_ins[~np.isnan(stand_ins[:, column]), column]
        if len(known):
            table[:, column] = np.resize(known, STAND_INS)
    return tried, np.concatenate([cells, *swapped])


def cells_of(estimator: Any, dataset: Dataset, rows: Array) -> Array:
    X: Any = dataset.X
    return check_mixed(estimator, X.iloc[rows] if hasattr(X, "iloc") else X[rows], reset=False)


def with_cell(dataset: Dataset, row: int, column: int) -> str:
    name, text = dataset.feature_names[column], dataset.cell(row, int(column))
    return f"{name} = {text}" if text else name


def says(estimator: Any) -> list[str]:
    reliabilities = np.array(list(estimator.reliabilities_.values()))
    return percent(reliabilities / reliabilities.sum())


def percent(shares: Array) -> list[str]:
    return [f"{share:.0%}" for share in shares]
