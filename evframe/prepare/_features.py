"""A column as a job sees it: numbers, dates, categories or texts, with its blanks."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evframe.belief._sets import Array
from evframe.tables._dates import DAY_ZERO, DateStyle
from evframe.tables._durations import hours_of
from evframe.tables._identifiers import IDENTIFIERS
from evframe.tables._numbers import cell_text, clock_text, is_missing, read_number
from evframe.tables._spelling import loose_key, truth_of
from evframe.tables._table import Column, Table

BLANK_CATEGORIES = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "?"})
"""What programs write for a blank. "None" and "-" are often real answers, so they are not here."""


@dataclass(frozen=True, eq=False)
class Feature:
    """Numbers and days have NaN for a blank. Categories are positions, with -1 for a blank."""

    name: str
    kind: str
    """``number``, ``date``, ``category``, ``ordered``, ``choices`` or ``text``; or ``cycles``, for
    a date that gives only its hour, weekday or season."""
    values: Array
    categories: Sequence[str] = ()
    """For lists of choices and for texts, the distinct cells."""
    missing_codes: Sequence[str] = ()
    dates: DateStyle | None = None
    notes: Sequence[str] = ()
    """What was guessed in reading it."""
    separator: str = ""
    """What parts the choices in a cell."""

    @classmethod
    def of_numbers(
        cls, table: Table, name: str, missing_codes: Sequence[str] = (), *, is_flag: bool = False
    ) -> Feature:
        """With ``is_flag``, yes and no stand for 1 and 0."""
        column = table[name]
        if column.numbers is None or (is_flag and len(column.bad)):
            values = _numbers_in_words(cls.of_categories(column, missing_codes), is_flag)
            if values is not None:
                return cls(column.name, "number", values, (), missing_codes)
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
        cls, column: Column, style: DateStyle, missing_codes: Sequence[str] = ()
    ) -> Feature:
        """A cell that is no date is a blank, with a note."""
        texts = cls.of_categories(replace(column, numbers=None, source=column.text), missing_codes)
        days = style.days(texts.categories)
        guesses = style.guesses(texts.categories, days)
        notes = tuple(f"In column {column.name!r}, {guess}." for guess in guesses)
        values = np.append(days, np.nan)[texts.values]
        return cls(column.name, "date", values, (), missing_codes, style, notes)

    @classmethod
    def of_categories(
        cls, column: Column, missing_codes: Sequence[str] = (), answers: Collection[str] = ()
    ) -> Feature:
        """``answers`` are categories, even if they look like blanks."""
        which, names = distinct_cells(column)
        blank = BLANK_CATEGORIES - {name.casefold() for name in answers}
        blank |= {loose_key(code) for code in missing_codes}
        real = np.array([bool(name) and loose_key(name) not in blank for name in names], bool)
        places = np.where(real, np.cumsum(real) - 1, -1).astype(np.int32)
        categories = tuple(names[real])
        return cls(column.name, "category", places[which], categories, missing_codes)

    @property
    def is_categorical(self) -> bool:
        """Whether its values are positions among ``categories``."""
        return self.kind in ("category", "ordered", "choices", "text")

    @property
    def blank(self) -> Array:
        return self.values < 0 if self.is_categorical else np.isnan(self.values)

    def take(self, rows: Array | slice) -> Feature:
        return replace(self, values=self.values[rows])

    def distinct(self) -> tuple[list[str], Array]:
        """The categories that these rows have, and each row's position among them, or -1."""
        used, which = np.unique(self.values, return_inverse=True)
        texts = [self.categories[k] for k in used[used >= 0].tolist()]
        return texts, which - (len(used) - len(texts))

    def text(self, value: float) -> str:
        """A value as the user would write it."""
        if self.is_categorical:
            return self.categories[int(value)] if value >= 0 else ""
        if math.isnan(value):
            return ""
        if self.kind not in ("date", "cycles"):
            return amount_text(value)
        if self._is_time_of_day:
            return clock_text(round(value * 1440) * 60)[:5]
        return str(DAY_ZERO + np.timedelta64(math.floor(value), "D"))

    @cached_property
    def _is_time_of_day(self) -> bool:
        return not ((self.values < 0) | (self.values >= 1)).any()


class Features(tuple[Feature, ...]):
    """Features of the same rows."""

    @property
    def n_rows(self) -> int:
        return len(self[0].values)

    def take(self, rows: Array | slice) -> Features:
        """For increasing rows, without a copy if that is all of them."""
        if isinstance(rows, np.ndarray) and len(rows) == self.n_rows:
            return self
        return Features(feature.take(rows) for feature in self)


def amount_text(value: float, digits: int = 4) -> str:
    is_long = 10**digits - 0.5 <= abs(value) < 10**15
    if is_long:
        return f"{value:,.0f}"
    return f"{value:,.{digits}g}" if abs(value) >= 10_000 else f"{value:.{digits}g}"


def unit_of(values: Array) -> float:
    """1; or for values whose sums and squares would overflow, a power of two that is near them."""
    largest = max(np.fmax.reduce(values, None, initial=0), -np.fmin.reduce(values, None, initial=0))
    return 2.0 ** math.floor(math.log2(largest) - 1) if 1e100 < largest < math.inf else 1.0


def matrix_of(features: Sequence[Feature]) -> Array:
    return np.column_stack([feature.values for feature in features])


def distinct_cells(column: Column) -> tuple[Array, Array]:
    """Each row's position among the column's distinct texts, and those texts as they first appear.

    Two Unicode forms of a word are one text, and so are 1 and 1.0. But 1.1 and 1.10 are two codes.
    """
    import pandas as pd

    if column.numbers is None or len(column.bad):
        which, spellings = pd.factorize(column.text)
        normal = [unicodedata.normalize("NFC", text) for text in spellings]
        merged, names = pd.factorize(np.array(normal, dtype=object))
        return (which if len(names) == len(spellings) else merged[which]), names
    which, values = pd.factorize(column.numbers, use_na_sentinel=False)
    by_spelling = (values % 1 > 0) | (np.abs(values) >= 2**53) | (column.remark == IDENTIFIERS)
    by_spelling &= ~np.isnan(values)
    if by_spelling.any() and column.source is not None:
        which = pd.factorize(np.where(by_spelling[which], column.text, which))[0]
    elif not isinstance(column.source, np.ndarray):
        return which, np.array([*map(cell_text, values.tolist())], dtype=object)
    first = np.unique(which, return_index=True)[1]
    return which, np.where(np.isnan(column.numbers[first]), "", column.text[first])


def _numbers_in_words(texts: Feature, is_flag: bool) -> Array | None:
    """Codes that a file calls categories, short durations, yes and no; ``None`` for other text."""
    numbers = []
    for text in texts.categories:
        if is_flag and (truth := truth_of(text)) is not None:
            numbers.append(float(truth))
        else:
            numbers.append(np.fmax(read_number(text).point, hours_of(text)))
            if math.isnan(numbers[-1]) and not is_missing(text):
                return None
    return np.array([*numbers, np.nan])[texts.values]
