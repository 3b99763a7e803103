"""What the views of both pools share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from evframe.plots import Listing
from evframe.plugin import Dataset
from evframe_pool._encoding import Array
from evframe_pool._quoting import quoted, text_sources, weights_of_words, words_of_row
from evframe_pool._reading import Cells, Seen

MOST_BARS = 12
_STAND_INS = 24
_MOST_COLUMNS_TRIED = 100


def weighing_most(
    estimator: Any, dataset: Dataset, row: int, score: Callable[[Cells], Array]
) -> tuple[list[str], Array, str]:
    """The cells and words that move a row's score most, least first; how far; and what is blank.

    A cell is swapped for those of other rows, and a word is struck out.
    """
    others = np.random.default_rng(0).permutation(dataset.training_rows)[:_STAND_INS]
    cells = cells_of(estimator, dataset, np.append(row, others))
    own, stand_ins = cells.table[:1], cells.table[1:]
    order = np.argsort(-estimator.feature_importances_, kind="stable")
    tried = [k for k in order[~np.isnan(own[0, order])].tolist() if k not in cells.texts]
    tried = tried[:_MOST_COLUMNS_TRIED]
    swapped = np.tile(own, (len(tried), _STAND_INS, 1))
    for table, column in zip(swapped, tried, strict=True):
        known = stand_ins[~np.isnan(stand_ins[:, column]), column]
        if len(known):
            table[:, column] = np.resize(known, _STAND_INS)
    scores = score(cells._replace(table=np.concatenate([own, *swapped])))
    falls = scores[0] - scores[1:].reshape(len(tried), _STAND_INS).mean(axis=1)
    found = [*zip((_with_cell(dataset, row, k) for k in tried), falls.tolist(), strict=True)]
    found += words_of_row(estimator, dataset, cells, score)
    shown = sorted(found, key=lambda pair: -abs(pair[1]))[:MOST_BARS][::-1]
    n_blank = int(np.isnan(own).sum())
    blanks = f" Blank or unknown cells, which are not shown: {n_blank}." if n_blank else ""
    return [name for name, _ in shown], np.array([fall for _, fall in shown]), blanks


def cells_of(estimator: Any, dataset: Dataset, rows: Array) -> Cells:
    X: Any = dataset.X
    return estimator._reading.read(estimator, X.iloc[rows] if hasattr(X, "iloc") else X[rows])


def seen_in(estimator: Any, dataset: Dataset, row: int) -> Seen:
    cells = cells_of(estimator, dataset, np.array([row]))
    return estimator._reading.see(cells, cells.table)


def words_listing(
    estimator: Any, dataset: Dataset, answers: Sequence[str], of_each: Callable[[Array], Array]
) -> Listing:
    """``of_each`` turns the margins into a column for each of the ``answers``."""
    columns: dict[str, Any] = {"For": answers}
    for source in text_sources(estimator):
        words, weights = weights_of_words(source)
        title = f"Words in {dataset.feature_names[source.column]}"
        columns[title] = [quoted(words, own) for own in of_each(weights).T]
    if len(columns) == 1:
        return Listing("Words that matter", {"For": []}, "No column of text helps this model.")
    return Listing(
        "Words that matter", columns, "The common words that speak most for each answer."
    )


def _with_cell(dataset: Dataset, row: int, column: int) -> str:
    name, text = dataset.feature_names[column], dataset.cell(row, int(column))
    return f"{name} = {text}" if text else name


def says(estimator: Any) -> list[str]:
    reliabilities = np.array(list(estimator.reliabilities_.values()))
    return percent(reliabilities / reliabilities.sum())


def percent(shares: Array) -> list[str]:
    return [f"{share:.0%}" for share in shares]
