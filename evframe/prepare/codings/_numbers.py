"""Numbers, as standard scores."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from evframe.belief._sets import Array
from evframe.disk._codec import Record, forms
from evframe.prepare._features import Feature, unit_of
from evframe.prepare.codings._coding import Coding, Declared, Form
from evframe.tables._dates import LAST_YEAR
from evframe.tables._table import Column, Table

_GRID = 2.0**-30
"""Standard scores are rounded to this, so that a change of unit leaves the very same bits."""
_TAIL = 0.01
_STRONG_SKEW = 1.5
_MILD_SKEW = 0.5
_KNEES = (3, 1, 0.3, 0.1, 0.03)
"""Where the logarithm sets in, as multiples of the mean height above the least value."""
_QUANTILES = 2000
_LEAST_VALUES = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberCoding(Coding):
    """Clip to ``limits``; take ``log1p((x - origin) / knee)`` if there is a knee; standardise."""

    date_format: str = ""
    last_year: int = LAST_YEAR
    median: float = 0.0
    limits: tuple[float, float] = (-np.inf, np.inf)
    origin: float = 0.0
    knee: float = 0.0
    center: float = 0.0
    scale: float = 1.0
    rounded: bool = True

    kinds: ClassVar[tuple[str, ...]] = ("number",)
    record = Record(
        "number_coding",
        {
            **forms("name date_format", str),
            "missing_codes": Collection,
            "last_year": "count",
            "median": "limit",
            "limits": ["real"],
            "origin": "number",
            **forms("knee center scale", "real"),
            "rounded": "flag",
        },
        since={"last_year": 3},
        agrees=lambda it: len(it.limits) == 2 and (it._is_sound() or it._has_overflowed()),
    )

    @classmethod
    def guess(
        cls, table: Table, column: Column, declared: Declared, missing_codes: Sequence[str]
    ) -> Feature | None:
        return Feature.of_numbers(table, column.name, missing_codes)

    @classmethod
    def fit(cls, feature: Feature, scale: bool) -> Self:
        if (unit := unit_of(feature.values)) > 1:
            return cls.fit(replace(feature, values=feature.values / unit), scale)._times(unit)
        coding = cls(name=feature.name, missing_codes=feature.missing_codes)
        values = np.sort(feature.values)[: np.count_nonzero(~feature.blank)]
        if not len(values):
            return replace(coding, limits=(0.0, 0.0))
        middle = values[[(len(values) - 1) // 2, len(values) // 2]]
        coding = replace(coding, median=float(middle.mean()))
        if not scale:
            return replace(coding, rounded=False)
        if values[0] == values[-1]:  # it has no unit to measure a new value by
            return replace(coding, limits=(values[0], values[0]), center=values[0])
        coding = replace(coding, limits=_ordinary_range(values))._unskewed(values)
        bent = coding._bent(values)
        reach = bent[-1] - bent[0]  # squares must not overflow
        shares = (bent - bent[0]) / reach
        return replace(coding, center=bent[0] + reach * shares.mean(), scale=reach * shares.std())

    def read(self, table: Table) -> Feature:
        is_flag = holds_flags(self.center, self.scale)
        return Feature.of_numbers(table, self.name, self.missing_codes, is_flag=is_flag)

    def matrix(self, feature: Feature, keeps_blanks: bool) -> Array:
        values = feature.values
        if not keeps_blanks:
            values = np.where(np.isnan(values), self.median, values)
        scores = (self._bent(values) / 2 - self.center / 2) / (self.scale / 2)  # no overflow
        return (np.round(scores / _GRID) * _GRID if self.rounded else scores)[:, None]

    def undo(self, points: Array, form: Form) -> Array:
        return self._unbent(points[:, 0] * self.scale + self.center)

    def usual_range(self) -> tuple[float, float]:
        return self.limits if self.limits[0] < self.limits[1] else super().usual_range()

    def _bent(self, values: Array) -> Array:
        values = np.clip(values, *self.limits)
        if not self.knee:
            return values
        steps = (values - self.origin) / self.knee
        return np.sign(steps) * np.log1p(np.abs(steps))

    def _unbent(self, bent: Any) -> Any:
        if not self.knee:
            return bent
        return self.origin + self.knee * np.sign(bent) * np.expm1(np.abs(bent))

    def _unskewed(self, ordered: Array) -> Self:
        """The mildest logarithm that takes away a strong skew to the right, or else most of it."""
        sample = ordered[:: len(ordered) // _QUANTILES + 1]
        skipped = max(1, int(_TAIL * len(sample)))
        sample = sample[skipped:-skipped]
        if len(np.unique(sample)) < _LEAST_VALUES or _skewness(sample) < _STRONG_SKEW:
            return self
        origin = ordered[np.searchsorted(ordered, self.limits[0])]
        height = np.mean(sample - origin)
        skews = np.abs([_skewness(np.log1p((sample - origin) / (k * height))) for k in _KNEES])
        knee = _KNEES[np.maximum(skews, _MILD_SKEW).argmin()] * height
        # The logarithm tames the high cells itself, and keeps them apart.
        coding = replace(self, limits=(origin - height, np.inf), origin=origin, knee=knee)
        highest = _ordinary_range(coding._bent(ordered))[1]
        return replace(coding, limits=(origin - height, float(coding._unbent(highest))))

    def _times(self, unit: float) -> Self:
        """The coding of values that are so many times as large."""
        linear = unit if self.rounded and not self.knee else 1.0
        return replace(
            self,
            median=self.median * unit,
            limits=(float(self.limits[0]) * unit, float(self.limits[1]) * unit),
            origin=self.origin * unit,
            knee=self.knee * unit,
            center=self.center * linear,
            scale=self.scale * linear,
        )

    def _is_sound(self) -> bool:
        finite = np.isfinite([self.knee, self.center, self.scale]).all()
        return bool(finite and self.scale > 0 and self.limits[0] <= self.limits[1])

    def _has_overflowed(self) -> bool:
        """Release 0.2.0 stored this for numbers whose range overflows, and read them as blanks."""
        return math.isnan(self.center) and math.isnan(self.scale)


def holds_flags(mean: float, deviation: float) -> bool:
    """Whether these are the moments of a column of zeros and ones."""
    return 0 < mean < 1 and bool(np.isclose(deviation, np.sqrt(mean * (1 - mean)), 1e-9, 0))


def _ordinary_range(ordered: Array) -> tuple[float, float]:
    """The range of all but the outer hundredths of sorted values, widened by itself each way."""
    skipped = max(1, int(_TAIL * len(ordered))) if len(ordered) >= _LEAST_VALUES else 0
    low, high = float(ordered[skipped]), float(ordered[-1 - skipped])
    if not skipped or low == high:
        return -np.inf, np.inf
    return low - (high - low), high + (high - low)


def _skewness(ordered: Array) -> float:
    gaps = (ordered - ordered.mean()) / (ordered[-1] - ordered[0])
    return float(np.mean(gaps**3) / np.mean(gaps**2) ** 1.5)
