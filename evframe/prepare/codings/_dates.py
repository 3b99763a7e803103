"""Dates, as numbers of days."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evframe._errors import InputError
from evframe.prepare._features import Feature
from evframe.prepare.codings._coding import Declared, UnusableError
from evframe.prepare.codings._numbers import NumberCoding
from evframe.tables._dates import YEAR_FIRST, DateStyle, date_format, last_year
from evframe.tables._table import Column, Table


@dataclass(frozen=True, eq=False, kw_only=True)
class DateCoding(NumberCoding):
    """It is stored as a coding of numbers that has a ``date_format``."""

    kinds = ("date",)
    record = replace(NumberCoding.record, applies=lambda stored: bool(stored.get("date_format")))

    @classmethod
    def guess(
        cls, table: Table, column: Column, declared: Declared, missing_codes: Sequence[str]
    ) -> Feature | None:
        if column.kind != "date":
            return None
        texts = Feature.of_categories(column, missing_codes).categories
        if (first := date_format(texts)) is None:
            raise UnusableError(
                f"Column {column.name!r} has dates such as {texts[0]!r}, which do not settle "
                "whether the day or the month comes first. Write them as 2024-12-31.",
                "dates that could have the day or the month first",
            )
        feature = Feature.of_dates(column, DateStyle(first, last_year(texts)), missing_codes)
        if texts and feature.blank.all():
            reason = f"dates that cannot be read, such as {texts[0]!r}"
            raise UnusableError(f"Column {column.name!r} has {reason}.", reason)
        return feature

    @classmethod
    def fit(cls, feature: Feature, scale: bool) -> Self:
        assert feature.dates
        coding = super().fit(feature, scale)
        return replace(coding, date_format=feature.dates.order, last_year=feature.dates.last_year)

    def usual_range(self) -> tuple[float, float]:
        """Later dates are nothing strange."""
        return -np.inf, np.inf

    def read(self, table: Table) -> Feature:
        column = table[self.name]
        if (order := date_format(column.text, self.date_format)) is None:
            raise InputError(f"Column {column.name!r} has dates such as 01/02. Write 2024-02-01.")
        feature = Feature.of_dates(column, DateStyle(order, self.last_year), self.missing_codes)
        if column.kind != "date" and feature.blank.all() and feature.notes:
            raise InputError(f"Column {column.name!r} must hold dates, as it did for the model.")
        if YEAR_FIRST in (order, self.date_format) or order == self.date_format:
            return feature
        note = (
            f"Column {column.name!r} has the {order}, and the model's had the {self.date_format}."
        )
        return replace(feature, notes=(*feature.notes, note))
