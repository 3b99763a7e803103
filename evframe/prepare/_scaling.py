"""Columns of numbers, standardised: all that a method's own run prepares."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evframe.belief._sets import Array
from evframe.prepare._encoder import TableEncoder
from evframe.prepare._features import Feature, Features, matrix_of, unit_of
from evframe.prepare.codings._numbers import holds_flags
from evframe.tables._table import Table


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


@dataclass(frozen=True, eq=False)
class ScaledNumbers(TableEncoder):
    scaling: Scaling = field(default_factory=Scaling)
    missing_codes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    picked: Array | None = None
    """Of a table of dissimilarities, the columns that are about the training rows."""

    def read(self, table: Table, names: Sequence[str]) -> Features:
        center, scale = self.scaling.center, self.scaling.scale

        def read(k: int, name: str) -> Feature:
            is_flag = center is not None and scale is not None and holds_flags(center[k], scale[k])
            codes = self.missing_codes.get(name, ())
            return Feature.of_numbers(table, name, codes, is_flag=is_flag)

        return Features(read(k, name) for k, name in enumerate(names))

    def encode(self, rows: Features) -> Array:
        features = rows if self.picked is None else [rows[k] for k in self.picked.tolist()]
        return self.scaling.apply(matrix_of(features))


def filled(X: Array) -> Array:
    """With each blank at its column's median, for a plot."""
    present = ~np.isnan(X).all(axis=0)
    return Scaling.fit(np.where(present, X, 0), scale=False, impute=True).apply(X)


def merged_scaling(sizes: Array, scalings: Sequence[Scaling], constant: Array) -> Scaling:
    """That of all the rows, from each part's own. ``constant`` marks a part's flat columns."""
    shares, means = sizes / sizes.sum(), np.array([scaling.center for scaling in scalings])
    variances = np.where(constant, 0, np.array([scaling.scale for scaling in scalings]) ** 2)
    flat = constant.all(axis=0) & (means == means[0]).all(axis=0)
    mean = np.where(flat, means[0], shares @ means)
    return Scaling(mean, np.where(flat, 1, np.sqrt(shares @ (variances + (means - mean) ** 2))))
