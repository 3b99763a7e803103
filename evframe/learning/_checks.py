"""Checks on what an estimator is given. Errors name the row, the column or the value."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evframe._errors import (
    EvframeError,
    InputError,
    InputTypeError,
    TooLargeError,
    byte_size,
    counted,
)
from evframe.belief import _pairwise
from evframe.belief._sets import MAX_CELLS, Array, row_blocks
from evframe.learning._threads import on_threads

check_pairs = _pairwise.check_pairs


@contextmanager
def as_input_errors() -> Iterator[None]:
    try:
        yield
    except EvframeError:
        raise
    except TypeError as error:
        raise InputTypeError(str(error)) from None
    except ValueError as error:
        raise InputError(str(error)) from None


def check_features(
    estimator: Any, X: Any, *, reset: bool, min_rows: int = 1, accept_sparse: bool = False
) -> Array:
    """``X`` as a C-ordered table of finite doubles, not copied if it is one already.

    Parameters
    ----------
    estimator, reset
        With ``reset``, as in ``fit``, the columns are recorded on the estimator. Without, it must
        be fitted, and the columns must be those that it was fitted on.
    min_rows
        Fewer rows are refused.
    accept_sparse
        Fill out a sparse table, unless that takes more than 2 GB.
    """
    if not reset:
        check_is_fitted(estimator)
    if accept_sparse and issparse(X):
        if (cells := math.prod(X.shape)) > MAX_CELLS:
            raise TooLargeError(
                f"This sparse table takes {byte_size(8 * cells)} in full, and the limit is "
                f"{byte_size(8 * MAX_CELLS)}. Pool rare categories, or take fewer rows at a time."
            )
        X = X.toarray()
    options = {"dtype": np.float64, "order": "C", "ensure_all_finite": False}
    with as_input_errors():
        # Column names first, then cells, then the count: each error is the most telling one.
        validate_data(estimator, X, reset=reset, skip_check_array=True, ensure_2d=False)
        table = check_array(X, estimator=estimator, ensure_min_samples=min_rows, **options)
        _check_finite(table, getattr(X, "columns", None), getattr(estimator, "n_jobs", 1))
    if reset:
        estimator.n_features_in_ = table.shape[1]
    elif table.shape[1] != (expected := getattr(estimator, "n_features_in_", table.shape[1])):
        raise InputError(
            f"X has {table.shape[1]} features, but {type(estimator).__name__} is expecting "
            f"{expected} features as input."
        )
    return table


def _has_finite_sum(table: Array) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.isfinite(table.sum()))


def _check_finite(table: Array, names: Any, n_jobs: int | None) -> None:
    blocks = row_blocks(len(table), table.shape[1], 2**20)
    works = [partial(_has_finite_sum, table[rows]) for rows in blocks]
    if not all(on_threads(works, n_jobs)) and (bad := ~np.isfinite(table)).any():
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        name = column if names is None else repr(names[column])
        value = "NaN" if np.isnan(table[row, column]) else "infinity"
        raise InputError(
            f"X contains {value} at row {row}, column {name} "
            f"({counted(int(bad.sum()), 'such cell')} in all). Drop those rows, or fill them in."
        )


def check_classes(estimator: Any, X: Array, y: Any) -> tuple[Array, Array]:
    """The sorted classes of ``y``, and the position among them of each row of ``X``."""
    name = type(estimator).__name__
    if y is None:
        raise InputError(f"{name} requires y to be passed, but the target y is None.")
    with as_input_errors():
        y = column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        if y.dtype.kind in "fO":
            blank = ~np.isfinite(y) if y.dtype.kind == "f" else np.array([*map(_is_blank, y)])
            if blank.any():
                row = blank.argmax()
                raise InputError(f"y contains NaN, infinity or None: row {row} has {y[row]}.")
        check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        found = f"only one class: {classes.tolist()[0]!r}" if len(classes) else "no rows"
        raise InputError(f"{name} needs at least 2 classes, but y has {found}.")
    return classes, codes


def check_amounts(estimator: Any, X: Array, y: Any) -> Array:
    """``y`` as a finite double for each row of ``X``."""
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None.")
    with as_input_errors():
        y = column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        amounts = y.astype(np.float64)
    if (bad := ~np.isfinite(amounts)).any():
        row = bad.argmax()
        raise InputError(f"y contains NaN, infinity or None: row {row} has {y[row]}.")
    return amounts


def _is_blank(value: Any) -> bool:
    return value is None or (value != value) is not False  # pandas.NA compares as neither


def check_cluster_count(X: Array, n_clusters: int) -> None:
    """Refuse more clusters than there are distinct rows."""
    head = 4 * n_clusters
    while (distinct := len(np.unique(X[:head], axis=0))) < n_clusters:
        if head >= len(X):
            raise InputError(
                f"{counted(distinct, 'distinct row')} cannot form {n_clusters} clusters "
                f"(n_samples={len(X)}). Ask for at most {distinct}."
            )
        head *= 16


def check_dissimilarities(D: Array, *, square: bool = True) -> None:
    """Refuse negative values; and if ``square``, a table that is not square and symmetric."""
    if square and D.shape[0] != D.shape[1]:
        raise InputError(
            f"A dissimilarity matrix must be square, but this is {D.shape[0]} x {D.shape[1]}."
        )
    if D.min() < 0:
        i, j = np.unravel_index(D.argmin(), D.shape)
        raise InputError(
            f"Negative values in data: the dissimilarity at row {i}, column {j} is {D[i, j]:g}."
        )
    tolerance = 1e-6 * D.max()
    for rows in row_blocks(len(D), len(D)) if square else ():
        if (gap := np.abs(D[rows] - D[:, rows].T)).max() > tolerance:
            i, j = np.add(np.unravel_index(gap.argmax(), gap.shape), (rows.start, 0))
            raise InputError(
                f"A dissimilarity matrix must be symmetric, but row {i}, column {j} is "
                f"{D[i, j]:g}, and row {j}, column {i} is {D[j, i]:g}."
            )
