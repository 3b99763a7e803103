"""Dates, as numbers of days, and as their places in the day, the week and the year."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evframe._errors import InputError
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.disk._codec import forms
from evframe.prepare._cycles import CYCLES, helpful_cycles
from evframe.prepare._features import Feature
from evframe.prepare.codings._coding import Declared, Form, UnusableError, Use
from evframe.prepare.codings._numbers import NumberCoding
from evframe.tables._dates import YEAR_FIRST, DateStyle, date_format, last_year
from evframe.tables._table import Column, Table


@dataclass(frozen=True, eq=False, kw_only=True)
class DateCoding(NumberCoding):
    """It is stored as a coding of numbers that has a ``date_format``."""

    cycles: Sequence[str] = ()
    whole: bool = False
    """Whether the estimator gets each cycle as one number. Otherwise it is a point on a circle."""
    trend: bool = True
    """Whether the date itself is a column too."""

    kinds = ("date", "cycles")
    record = replace(
        NumberCoding.record,
        fields={
            **NumberCoding.record.fields,
            "cycles": [{*CYCLES}],
            **forms("whole trend", "flag"),
        },
        since={**NumberCoding.record.since, "cycles": 3, "whole": 3, "trend": 3},
        applies=lambda stored: bool(stored.get("date_format")),
    )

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

    @classmethod
    def fit_for(cls, feature: Feature, use: Use) -> Self:
        if not use.expands:
            return cls.fit(feature, use.scale)
        trend = feature.kind == "date"
        cycles = tuple(helpful_cycles(feature, use.target, use.others, sifts=use.whole and trend))
        coding = cls.fit(feature, use.scale)
        return replace(coding, cycles=cycles, whole=use.whole and bool(cycles), trend=trend)

    def matrix(self, feature: Feature, keeps_blanks: bool) -> Array:
        angles = [2 * np.pi * CYCLES[name].phases(feature.values) for name in self.cycles]
        circles = [along(angle) for angle in angles for along in (np.cos, np.sin)]
        circles = circles if keeps_blanks else [*map(np.nan_to_num, circles)]
        return np.column_stack([super().matrix(feature, keeps_blanks), *circles])[:, self._given]

    def names(self, form: Form) -> list[str]:
        sides = [""] if self.whole and form != "matrix" else [" (cos)", " (sin)"]
        parts = (f"{self.name}: {name}{side}" for name in self.cycles for side in sides)
        return [self.name, *parts][self._given]

    def series(self, feature: Feature, form: Form, keeps_blanks: bool) -> Iterable[Any]:
        if not self.whole:
            return super().series(feature, form, keeps_blanks)
        days = feature.values if keeps_blanks else np.nan_to_num(feature.values, nan=self.median)
        phases = (CYCLES[name].phases(days) for name in self.cycles)
        return [super().matrix(feature, keeps_blanks)[:, 0], *phases][self._given]

    def undo(self, points: Array, form: Form) -> Array:
        return super().undo(points, form) if self.trend else np.full(len(points), np.nan)

    def remarks(self) -> Sequence[str]:
        if not self.cycles:
            return []
        cycles = " and ".join(", ".join(self.cycles).rsplit(", ", 1))
        if self.trend:
            return [f"Column {self.name!r} also gives its {cycles}."]
        text = f"Column {self.name!r} gives its {cycles}, but not the date itself."
        return [Message(text, Remedy("Leave that out", spec={"ignore": [self.name]}))]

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
        feature = feature if self.trend else replace(feature, kind="cycles")
        if YEAR_FIRST in (order, self.date_format) or order == self.date_format:
            return feature
        note = (
            f"Column {column.name!r} has the {order}, and the model's had the {self.date_format}."
        )
        return replace(feature, notes=(*feature.notes, note))

    @property
    def _given(self) -> slice:
        """Among its columns, of which the first is the date itself."""
        return slice(0 if self.trend else 1, None)
