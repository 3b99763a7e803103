"""Cells so far outside their column that they must be slips or fillers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evframe.belief._sets import Array

_LEAST_ROWS = 10
_MOST_SLIPS = 10
"""More cells than this at one end of a column are a kind of row, which a model should learn."""
_TAIL_SHARE, _LEAST_TAIL = 0.05, 3  # at each end, the share and the count that could be wild
_USUAL_TAIL = 2.0
"""A bell's extreme lies about twice as far from the median as its 90th percentile does."""
_LONGEST_TAIL = 20.0
_VARIED_PER_WILD = 3
"""In a column that is mostly one value, the few others say little of how far they can reach."""


@dataclass(frozen=True)
class Fence:
    """A column's ordinary cells lie from ``least`` to ``most``; wild ones beyond the fences."""

    least: float = -np.inf
    most: float = np.inf
    low: float = -np.inf
    high: float = np.inf

    @classmethod
    def fit(cls, values: Array, most_wild: int | None = None) -> Fence:
        """A column's fence, past a gap as wide as its other cells span, or wider in a long tail.

        A negative cell is wild too, if the rest are positive and their middle half fits between.
        """
        n_present = np.count_nonzero(~np.isnan(values))
        ordered = np.sort(values)[:n_present] / 4  # in quarters, so that no difference overflows
        if len(ordered) < _LEAST_ROWS:
            return cls()
        n_outer = min(max(_LEAST_TAIL, int(_TAIL_SHARE * len(ordered))), len(ordered) // 5)
        n_wild = min(n_outer, most_wild or n_outer)
        with np.errstate(over="ignore"):
            most, high = _upper_fence(ordered, n_outer, n_wild, signed=False)
            least, low = _upper_fence(-ordered[::-1], n_outer, n_wild, signed=True)
        return cls(-4 * least + 0.0, 4 * most, -4 * low + 0.0, 4 * high)

    def wildness(self, values: Array) -> Array:
        """0 for a blank or ordinary cell. Else log(1 + its gap to the others, in their spans)."""
        wildness = np.zeros(len(values))
        wild = (values < self.low) | (values > self.high)
        if wild.any():
            gaps = np.abs(values[wild] / 2 - np.clip(values[wild], self.least, self.most) / 2)
            span = self.most / 2 - self.least / 2 or gaps.min()
            wildness[wild] = np.logaddexp(0, np.log(gaps) - np.log(span))
        return wildness


@dataclass(frozen=True, eq=False)
class Fences:
    """A fence for each column, by which a row with a wild cell is stranger than any other."""

    limits: Array
    """A row for each column, with the fields of its :class:`Fence`."""
    highest_score: float

    @classmethod
    def fit(cls, columns: Sequence[Array], outlier_scores: Array) -> Fences:
        fences = (Fence.fit(each, _MOST_SLIPS) for each in columns)
        limits = np.array([[f.least, f.most, f.low, f.high] for f in fences])
        return cls(limits, float(outlier_scores.max(initial=1)))

    def each(self) -> list[Fence]:
        return [Fence(*limits) for limits in self.limits.tolist()]

    def wildness(self, columns: Sequence[Array]) -> Array:
        """The wildness of each row's wildest cell."""
        worst = np.zeros(len(columns[0]))
        for fence, values in zip(self.each(), columns, strict=True):
            np.maximum(worst, fence.wildness(values), out=worst)
        return worst


def _upper_fence(ordered: Array, n_outer: int, n_wild: int, signed: bool) -> tuple[float, float]:
    """The highest ordinary value, and the fence above it."""
    q1, median, q3, q90 = ordered[(np.array([0.25, 0.5, 0.75, 0.9]) * len(ordered)).astype(int)]
    tops = ordered[-1 - n_wild :]  # each could be the highest ordinary value
    spans = tops - ordered[n_outer]
    tails = (tops - median) / (_USUAL_TAIL * (q90 - median)) if q90 > median else _LONGEST_TAIL
    if ordered[n_outer] >= 0 and median > 0:  # amounts grow by factors
        tails = np.maximum(tails, tops / median - 1)
    fences = np.where(spans > 0, tops + spans * np.clip(tails, 1, _LONGEST_TAIL), np.inf)
    n_beyond = np.arange(n_wild, -1, -1)
    n_varied = np.count_nonzero(ordered != median) - n_beyond
    fences[n_varied < np.maximum(_VARIED_PER_WILD * n_beyond, _LEAST_ROWS // 2)] = np.inf
    if signed and ordered[0] < median:
        fences = np.where(tops <= 0, np.minimum(fences, np.maximum(tops + q3 - q1, 0)), fences)
    first = int(np.append(tops[1:] > fences[:-1], True).argmax())
    return float(tops[first]), float(fences[first])
