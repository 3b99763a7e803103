"""Nested intervals with masses: what conformal prediction gives (Cella and Martin, 2022)."""

from __future__ import annotations

from dataclasses import astuple, dataclass, replace
from typing import Any, Self

import numpy as np

from evframe.belief._sets import Array
from evframe.belief.line._base import LineBelief

_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class NestedIntervals(LineBelief):
    """A row's interval j reaches ``scores[j]`` times its own scales to either side of its centre.

    Whatever statement is made of a row, the chance that it is false and has a belief of
    ``1 - risk`` is at most ``risk``.

    >>> errors = NestedIntervals.of_scores(10, 1, 1, [0.5, 1, 2])
    >>> print(errors.bel(8.5, 11.5), errors.contour(11.5))
    0.5 0.5
    """

    center: Array
    below: Array
    above: Array
    scores: Array
    """Rising, and shared by all the rows."""
    masses: Array
    """Of each interval. The rest lies on the whole line."""
    least: float = -np.inf
    most: float = np.inf
    """The amount cannot lie beyond these, so every interval ends there at the latest."""

    @classmethod
    def of_scores(cls, center: Any, below: Any, above: Any, scores: Any) -> Self:
        """From n held-out rows' scaled errors: 1 / (n + 1) on the interval of each."""
        rows = np.broadcast_arrays(*(np.asarray(each, float) for each in (center, below, above)))
        masses = np.full(len(scores), 1 / (len(scores) + 1))
        return cls(rows[0], rows[1], rows[2], np.sort(np.asarray(scores, float)), masses)

    def __repr__(self) -> str:
        return f"NestedIntervals(shape={self.center.shape}, {len(self.scores):,} intervals each)"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, NestedIntervals):
            return NotImplemented
        return all(map(np.array_equal, astuple(self), astuple(other)))

    def __getitem__(self, index: Any) -> Self:
        center, below, above = (
            np.asarray(each[index]) for each in (self.center, self.below, self.above)
        )
        return replace(self, center=center, below=below, above=above)

    @property
    def estimate(self) -> Array:
        """``center``."""
        return self.center

    def _score(self, x: Array) -> Array:
        return np.maximum((self.center - x) / self.below, (x - self.center) / self.above)

    def _bel(self, a: Array, b: Array) -> Array:
        left = np.where(a <= self.least, np.inf, (self.center - a) / self.below)
        right = np.where(b >= self.most, np.inf, (b - self.center) / self.above)
        room = np.minimum(left, right)
        inside = self._mass_up_to(np.searchsorted(self.scores, room * (1 + _ROUNDING), "right"))
        return np.where(room == np.inf, 1, inside)

    def _pl(self, a: Array, b: Array) -> Array:
        nearest = self._score(np.clip(self.center, a, b))
        short = self._mass_up_to(np.searchsorted(self.scores, nearest * (1 - _ROUNDING), "left"))
        return np.where((b < self.least) | (a > self.most), 0, 1 - short)

    def _interval(self, level: float) -> tuple[Array, Array]:
        place = np.searchsorted(np.cumsum(self.masses), level - _ROUNDING)
        score = np.append(self.scores, np.inf)[place]
        low, high = self.center - score * self.below, self.center + score * self.above
        return np.asarray(np.maximum(low, self.least)), np.asarray(np.minimum(high, self.most))

    def _mass_up_to(self, count: Array) -> Array:
        return np.minimum(np.append(0, np.cumsum(self.masses)), 1)[count]
