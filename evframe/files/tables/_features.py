"""A column as a job sees it: numbers, dates or categories, with its blanks."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from evframe.belief._sets import Array
from evframe.files.tables._dates import DAY_ZERO, days_of
from evframe.files.tables._numbers import cell_text, read_number
from evframe.files.tables._table import Column, Table

Kind: TypeAlias = Literal["number", "date", "category", "ordered"]

BLANK_CATEGORIES = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "?"})
"""What programs write for a blank. "None" and "-" are often real answers, so they are not here."""


@dataclass(frozen=True, eq=False)
class Feature:
    """Numbers and days have NaN for a blank. Categories are positions, with -1 for a blank."""

    name: str
    kind: Kind
    values: Array
    categories: Sequence[str] = ()
    missing_codes: Sequence[str] = ()
    date_format: str = ""

    @classmethod
    def of_numbers(cls, table: Table, name: str, missing_codes: Sequence[str] = ()) -> Feature:
        column = table[name]
        if column.remark == "empty":
            return cls(column.name, "number", np.full(len(table), np.nan), (), missing_codes)
        if len(column.bad):
            coded = np.isin(column.text[column.bad], list(missing_codes))
            column = replace(column, bad=column.bad[~coded])
        values = table._checked_numbers(column)
        if missing_codes:
            codes = [np.fmax(*read_number(code)) for code in missing_codes]
            values = np.where(np.isin(values, codes), np.nan, values)
        return cls(column.name, "number", values, (), missing_codes)

    @classmethod
    def of_dates(
        cls, column: Column, date_format: str, missing_codes: Sequence[str] = ()
    ) -> Feature:
        texts = cls.of_categories(column, missing_codes)
        days = np.append(days_of(column.name, texts.categories, date_format), np.nan)
        return cls(column.name, "date", days[texts.values], (), missing_codes, date_format)

    @classmethod
    def of_categories(cls, column: Column, missing_codes: Sequence[str] = ()) -> Feature:
        which, names = distinct_cells(column)
        blank = BLANK_CATEGORIES | {loose_key(code) for code in missing_codes}
        real = np.array([bool(name) and loose_key(name) not in blank for name in names], bool)
        places = np.where(real, np.cumsum(real) - 1, -1).astype(np.int32)
        categories = tuple(names[real])
        return cls(column.name, "category", places[which], categories, missing_codes)

    @property
    def is_categorical(self) -> bool:
        return self.kind in ("category", "ordered")

    @property
    def blank(self) -> Array:
        return self.values < 0 if self.is_categorical else np.isnan(self.values)

    def take(self, rows: Array | slice) -> Feature:
        return replace(self, values=self.values[rows])

    def text(self, value: float) -> str:
        """A value as the user would write it."""
        if self.is_categorical:
            return self.categories[int(value)] if value >= 0 else ""
        if math.isnan(value):
            return ""
        if self.kind == "date":
            return str(DAY_ZERO + np.timedelta64(math.floor(value), "D"))
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"


def matrix_of(features: Sequence[Feature]) -> Array:
    return np.column_stack([feature.values for feature in features])


def distinct_cells(column: Column) -> tuple[Array, Array]:
    """Each row's position among the column's distinct texts, and those texts as they first appear.

    Two Unicode forms of a word are one text, and so are 1 and 1.0 in a column of numbers.
    """
    import pandas as pd

    if column.numbers is not None and not len(column.bad):
        which, values = pd.factorize(column.numbers, use_na_sentinel=False)
        names = np.array([*map(cell_text, values.tolist())], dtype=object)
        if isinstance(column.source, np.ndarray):
            first = np.unique(which, return_index=True)[1]
            names = np.where(np.isnan(values), "", column.source[first])
        return which, names
    which, spellings = pd.factorize(column.text)
    normal = [unicodedata.normalize("NFC", text) for text in spellings]
    merged, names = pd.factorize(np.array(normal, dtype=object))
    return (which if len(names) == len(spellings) else merged[which]), names


def loose_key(text: str) -> str:
    """What two spellings of one value share: TRUE and True, or 1 and 1.0."""
    number = read_number(text).point
    return unicodedata.normalize("NFC", text).casefold() if math.isnan(number) else repr(number)


def positions_among(names: Iterable[str], known: Sequence[str]) -> Array:
    """Where each name stands in ``known``, as it is or else spelt another way; -1 if nowhere."""
    exact = {name: place for place, name in enumerate(known)}
    loose = {loose_key(name): place for name, place in reversed(exact.items())}
    places = (exact[name] if name in exact else loose.get(loose_key(name), -1) for name in names)
    return np.fromiter(places, np.int64)
