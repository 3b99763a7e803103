"""The input of estimators that take categories and blanks as they are."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from evframe._errors import InputError, InputTypeError
from evframe.belief._sets import Array
from evframe.learning._checks import as_input_errors


def check_mixed(estimator: Any, X: Any, *, reset: bool, min_rows: int = 1) -> Array:
    """``X`` as a table of doubles in column order: numbers, category codes, and NaN for blanks.

    A column of text, of booleans or of pandas' ``category`` type holds categories. With ``reset``,
    as in ``fit``, ``estimator.categories_`` gets ``None`` for each column of numbers, and for each
    other column the array of its categories, commonest first. A code is a position in that array.
    Later, a category that is not among them is a blank. Fewer rows than ``min_rows`` are refused.

    >>> from sklearn.base import BaseEstimator
    >>> table = pd.DataFrame({"size": [1.5, None, 3], "soil": ["sand", "clay", "clay"]})
    >>> check_mixed(BaseEstimator(), table, reset=True).tolist()
    [[1.5, 1.0], [nan, 0.0], [3.0, 0.0]]
    """
    if not reset:
        check_is_fitted(estimator)
    with as_input_errors():
        cells = X
        if not isinstance(X, pd.DataFrame):
            dtype = object if isinstance(X, list) else None  # NumPy would make numbers into text
            cells = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=estimator)
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    frame = pd.DataFrame(cells, copy=False)
    if len(frame) < min_rows or not frame.shape[1]:
        raise InputError(
            f"X has {len(frame)} sample(s) and {frame.shape[1]} feature(s), but "
            f"{type(estimator).__name__} needs at least {min_rows} and 1."
        )
    columns = [column for _, column in frame.items()]
    if reset:
        estimator.categories_ = [_categories(column) for column in columns]
    table = np.empty(frame.shape, order="F")
    for k, (column, known) in enumerate(zip(columns, estimator.categories_, strict=True)):
        table[:, k] = _numbers(column) if known is None else _codes(column, known)
    return table


def _categories(column: pd.Series) -> Array | None:
    if column.dtype.kind in "iuf":
        return None
    try:
        codes, found = pd.factorize(column)
    except TypeError:
        raise InputTypeError(
            f"Column {column.name!r}: each argument must be a string or a number."
        ) from None
    names = np.array(found.tolist(), dtype=object)
    if column.dtype == object and all(map(_is_number, names)):
        return None
    # Ties go by first appearance, so that a category's name never matters.
    return names[np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")]


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _numbers(column: pd.Series) -> Array:
    try:
        values = column.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputTypeError(f"Column {column.name!r} must hold numbers: {error}.") from None
    if (infinite := np.isinf(values)).any():
        raise InputError(f"X contains infinity at row {infinite.argmax()}, column {column.name!r}.")
    return values


def _codes(column: pd.Series, known: Array) -> Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, found = column.array.codes, column.dtype.categories
    else:
        codes, found = pd.factorize(column)
    places = {name: place for place, name in enumerate(known.tolist())}
    return np.array([*(places.get(name, np.nan) for name in found.tolist()), np.nan])[codes]
