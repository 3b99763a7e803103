"""Which rows hold a text, or a value in one column."""

from __future__ import annotations

import operator
import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from evframe._frontend import read_number
from evframe.files import Column

BLANK = "(blank)"
_COMPARISONS = {
    "<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt, "": operator.eq,
}  # fmt: skip
_COMPARISON = re.compile(r"(<=|>=|<|>|)\s*(.*)", re.DOTALL)
_MOST_VALUES = 50


class Query(NamedTuple):
    search: str = ""
    """To be found in any cell."""
    column: str | None = None
    value: str = ""
    """Of that column: a text, ``BLANK``, a number, ``> 5``, or ``2 to 4``."""


def as_column(name: str, values: np.ndarray) -> Column:
    """So that an answer is found as a cell of the table is."""
    if values.dtype.kind in "fiu":
        return Column(name, "number", values.astype(float, copy=False), position=0)
    return Column(name, "text", None, position=0, source=values)


def matching(columns: Mapping[str, Column], n_rows: int, query: Query) -> np.ndarray:
    """Whether each row meets both parts of the query. Case does not matter."""
    found = np.ones(n_rows, dtype=bool)
    if query.column and query.value:
        found &= _has_value(columns[query.column], query.value)
    if query.search:
        anywhere = np.zeros(n_rows, dtype=bool)
        for column in columns.values():
            anywhere |= _mentions(column, query.search)
        found &= anywhere
    return found


def commonest_values(column: Column) -> list[str]:
    """To choose from. A column of many numbers is better asked for a range."""
    import pandas as pd

    if column.numbers is not None and len(pd.unique(column.numbers)) > _MOST_VALUES:
        return []
    texts = pd.Series(column.text).value_counts().index[:_MOST_VALUES]
    in_order = sorted(texts, key=lambda text: (np.nan_to_num(_number(text)), text.casefold()))
    return [text or BLANK for text in in_order]


def _has_value(column: Column, value: str) -> np.ndarray:
    if value == BLANK:
        return np.asarray(column.text == "")
    if column.numbers is not None and (found := _compared(column.numbers, value)) is not None:
        return found
    which, texts = _distinct(column)
    wanted = value.casefold()
    if wanted in texts:  # or "male" would find "female"
        return np.array([text == wanted for text in texts])[which]
    return np.array([wanted in text for text in texts])[which]


def _mentions(column: Column, search: str) -> np.ndarray:
    if column.numbers is not None and column.role != "id":
        return np.asarray(column.numbers == _number(search))
    which, texts = _distinct(column)
    wanted = search.casefold()
    return np.array([wanted in text for text in texts])[which]


def _compared(numbers: np.ndarray, value: str) -> np.ndarray | None:
    if " to " in value:
        low, high = map(_number, value.split(" to ", 1))
        return np.asarray((low <= numbers) & (numbers <= high))
    sign, rest = _COMPARISON.findall(value)[0]
    return None if np.isnan(limit := _number(rest)) else _COMPARISONS[sign](numbers, limit)


def _number(text: str) -> float:
    """With a decimal point if it can be read so, or else with a comma."""
    return next((each for each in read_number(text) if not np.isnan(each)), np.nan)


def _distinct(column: Column) -> tuple[np.ndarray, list[str]]:
    import pandas as pd

    which, texts = pd.factorize(column.text)
    return which, [str(text).casefold() for text in texts]
