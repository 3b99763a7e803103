"""A fitted preparation: how each of the user's columns becomes what an estimator takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from evframe._errors import InputError, listed
from evframe.belief._sets import Array
from evframe.disk._formats import FORMAT_3
from evframe.prepare._features import Feature, matrix_of, unit_of
from evframe.tables._dates import LAST_YEAR, YEAR_FIRST, DateStyle, date_format
from evframe.tables._spelling import positions_among
from evframe.tables._table import Column, Table, loose_name

_GRID = 2.0**-30
"""Standard scores are rounded to this, so that a change of unit leaves the very same bits."""
_LEAST_IMPURITY = 0.2
"""A column that is nearly always one category is not blown up to a full say."""


def holds_flags(mean: float, deviation: float) -> bool:
    """Whether these are the moments of a column of zeros and ones."""
    return 0 < mean < 1 and bool(np.isclose(deviation, np.sqrt(mean * (1 - mean)), 1e-9, 0))


@dataclass(frozen=True, eq=False)
class Scaling:
    """``(x - center) / scale``, after blanks are set to ``fill``. ``None`` skips a step.

    >>> Scaling.fit(np.array([[1.0], [3.0]]), scale=True, impute=False).apply(np.array([[4.0]]))
    array([[2.]])
    """

    center: Array | None = None
    scale: Array | None = None
    fill: Array | None = None

    @classmethod
    def fit(cls, X: Array, *, scale: bool, impute: bool) -> Scaling:
        """Medians for the blanks; then means and standard deviations, 1 for a constant column."""
        fill = np.nanmedian(X, axis=0) if impute else None
        if not scale:
            return cls(fill=fill)
        X = cls(fill=fill).apply(X)
        constant = (X[0] == X).all(axis=0)
        unit = unit_of(X)
        center = np.where(constant, X[0], (X / unit if unit > 1 else X).mean(axis=0) * unit)
        reach = np.where(constant, 1, np.abs(X - center).max(axis=0))  # squares must not overflow
        return cls(center, np.where(constant, 1, reach * ((X - center) / reach).std(axis=0)), fill)

    def apply(self, X: Array) -> Array:
        """From the table's units to the estimator's."""
        if self.fill is not None:
            X = np.where(np.isnan(X), self.fill, X)
        return X if self.center is None or self.scale is None else (X - self.center) / self.scale

    def undo(self, X: Array) -> Array:
        """From the estimator's units to the table's."""
        return X if self.center is None or self.scale is None else X * self.scale + self.center

    def _encode(self, features: Sequence[Feature]) -> Array:
        return self.apply(matrix_of(features))


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberCoding:
    """Clip to ``limits``; take ``log1p((x - origin) / knee)`` if there is a knee; standardise."""

    name: str
    missing_codes: Sequence[str] = ()
    date_format: str = ""
    median: float = 0.0
    limits: tuple[float, float] = (-np.inf, np.inf)
    origin: float = 0.0
    knee: float = 0.0
    center: float = 0.0
    scale: float = 1.0
    rounded: bool = True
    last_year: int = field(default=LAST_YEAR, metadata=FORMAT_3)

    def read(self, table: Table) -> Feature:
        if self.date_format:
            return self._dates(table[self.name])
        is_flag = holds_flags(self.center, self.scale)
        return Feature.of_numbers(table, self.name, self.missing_codes, is_flag=is_flag)

    def _dates(self, column: Column) -> Feature:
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

    def bent(self, values: Array) -> Array:
        values = np.clip(values, *self.limits)
        if not self.knee:
            return values
        steps = (values - self.origin) / self.knee
        return np.sign(steps) * np.log1p(np.abs(steps))

    def scores(self, values: Array, *, fill: bool) -> Array:
        if fill:
            values = np.where(np.isnan(values), self.median, values)
        scores = (self.bent(values) / 2 - self.center / 2) / (self.scale / 2)  # no overflow
        return np.round(scores / _GRID) * _GRID if self.rounded else scores

    def undo(self, scores: Array) -> Array:
        bent = scores * self.scale + self.center
        if not self.knee:
            return bent
        return self.origin + self.knee * np.sign(bent) * np.expm1(np.abs(bent))


@dataclass(frozen=True, eq=False, kw_only=True)
class CategoryCoding:
    """A level for each of ``categories``, and a last one that the ``pooled`` ones share."""

    name: str
    missing_codes: Sequence[str] = ()
    categories: Sequence[str]
    pooled: Sequence[str] = ()
    shares: Array
    """Of each level, among the training rows that were not blank."""
    ordered: bool = False

    def read(self, table: Table) -> Feature:
        column = table[self.name]
        feature = Feature.of_categories(column, self.missing_codes, answers=self._known)
        known = len(self.unseen(feature)) < len(feature.categories)
        if column.numbers is not None and feature.categories and not known and not self._is_coded():
            raise InputError(
                f"Column {column.name!r} holds numbers, such as {feature.categories[0]}, but the "
                f"model has categories there: {listed(map(repr, self.categories))}."
            )
        return feature

    @cached_property
    def levels(self) -> list[str]:
        other = "(other)"
        while other in self.categories:
            other = f"({other})"
        return [*self.categories, other] if self.pooled else [*self.categories]

    def unseen(self, feature: Feature) -> list[str]:
        places = positions_among(feature.categories, self._known)
        return [name for name, place in zip(feature.categories, places, strict=True) if place < 0]

    def codes(self, feature: Feature) -> Array:
        """Each row's level, or -1 for a blank or a category that training never saw."""
        places = positions_among(feature.categories, self._known)
        return np.append(np.minimum(places, len(self.categories)), -1)[feature.values]

    @cached_property
    def vectors(self) -> Array:
        """A row for each level, and a last for blanks. The columns' variances sum to 1."""
        count = len(self.shares)
        if self.ordered or count <= 2:
            vectors = np.arange(count, dtype=float)[:, None]
            least = _LEAST_IMPURITY / 2
        else:
            vectors, least = np.eye(count), _LEAST_IMPURITY
        vectors = vectors - self.shares @ vectors
        variance = (self.shares @ vectors**2).sum()
        return np.vstack([vectors / np.sqrt(max(variance, least)), np.zeros(vectors.shape[1])])

    def column_names(self) -> list[str]:
        if self.ordered or len(self.levels) < 2:
            return [self.name]
        return [f"{self.name} = {level}" for level in self.levels[-self.vectors.shape[1] :]]

    def nearest(self, points: Array) -> Array:
        gaps = points[:, None] - self.vectors[:-1]
        return (gaps**2).sum(axis=2).argmin(axis=1)

    @property
    def _known(self) -> list[str]:
        return [*self.categories, *self.pooled]

    def _is_coded(self) -> bool:
        return all(name.lstrip("-").replace(".", "", 1).isdigit() for name in self.categories)


@dataclass(frozen=True, eq=False, kw_only=True)
class Preparation:
    """The codings are sorted by name, so that the order of a file's columns never matters."""

    codings: Sequence[NumberCoding | CategoryCoding]
    form: Literal["matrix", "codes", "names"] = "matrix"
    """A matrix with categories one-hot; or a DataFrame with their codes, or their names."""
    keeps_blanks: bool = False

    def read(self, table: Table) -> list[Feature]:
        return [coding.read(table) for coding in self.codings]

    def notes(self, features: Sequence[Feature]) -> list[str]:
        """What was guessed in reading new rows, and the categories that training never saw."""
        return [note for feature in features for note in feature.notes] + [
            f"Column {coding.name!r} has categories that the model never saw, which count as "
            f"blanks: {listed(map(repr, names))}."
            for coding, feature in self._paired(features)
            if isinstance(coding, CategoryCoding) and (names := coding.unseen(feature))
        ]

    def blanks(self, features: Sequence[Feature]) -> Array:
        """Which cells are blank or of an unseen category, with a column for each coding."""
        return np.column_stack(
            [
                coding.codes(feature) < 0 if isinstance(coding, CategoryCoding) else feature.blank
                for coding, feature in self._paired(features)
            ]
        )

    def columns(self) -> list[tuple[str, str]]:
        """The name of each column that the estimator sees, and of the user's column behind it."""
        return [(name, coding.name) for coding in self.codings for name in self._names(coding)]

    def owners(self) -> Array:
        """For each column of :meth:`points`, the position of its coding."""
        widths = [c.vectors.shape[1] if isinstance(c, CategoryCoding) else 1 for c in self.codings]
        return np.arange(len(widths)).repeat(widths)

    def undo(self, X: Array) -> dict[str, Array]:
        """Points of the estimator's space in the user's units, and as their nearest categories."""
        owners, columns = np.array([owner for _, owner in self.columns()], dtype=object), {}
        for coding in self.codings:
            points = X[:, owners == coding.name]
            if isinstance(coding, NumberCoding):
                columns[coding.name] = coding.undo(points[:, 0])
                continue
            codes = (
                coding.nearest(points)
                if self.form == "matrix"
                else np.nan_to_num(points[:, 0]).astype(int)
            )
            names = np.array(coding.levels, dtype=object)[codes]
            names[np.isnan(points[:, 0])] = None
            columns[coding.name] = names
        return columns

    def points(self, features: Sequence[Feature]) -> Array:
        """The rows as a matrix with NaN for blanks, whatever form the estimator takes."""
        return replace(self, form="matrix", keeps_blanks=True)._matrix(features)

    def _encode(self, features: Sequence[Feature]) -> Any:
        return self._matrix(features) if self.form == "matrix" else self._frame(features)

    def _matrix(self, features: Sequence[Feature]) -> Array:
        X, start = np.empty((len(features[0].values), len(self.columns()))), 0
        for coding, feature in self._paired(features):
            if isinstance(coding, NumberCoding):
                block = coding.scores(feature.values, fill=not self.keeps_blanks)[:, None]
            else:
                vectors = coding.vectors.copy()
                vectors[-1] = np.nan if self.keeps_blanks else 0
                block = vectors.take(coding.codes(feature), axis=0)
            X[:, start : (start := start + block.shape[1])] = block
        return X

    def _frame(self, features: Sequence[Feature]) -> Any:
        import pandas as pd

        columns = {}
        for coding, feature in self._paired(features):
            if isinstance(coding, NumberCoding):
                columns[coding.name] = coding.scores(feature.values, fill=not self.keeps_blanks)
                continue
            codes = coding.codes(feature)
            if not self.keeps_blanks:
                codes[codes < 0] = coding.shares.argmax()
            levels = coding.levels if self.form == "names" else range(len(coding.levels))
            columns[coding.name] = pd.Categorical.from_codes(codes, levels, coding.ordered)
        return pd.DataFrame(columns, copy=False)

    def _names(self, coding: NumberCoding | CategoryCoding) -> list[str]:
        if isinstance(coding, CategoryCoding) and self.form == "matrix":
            return coding.column_names()
        return [coding.name]

    def _paired(
        self, features: Sequence[Feature]
    ) -> list[tuple[NumberCoding | CategoryCoding, Feature]]:
        by_name = {loose_name(feature.name): feature for feature in features}
        by_name |= {feature.name: feature for feature in features}
        return [(c, by_name.get(c.name) or by_name[loose_name(c.name)]) for c in self.codings]
